"""Simplification of what the frameworks really write, their gradients above all."""

import functools
import re
import subprocess

import numpy as np
import pytest
from cases import IS_THEANO, T, assert_matches, lib, packed, sigmoid, theano_only, variable

import croton
from croton.tool import TOOL

if IS_THEANO:
    from theano.tensor.nnet import conv2d, conv3d2d, softmax
else:
    from pytensor.tensor.special import softmax


@functools.partial(packed, ways=["cpu static", "cpu symbolic", "cuda static"])
def test_values_and_gradients_stay_finite(p):
    def expect(cost, x, value, gradient):
        p.expect(cost, value)
        p.expect(lib.grad(cost.sum(), x).astype(x.dtype), gradient)

    x, t = p.input([-1000, 0, 1000], "float32"), p.input([1, 1, 0], "float32")
    log2 = np.log(2)
    expect(T.log(1 + T.exp(x)), x, [0, log2, 1000], [0, 0.5, 1])
    expect(T.log1p(T.exp(x)), x, [0, log2, 1000], [0, 0.5, 1])
    expect(1 / (1 + T.exp(-x)), x, [0, 0.5, 1], [0, 0.25, 0])
    expect(T.log(1 / (1 + T.exp(-x))), x, [-1000, -log2, 0], [1, 0.5, 0])
    expect(T.log(sigmoid(x)), x, [-1000, -log2, 0], [1, 0.5, 0])
    expect(T.log(1 - sigmoid(x)), x, [0, -log2, -1000], [0, -0.5, -1])
    for s in (sigmoid(x), sigmoid(x[:, None]).flatten(), 1 / (1 + T.exp(-x))):
        expect(-t * T.log(s) - (1 - t) * T.log(1 - s), x, [1000, log2, 1000], [-1, -0.5, 1])
    expect(T.log(T.exp(x).sum()), x, 1000, [0, 0, 1])

    expect(T.exp(x) / (1 + T.exp(x)), x, [0, 0.5, 1], [0, 0.25, 0])
    expect(T.log(T.exp(x) + T.exp(t - 1)), x, [0, log2, 1000], [0, 0.5, 1])
    expect(T.log(T.exp(x) + T.exp(x) + T.exp(x)), x, p.values[x] + np.log(3), [1, 1, 1])
    never = p.input([-np.inf], "float32")
    p.expect(T.log(T.exp(never) + T.exp(2 * never)), [-np.inf])

    # The side that a switch does not take is NaN or infinite, and so is its slope.
    expect(T.switch(x > 0, T.log(x), 0), x, [0, 0, np.log(1000)], [0, 0, 1e-3])
    expect(T.switch(x <= 0, 0, T.sqrt(x / 10)), x, [0, 0, 10], [0, 0, 5e-3])
    expect(T.switch(x > 0, 1e6 / x, 0), x, [0, 0, 1000], [0, 0, -1])
    expect(T.switch(x > 0, x, T.exp(x) - 1), x, [-1, 0, 1000], [0, 1, 1])
    expect(T.switch(t, T.log(sigmoid(x)), 0), x, [-1000, -log2, 0], [1, 0.5, 0])
    padded, kept = p.input([[1, 2], [0, 0]], "float32"), p.input([True, False])
    logs = T.switch(kept[:, None], T.log(padded), 0)
    expect(logs, padded, [[0, log2], [0, 0]], [[1, 0.5], [0, 0]])

    tiny = p.input([1e-20], "float32")
    p.expect(T.log(1 + tiny) / tiny, [1])
    p.expect((T.exp(tiny) - 1) / tiny, [1])

    logits, labels = p.input([[0, 1000], [5, 5]], "float32"), p.input([0, 1], "int64")
    chances, rows = softmax(logits, **({} if IS_THEANO else {"axis": 1})), T.arange(labels.shape[0])
    errors = [
        -T.log(chances[rows, labels]),
        -T.log(chances)[rows, labels],
        -(p.input(np.eye(2), "float32") * T.log(chances)).sum(1),
    ]
    if IS_THEANO:
        errors.append(T.nnet.categorical_crossentropy(chances, labels))
    for error in errors:
        expect(error, logits, [1000, log2], [[-1, 1], [0.5, -0.5]])
        expect(T.switch(kept, error, 0), logits, [1000, 0], [[-1, 1], [0, 0]])
    expect(T.log(chances.T)[0], logits, [-1000, -log2], [[1, -1], [0.5, -0.5]])
    p.expect(T.exp(logits) / T.exp(logits).sum(1, keepdims=True), [[0, 1], [0.5, 0.5]])
    scores = p.input([[0, 1000], [-1000, -1000]], "float32")
    errors = -T.log(sigmoid(scores).T) - 2 * T.log(1 - sigmoid(scores).T)
    expect(errors, scores, [[3 * log2, 1000], [2000, 1000]], [[0.5, 2], [-1, -1]])
    totals = T.log(T.exp(logits).sum(1))
    expect(totals, logits, [1000, 5 + log2], [[0, 1], [0.5, 0.5]])
    expect(T.switch(kept, totals, 0), logits, [1000, 0], [[0, 1], [0, 0]])


