"""Times Croton beside its peers, one process at a time, and prints a Markdown table.

    python bench/compare.py --python theano=THEANO/bin/python --python jax,torch=PEERS/bin/python

The exit status is 1 if Croton fails, or differs from the first peer that finishes.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import workloads

BENCH = Path(__file__).resolve().parent
TOLERANCE = 2e-3
# Croton runs in the environment of the framework that builds its graph.
GRAPH_BUILDERS = {"croton": "theano", "croton-pytensor": "pytensor"}
COLUMNS = ("workload", "framework", "step, ms", "Croton's speed-up", "first result, s", "peak MB")

Row = dict[str, Any]


def is_croton(spec: str) -> bool:
    return spec.partition(":")[0] in GRAPH_BUILDERS


def environment(options: argparse.Namespace, caches: Path) -> dict[str, str]:
    # Users do not have the OPENBLAS_ variables, which hold OpenBLAS to an older processor.
    variables = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
    flags = f"blas.ldflags={options.blas}"
    if options.cold:
        flags += f",base_compiledir={caches}"
        variables["TORCHINDUCTOR_CACHE_DIR"] = str(caches / "inductor")
    return {
        **variables,
        "THEANO_FLAGS": flags,
        "PYTENSOR_FLAGS": flags.replace("blas.", "blas__", 1),
        "PYTHONPATH": str(options.build.resolve() / "python"),
        "CROTON_CACHE_DIR": str(caches / "croton"),
    }


def time_peer(
    options: argparse.Namespace, workload: str, spec: str, caches: Path, *more: str
) -> Row:
    name = spec.partition(":")[0]
    python = options.interpreters.get(GRAPH_BUILDERS.get(name, name), sys.executable)
    with subprocess.Popen(
        [python, str(BENCH / "time_peer.py"), workload, options.size, spec, *more],
        env=environment(options, caches),
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            output = process.communicate(timeout=options.timeout)[0]
        except subprocess.TimeoutExpired:
            return {"failure": f"did not finish in {options.timeout:g} s"}
        finally:
            # The whole group, as a compiler that the framework started may be running.
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    if process.returncode != 0:
        return {"failure": f"failed with status {process.returncode}"}
    return dict(json.loads(output.splitlines()[-1]))


def measure(options: argparse.Namespace, workload: str) -> dict[str, Row]:
    rows = {}
    with tempfile.TemporaryDirectory(prefix="croton-bench-") as folder:
        reference = Path(folder) / "reference.npz"
        has_reference = False
        for number, spec in enumerate(sorted(options.frameworks, key=is_croton)):
            print(f"{workload}: {spec}", file=sys.stderr)
            caches = Path(folder) / str(number)
            role = "--check" if has_reference else "--save"
            seconds = f"--seconds={options.seconds}"
            rows[spec] = row = time_peer(
                options, workload, spec, caches, f"{role}={reference}", seconds
            )
            if "failure" in row:
                continue
            has_reference = True
            if is_croton(spec):
                again = time_peer(options, workload, spec, caches, "--seconds=0")
                row["cached_first_result_s"] = again.pop("first_result_s", None)
                row["failure"] = again.get("failure")
    return rows


def cells_of(row: Row, croton: Row) -> list[str]:
    if row.get("failure"):
        return [row["failure"], "", "", "", ""]
    compared = row is not croton and "step_ms" in croton
    cached = row.get("cached_first_result_s")
    return [
        f"{row['step_ms']:.4g}" if row["step_ms"] < 1000 else f"{row['step_ms']:,.0f}",
        f"{row['step_ms'] / croton['step_ms']:.2f}" if compared else "",
        f"{row['first_result_s']:.2f}" + (f" ({cached:.2f} cached)" if cached else ""),
        str(row["peak_mb"]),
        f"{row['error']:.1e}" if "error" in row else "reference",
    ]


def print_line(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--workloads", nargs="+", choices=workloads.BUILDERS, default=workloads.REFERENCE_PROGRAMS)
    add("--size", default="cpu")
    add("--frameworks", nargs="+", default=["theano", "torch", "jax", "croton"])
    add("--python", action="append", default=[], metavar="NAMES=PATH", help="default: this one")
    add("--build", type=Path, default=BENCH.parent / "build", help="Croton's build folder")
    add("--blas", default="-lopenblas", help="the BLAS that Theano and PyTensor link")
    add("--cold", action="store_true", help="empty the peers' caches too, not only Croton's")
    add("--seconds", type=float, default=4, help="the time spent timing steps")
    add("--timeout", type=float, default=400, help="the seconds that one process may take")
    add("--json", type=Path, help="also write the figures here")
    options = parser.parse_args()
    if options.seconds <= 0:
        parser.error("--seconds must be positive")
    options.interpreters = {}
    for entry in options.python:
        names, _, path = entry.partition("=")
        if not os.access(path, os.X_OK):
            parser.error(f"--python {entry}: expected NAMES=PATH, with the path of a Python")
        options.interpreters.update(dict.fromkeys(names.split(","), path))
    return options


def main() -> int:
    options = parse_options()
    print_line(*COLUMNS, "error")
    print_line(*["---"] * (len(COLUMNS) + 1))
    figures, sound = {}, True
    for workload in options.workloads:
        figures[workload] = rows = measure(options, workload)
        crotons = [row for spec, row in rows.items() if is_croton(spec)]
        sound &= all(not r.get("failure") and r.get("error", 0) < TOLERANCE for r in crotons)
        for spec, row in rows.items():
            print_line(f"`{workload}`", spec, *cells_of(row, crotons[0] if crotons else {}))
        if options.json:
            options.json.write_text(json.dumps(figures, indent=1))
    return 0 if sound else 1


if __name__ == "__main__":
    sys.exit(main())
