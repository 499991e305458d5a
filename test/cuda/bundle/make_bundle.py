"""Writes a folder with all that a machine with a GPU needs to check and time Croton's CUDA.

That machine needs nvcc, cuDNN, CMake, Ninja, PyTorch and JAX, but no MLIR, Theano or network.
There, run `python run_bundle.py`.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
sys.path[:0] = [str(ROOT / "bench"), str(ROOT / "test" / "e2e")]

import programs  # noqa: E402
import workloads  # noqa: E402

from croton.tool import run_tool  # noqa: E402


def copy_sources(bundle: Path, googletest: Path) -> None:
    for folder in (ROOT / "runtime", ROOT / "include", HERE.parent / "unit"):
        shutil.copytree(folder, bundle / folder.name)
    for part in ("include", "src"):
        shutil.copytree(googletest / part, bundle / "googletest" / part)
    for name in ("CMakeLists.txt", "run_bundle.py", "run_one.py", "built_model.py"):
        shutil.copy(HERE / name, bundle)
    for file in (*(ROOT / "bench").glob("*.py"), ROOT / "bench" / "cuda" / "Kernels.cu"):
        shutil.copy(file, bundle)
    describe = ["git", "-C", str(ROOT), "describe", "--always", "--dirty"]
    (bundle / "commit").write_bytes(subprocess.check_output(describe))


def add_model(bundle: Path, graph: Path, name: str, *options: str) -> None:
    """The state is left out: it is large, and is drawn again from its seed."""
    folder = graph.with_name(name)
    run_tool("compile", graph, "--target=cuda", "-o", folder, *options)
    (bundle / "models" / name).mkdir(parents=True)
    for file in ("model.cu", "model.weights", "model.json"):
        shutil.copy(folder / file, bundle / "models" / name)


def add_models(bundle: Path, scratch: Path) -> None:
    (bundle / "references").mkdir()
    for name in workloads.BUILDERS:
        np.savez(bundle / "references" / f"{name}.npz", **programs.reference(name, "tiny"))
        tiny = programs.write_without_state(name, "tiny", scratch)
        add_model(bundle, tiny, f"{name}-tiny-fp32")
        add_model(bundle, tiny, f"{name}-tiny-O0", "-O0")
        full = programs.write_without_state(name, "full", scratch)
        for precision in ("fp32", "tf32"):
            add_model(bundle, full, f"{name}-full-{precision}", f"--precision={precision}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="it must not exist yet")
    parser.add_argument("--googletest", type=Path, default=Path("/usr/src/googletest/googletest"))
    options = parser.parse_args()
    if options.folder.exists():
        parser.error(f"{options.folder} exists already")
    with tempfile.TemporaryDirectory() as scratch:
        bundle = Path(scratch) / "bundle"
        bundle.mkdir()
        copy_sources(bundle, options.googletest)
        add_models(bundle, Path(scratch))
        shutil.move(bundle, options.folder)


if __name__ == "__main__":
    main()
