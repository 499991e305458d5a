"""Exports a training step of bench/, and its inputs as NAME.inputs.npz."""

import argparse
import importlib.util
import sys
from pathlib import Path
from typing import Any

import numpy as np

import croton

sys.path.insert(0, str(Path(__file__).parents[1] / "bench"))

import frameworks
import workloads

NEED_THEANO = ("tracker", "video3d", "inverse", "nowcast")


def export_workload(framework: Any, name: str, size: str, path: Path) -> None:
    workload = workloads.load(name, size)
    inputs, outputs, updates = framework.graph(workload)
    shapes = {name: value.shape for name, value in workload.inputs.items()}
    croton.export(inputs, outputs, path, updates=updates, shapes=shapes)
    np.savez(path.with_suffix(".inputs.npz"), **workload.inputs)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", type=Path, help="the model to write, such as step.mlir")
    parser.add_argument("--size", choices=["tiny", "cpu", "full", "other"], default="cpu")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", choices=workloads.BUILDERS)
    add_arguments(parser)
    installed = "theano" if importlib.util.find_spec("theano") else "pytensor"
    parser.add_argument("--framework", choices=["theano", "pytensor"], default=installed)
    options = parser.parse_args()
    if options.framework == "pytensor" and options.workload in NEED_THEANO:
        parser.error(f"{options.workload} needs Theano's convolution and pooling ops")
    framework = frameworks.named(options.framework)
    export_workload(framework, options.workload, options.size, options.path)


if __name__ == "__main__":
    main()