@functools.partial(packed, ways=["cpu static", "cpu symbolic", "cuda static"])
def test_repeated_rows_lose_no_increment(p):
    """Each increment is a quarter of the weight's last bit, and there are 64 for one row."""
    for rows in (3, 1000):
        table, words = p.input(np.ones((rows, 4)), "float32"), p.input([2] * 64 + [0], "int64")
        new = table + np.float32(2**-25) * lib.grad(table[words].sum(), table)
        expected = np.zeros((rows, 4))
        expected[2] = 1
        p.expect((new - 1) * np.float32(2**19), expected)


def optimize(folder, output, shapes):
    """The optimised graph of `output` and its gradients, checked pass by pass."""
    floats = [x for x in shapes if x.dtype == "float32"]
    outputs = [output, *lib.grad(T.tanh(output).sum(), floats)]
    croton.export(list(shapes), outputs, folder / "model.mlir", shapes=shapes)
    options = [folder / "model.mlir", "--croton-check", "--croton-optimize"]
    done = subprocess.run([TOOL.with_name("croton-opt"), *options], text=True, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def convolutions(text):
    """The number of axes and the groups of each."""
    found = re.findall(r"convolution .* strides \[(.*?)\].* groups (.*?) :", text)
    return [(len(strides.split(",")), groups) for strides, groups in found]


def repeated_and_tiled(every, batch, steps):
    video, time = T.arange(batch * steps) // steps, T.arange(batch * steps) % steps
    return every[video, time, video]


OWN_FILTER = {
    "arange": lambda every, batch, steps: every[T.arange(batch), :, T.arange(batch)],
    "quotient": repeated_and_tiled,
    "transposed": lambda every, batch, steps: every.dimshuffle(2, 0, 3, 4, 1)[
        T.arange(batch), T.arange(batch)
    ],
    "activated": lambda every, batch, steps: T.tanh(every)[T.arange(batch), :, T.arange(batch)],
}


@theano_only
@pytest.mark.parametrize("batch", [5, "B"])
@pytest.mark.parametrize("style", OWN_FILTER)
def test_a_diagonal_becomes_groups(style, batch, tmp_path):
    x, w = variable("x", rank=5), variable("w", rank=4)
    videos, steps = x.shape[:2]
    every = conv2d(x.reshape((videos * steps, 2, 5, 6)), w, border_mode="half")
    own = OWN_FILTER[style](every.reshape((videos, steps, videos, 5, 6)), videos, steps)
    text = optimize(tmp_path, own, {x: (batch, 3, 2, 5, 6), w: (batch, 2, 3, 3)})
    assert convolutions(text) == [(2, str(batch))] * 3
    assert "gather" not in text and "scatter" not in text


def term_by_term(x, w):
    batch, frames = x.shape[:2]
    every = conv2d(x.reshape((batch * frames, 2, 5, 6)), w.reshape((9, 2, 3, 3)))
    every = every.reshape((batch, frames, 3, 3, 3, 4))
    return sum(every[:, k : frames - 2 + k, :, k] for k in range(3))


def time_first_and_strided(x, w):
    batch, frames = x.shape[:2]
    images = x.dimshuffle(1, 0, 2, 3, 4).reshape((frames * batch, 2, 5, 6))
    every = conv2d(images, w.reshape((9, 2, 3, 3))).reshape((frames, batch, 3, 3, 3, 4))
    taps = T.arange(3)
    return every[2 * T.arange(2)[:, None] + taps, :, :, taps].sum(1)


VOLUMES = {
    "valid": lambda x, w: conv3d2d.conv3d(x, w),
    "half": lambda x, w: conv3d2d.conv3d(x, w, border_mode="half"),
    "full": lambda x, w: conv3d2d.conv3d(x, w, border_mode="full"),
    "term_by_term": term_by_term,
    "strided": time_first_and_strided,
}


@theano_only
@pytest.mark.parametrize(
    ("style", "sizes"),
    [(style, sizes) for style in VOLUMES for sizes in [(2, 6), ("B", 5)]]
    + [(style, ("B", "T")) for style in ("valid", "half", "full")],
    ids=str,
)
def test_a_summed_diagonal_becomes_a_third_axis(style, sizes, tmp_path):
    x, w = variable("x", rank=5), variable("w", rank=5)
    text = optimize(tmp_path, VOLUMES[style](x, w), {x: (*sizes, 2, 5, 6), w: (3, 3, 2, 3, 3)})
    assert convolutions(text) == [(3, "1")] * 3
    assert "gather" not in text and "scatter" not in text


@theano_only
@pytest.mark.parametrize("build", ["cpu", "cuda"], indirect=True)
def test_rewritten_convolutions_run_at_any_batch(build):
    x, w, v = variable("x", rank=5), variable("w", rank=4), variable("v", rank=5)
    videos, steps = x.shape[:2]
    images = x.reshape((videos * steps, 2, 5, 6))
    every = conv2d(images, w, border_mode="half").reshape((videos, steps, videos, 5, 6))
    outputs = [
        OWN_FILTER["arange"](every, videos, steps),
        VOLUMES["full"](x, v),
        conv2d(images, v[0], border_mode="full")[:, :, 1:3, 2::2],
    ]
    outputs += lib.grad(sum(T.tanh(output).sum() for output in outputs), [x, w, v])
    shapes = {x: ("B", 3, 2, 5, 6), w: ("B", 2, 3, 3), v: (3, 3, 2, 3, 3)}
    compiled = build([x, w, v], outputs, shapes=shapes)
    plain = croton.function([x, w, v], outputs, shapes=shapes, target="interpreter", optimize=False)
    random = np.random.RandomState(0)
    for batch in (3, 1, 0):
        sizes = [[batch if size == "B" else size for size in shape] for shape in shapes.values()]
        arrays = [random.normal(0, 0.3, size).astype("float32") for size in sizes]
        for actual, expected in zip(compiled(*arrays), plain(*arrays), strict=True):
            assert_matches(actual, expected, f"batch {batch}")


@pytest.mark.parametrize("rows", [40, "N"])
def test_the_diagonal_of_a_product_needs_no_product(rows, tmp_path):
    a, b = variable("a", rank=2), variable("b", rank=2)
    text = optimize(tmp_path, T.diagonal(T.dot(a, b)), {a: (rows, 7), b: (7, rows)})
    assert "gemm" not in text and f"[{rows}, {rows}]" not in text
