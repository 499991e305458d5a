"""What each optional pass is worth on the CPU: prints Markdown tables.

Run it with Theano's Python, and build/python on PYTHONPATH.
"""

import argparse
import json
import re
import sys
import tempfile
import time
from pathlib import Path

import frameworks
import numpy as np
import workloads
from compare import print_line
from time_peer import median_seconds

import croton
from croton.tool import run_tool

sys.path.insert(0, str(Path(__file__).parents[1] / "examples"))

from export_workload import export_workload

# A pass is listed for a workload where leaving it out changes the time by more than this.
NOTABLE = 0.1


def generate(path: Path, *options: str) -> Path:
    folder = path.with_name("generated")
    run_tool("compile", path, "--target=cpu", "-o", folder, *options)
    return folder


def optional_passes(path: Path) -> list[str]:
    try:
        generate(path, "--disable-pass=none")
    except croton.CrotonError as refusal:
        return re.findall(r"[a-z-]+", str(refusal).partition("the optional passes are")[2])
    raise AssertionError("the compiler lists its passes when it is given an unknown one")


def step_seconds(path: Path, seconds: float, disabled: list[str]) -> float:
    model = croton.load(path, "cpu", disable_passes=disabled)
    inputs = dict(np.load(path.with_suffix(".inputs.npz")))
    model(**inputs)
    return median_seconds(lambda: model(**inputs), seconds)


def flops_of(path: Path) -> float:
    report = path.with_name("profile.json")
    inputs = path.with_suffix(".inputs.npz")
    run_tool("run", path, "--target=cpu", "--input", inputs, "--profile-json", report)
    return sum(op["flops"] for op in json.loads(report.read_text())["ops"] if op["kind"] != "scan")


def measure(path: Path, options: argparse.Namespace) -> list[str]:
    start = time.perf_counter()
    folder = generate(path)
    compile_seconds = time.perf_counter() - start
    source = (folder / "model.cpp").read_text()
    arena = json.loads((folder / "model.json").read_text())["arena_bytes"]

    seconds, slowdowns = step_seconds(path, options.seconds, []), {}
    for name in optional_passes(path):
        if (generate(path, f"--disable-pass={name}") / "model.cpp").read_text() != source:
            slowdowns[name] = step_seconds(path, options.seconds, [name]) / seconds
    notable = [
        f"{name} {ratio:.1f}"
        for name, ratio in sorted(slowdowns.items(), key=lambda item: -item[1])
        if abs(ratio - 1) > NOTABLE
    ]
    share = flops_of(path) / seconds / 1e9 / options.peak
    return [f"{compile_seconds:.2f}", f"{arena / 1e6:.3g}", f"{share:.0%}", ", ".join(notable)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workloads", nargs="+", default=list(workloads.BUILDERS))
    parser.add_argument("--peak", type=float, required=True, help="GFLOP/s of all the cores")
    parser.add_argument("--seconds", type=float, default=0.5, help="spent timing each variant")
    options = parser.parse_args()
    print_line(
        "workload", "`croton compile`, s", "arena, MB", "share of peak", "times slower without"
    )
    print_line(*["---"] * 5)
    for name in options.workloads:
        with tempfile.TemporaryDirectory(prefix="croton-bench-") as folder:
            path = Path(folder) / f"{name}.mlir"
            export_workload(frameworks.named("theano"), name, "cpu", path)
            print_line(f"`{name}`", *measure(path, options))


if __name__ == "__main__":
    main()
