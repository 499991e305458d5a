"""Every kind of scan, with its gradients."""

import numpy as np
import pytest
from cases import (
    IS_PYTENSOR_3,
    IS_THEANO,
    T,
    assert_matches,
    lib,
    open_shapes,
    packed,
    scan,
    scan_with_updates,
    until,
    variable,
)

import croton


def doubles(p, *shape):
    return p.normal(*shape, dtype="float64")


@packed
def test_recurrences(p):
    xs, first, w = doubles(p, 5, 2, 3), doubles(p, 2, 3), doubles(p, 3, 3)

    def cell(x, h, w):
        h = T.tanh(T.dot(h, w) + x)
        return h, (h * x).sum(1)

    for options in ({}, {"go_backwards": True}, {"truncate_gradient": 2}, {"n_steps": p.input(3)}):
        hs, ys = scan(cell, [xs], [first, None], [w], **options)
        p.same_gradients(hs.sum(2) * ys + hs[-1].sum() + hs[-1, 0, 1], xs, first, w)
    p.same_gradients(scan(lambda a, b: a * b, [xs, doubles(p, 7, 2, 3)]), xs)
    p.same_gradients(scan(lambda a, b: a * b, [{"input": w[0], "taps": [-1, 1]}]), w)

    def indexed(t, total, count):
        return total + xs[t] * xs[count : count + 2].sum(), count + 1

    totals, counts = scan(indexed, [T.arange(3)], [first, T.constant(np.int32(1))])
    p.same(counts, totals[-2:])
    p.same_gradients(totals[-1], xs)


@packed
def test_taps_and_nesting(p):
    xs, past, a = doubles(p, 9, 2), doubles(p, 7, 2), doubles(p)
    # The gradient of this has the taps (0, 7, 2, 1).
    taps = {"initial": past, "taps": [-7, -2, -1]}
    hs = scan(lambda x, u, v, w: T.tanh(a * u + x * v - w), [xs], [taps])
    p.same_gradients(hs * hs[-1], xs, past, a)

    # Theano cannot build the second gradient of a scan with two taps.
    taps = past[0] if IS_THEANO else {"initial": past[:2], "taps": [-2, -1]}
    hs = scan(lambda x, *hs: T.sin(a * hs[0] + x * hs[-1]), [xs[:4]], [taps])
    p.same_gradients(lib.grad((hs**2).sum(), a), a, xs)

    def outer(row, total):
        return total + scan(lambda x, h: T.tanh(h * a + x), [row], [total])[-1]

    p.same_gradients(scan(outer, [xs[:3]], [a * 2]), xs, a)


@packed
def test_exit_tests(p):
    xs, limit = p.input([1.5, 2, 1.25, 3, 2, 2]), p.input(7.0)
    one = T.ones_like(limit)
    for bound, taken in [(limit, 4), (limit * 100, 6), (limit * 0, 1)]:
        hs, ys = scan(lambda x, h, b: ((h * x, -h), until(h * x > b)), [xs], [one, None], [bound])
        products = np.cumprod(p.values[xs][:taken])
        p.expect(hs, products)
        p.expect(ys, -products / p.values[xs][:taken])
        # Earlier versions build this gradient from the wrong rows of the sequence.
        if IS_PYTENSOR_3:
            slopes = np.zeros(6)
            slopes[:taken] = products[-1] / p.values[xs][:taken]
            p.expect(lib.grad(hs[-1], xs), slopes)

    rate = p.input(1.5)
    for most, taken in [(20, 5), (p.input(3), 3)]:
        hs = scan(lambda h, r: (h * r, until(h * r > 7)), [], [one], [rate], n_steps=most)
        p.expect(lib.grad(hs[-1], rate), taken * 1.5 ** (taken - 1))


