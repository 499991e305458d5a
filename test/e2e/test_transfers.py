"""What crosses between the host and the device, counted in CUDA that runs on the CPU."""

import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
from cases import T, assert_matches, scan, theano_only, variable
from emulated import count_work

import croton
from croton.tool import TOOL

EXAMPLES = Path(__file__).parents[2] / "examples"
WIDTH = 16
ROW = 4 * WIDTH


def test_cuda_transfers_do_not_grow_with_the_steps(emulated_function):
    """One pinned op reads a carry, a sequence's product and an invariant, and feeds a stack."""
    xs, w, first = variable("xs", rank=2), variable("w", rank=2), variable("first")

    def step(x, h):
        h = croton.on_host(T.maximum(h * first.dot(w), x.dot(w)), required=True)
        return T.tanh(h), h.dot(w)

    states, said = scan(step, xs, [first, None])
    inputs, outputs = [xs, w, first], [states[-1], said]
    shapes = {xs: ("T", WIDTH), w: (WIDTH, WIDTH), first: (WIDTH,)}
    random = np.random.RandomState(0)

    def measure(function, steps):
        sizes = [(steps, WIDTH), (WIDTH, WIDTH), (WIDTH,)]
        values = [random.uniform(-1, 1, size).astype("float32") for size in sizes]
        expected = croton.function(inputs, outputs, target="interpreter")(*values)
        for actual, wanted in zip(function(*values), expected, strict=True):
            assert_matches(actual, wanted)
        return count_work(function.libraries[-1], lambda: function(*values))

    def growth(optimize):
        function = emulated_function(inputs, outputs, shapes=shapes, optimize=optimize)
        short, long = measure(function, 3), measure(function, 13)
        names = ("transfers", "bytesToHost", "bytesToDevice")
        return [(long[name] - short[name]) / 10 for name in names]

    # Each step also has a row of the call's own input and output.
    assert growth(optimize=False) == [3, (2 + 1) * ROW, (1 + 1) * ROW]
    assert growth(optimize=True) == [0, (1 + 1) * ROW, (1 + 1) * ROW]


def count_transfers_in_loops(plan):
    count, loops = 0, []
    for line in plan.splitlines():
        indent = len(line) - len(line.lstrip())
        if loops and indent <= loops[-1]:
            loops.pop()
        if "plan.loop" in line:
            loops.append(indent)
        count += bool(loops) and "plan.transfer" in line
    return count


@theano_only
def test_the_tracker_has_transfers_in_its_loop_only_as_written(tmp_path, monkeypatch):
    path = tmp_path / "tracker.mlir"
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.setattr(sys, "argv", ["tracker_on_host.py", str(path), "--size=tiny"])
    runpy.run_path(EXAMPLES / "tracker_on_host.py", run_name="__main__")

    def plan(options):
        command = [TOOL.with_name("croton-opt"), f"--croton-pipeline=gpu {options}", path]
        return subprocess.run(command, text=True, capture_output=True, check=True).stdout

    # Five refits, each with a gather and an increment that cross both ways.
    assert count_transfers_in_loops(plan("O0")) >= 5 * 2 * 2
    optimized = plan("")
    assert "plan.loop" in optimized
    assert "plan.transfer" not in optimized
