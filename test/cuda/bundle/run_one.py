"""Runs one workload in one framework on the GPU, for run_bundle.py, and prints a line of JSON."""

import argparse
import json
import os
import sys
from pathlib import Path
from typing import Any

import frameworks
import numpy as np
import time_peer
import workloads
from built_model import BuiltModel

HERE = Path(__file__).resolve().parent
PROFILED_STEPS = 3


def open_framework(options: argparse.Namespace) -> Any:
    tf32 = options.variant == "tf32"
    spec = options.framework
    if spec == "croton":
        name = f"{options.workload}-{options.size}-{options.variant}"
        weights = HERE / "models" / name / "model.weights"
        return BuiltModel(HERE / "build" / f"lib{name}.so", weights, options.profile)
    if spec.startswith("jax"):
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        os.environ["JAX_DEFAULT_MATMUL_PRECISION"] = "default" if tf32 else "highest"
        if spec.endswith("+while"):
            os.environ["XLA_FLAGS"] = "--xla_gpu_enable_command_buffer=+WHILE,+CONDITIONAL"
        return frameworks.named(spec.removesuffix("+while"))
    framework = frameworks.named(spec)
    backends = framework.torch.backends
    backends.cudnn.benchmark = True
    backends.cudnn.allow_tf32 = backends.cuda.matmul.allow_tf32 = tf32
    return framework


def profile_of_one_step(model: BuiltModel, call: Any) -> list[dict[str, Any]]:
    """Leaves out the earlier steps, in which the libraries made their plans."""
    before = model.profile()
    for _ in range(PROFILED_STEPS):
        call()
    return [
        {**op, **{key: (op[key] - old[key]) / PROFILED_STEPS for key in ("calls", "seconds")}}
        for old, op in zip(before, model.profile(), strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("workload", "size", "variant", "framework", "--save", "--check"):
        parser.add_argument(name)
    parser.add_argument("--profile", action="store_true")
    parser.add_argument("--seconds", type=float, help="print `ready`, read a line, then time")
    options = parser.parse_args()

    workload = workloads.load(options.workload, options.size, workloads.CHECK_SEED)
    framework = open_framework(options)
    call, read_state = framework.compile(workload)
    row: dict[str, Any] = {}
    if options.save or options.check:
        results = time_peer.first_steps(workload, call, read_state)
        if options.save:
            np.savez(options.save, **results)
        if options.check:
            row["error"] = time_peer.worst_error(results, np.load(options.check))
    else:
        for _ in range(time_peer.CHECKED_STEPS):
            call()
    if options.seconds:
        print("ready", flush=True)
        sys.stdin.readline()
        if options.profile:
            row["ops"] = profile_of_one_step(framework, call)
        else:
            row["step_ms"] = 1e3 * time_peer.median_seconds(call, options.seconds)
    print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main()