def test_one_build_serves_every_batch_and_step_count(build):
    xs, first = variable("xs", "float64", 3), variable("first", "float64", 2)
    weights = np.random.RandomState(0).standard_normal((3, 3))
    w = lib.shared(weights, "w")
    hs = scan(lambda x, h: T.tanh(T.dot(h, w) + x), [xs], [first])
    cost = (hs**2).sum() / 2 + hs[-1].sum()
    outputs = [hs, hs[-1], *lib.grad(cost, [xs, first, w])]
    f = build([xs, first], outputs, shapes={xs: ("T", "B", 3), first: ("B", 3)})

    for steps, batch in [(4, 2), (0, 2), (1, 1), (9, 5), (3, 0), (0, 0)]:
        rng = np.random.RandomState(steps)
        x, states = rng.standard_normal((steps, batch, 3)), [rng.standard_normal((batch, 3))]
        for row in x:
            states.append(np.tanh(states[-1] @ weights + row))
        dx, dh, dw = np.zeros_like(x), np.ones((batch, 3)), np.zeros((3, 3))
        for t in reversed(range(steps)):
            dx[t] = (dh + states[t + 1]) * (1 - states[t + 1] ** 2)
            dh, dw = dx[t] @ weights.T, dw + states[t].T @ dx[t]
        wanted = [np.array(states)[1:], states[-1], dx, dh, dw]
        for actual, expected in zip(f(x, states[0]), wanted, strict=True):
            assert_matches(actual, expected, f"{steps} steps of {batch}")


@pytest.mark.parametrize("build", ["interpreter", "cpu", "cuda"], indirect=True)
def test_fewer_steps_than_taps(build):
    xs, past = variable("xs", "float64"), variable("past", "float64")
    taps = {"initial": past, "taps": [-3, -1]}
    hs = scan(lambda x, old, new: 2 * old + 3 * new + x, [xs], [taps], go_backwards=True)
    cost = hs.sum() + 5 * hs[-1]
    f = build([xs, past], [cost, *lib.grad(cost, [xs, past])], shapes={xs: ("T",), past: (3,)})
    for steps in (5, 2, 1, 0):
        # The cost is linear, so the same loop over unit vectors gives its gradient.
        units = np.eye(steps + 3)
        rows = list(units[steps:])
        for x in units[:steps][::-1]:
            rows.append(2 * rows[-3] + 3 * rows[-1] + x)
        slopes, values = sum(rows[3:]) + 5 * rows[-1], np.arange(steps + 3.0)
        wanted = [slopes @ values, slopes[:steps], slopes[steps:]]
        for actual, expected in zip(f(values[:steps], values[steps:]), wanted, strict=True):
            assert_matches(actual, expected, f"{steps} steps")


@pytest.mark.parametrize("build", ["interpreter", "cpu", "cuda"], indirect=True)
def test_sliding_window(build):
    x, starts = variable("x", "float64"), variable("starts", "int64")
    windows = scan(lambda t: x[t : t + 3] ** 2, [starts])
    f = build([x, starts], [windows, lib.grad(windows.sum(), x)])
    squares, slopes = f(np.arange(5.0), [2, 0])
    assert (squares.tolist(), slopes.tolist()) == ([[4, 9, 16], [0, 1, 4]], [0, 2, 8, 6, 8])
    with pytest.raises(croton.CrotonError, match="slice from 3 to 6 does not fit an axis of 5"):
        f(np.arange(5.0), [0, 3])


def test_step_count_as_an_input(build):
    n, x = variable("n", "int32", 0), variable("x", "float64", 1)
    calls = lib.shared(np.int64(0), "calls")
    powers, updates = scan_with_updates(
        lambda power: (power * x, {calls: calls + 1}), outputs_info=[x], n_steps=n
    )
    outputs = [powers, lib.grad(powers[-1].sum(), x)]
    f = build([n, x], outputs, updates=updates, shapes=open_shapes([x]))
    v = np.array([2.0, -1.5])
    for steps in (3, 0, 5):
        stack, slope = f(steps, v)
        assert_matches(stack, v ** np.arange(2, steps + 2)[:, None])
        assert_matches(slope, (steps + 1) * v**steps)
    for steps in (-1, -5):
        message = rf"(?s)\.py:\d+: error: a scan cannot take {steps} steps.*in Scan"
        with pytest.raises(croton.CrotonError, match=message):
            f(steps, v)
    assert calls.get_value() == 8
