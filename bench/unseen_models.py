"""Training steps that were written after the tuning, to see how the speed carries over."""

import numpy as np
from models import Draw, Workload, zeros
from more_models import layer_norm, trained


def nowcast(batch, steps, side, channels, seed=0) -> Workload:
    """A convolutional LSTM that predicts the next frame."""
    draw, n = Draw(seed), channels
    weights = {
        "gates": draw.filters(4 * n, n + 1, 3, 3),
        "bias": zeros(4 * n),
        "out": draw.filters(1, n, 3, 3),
    }
    inputs = {name: draw.normal(steps, batch, 1, side, side) for name in ("frames", "next")}

    def loss(F, w, x):
        def cell(carry, xs):
            c, h = carry
            gates = F.conv2d(F.concat([xs[0], h], 1), w["gates"], pad=1)
            gates = gates + w["bias"][None, :, None, None]
            i, f, o, g = (gates[:, k * n : (k + 1) * n] for k in range(4))
            c = F.sigmoid(f) * c + F.sigmoid(i) * F.tanh(g)
            h = F.sigmoid(o) * F.tanh(c)
            return [c, h], [F.conv2d(h, w["out"], pad=1)]

        first = [F.constant(zeros(batch, n, side, side)) for _ in range(2)]
        return ((F.scan(cell, first, [x["frames"]])[1][0] - x["next"]) ** 2).mean()

    return trained(weights, inputs, loss, 0.1)


def aligner(batch, steps, length, features, seed=0) -> Workload:
    """Monotonic alignment: a dynamic programme in which a path stays or moves on by one."""
    draw = Draw(seed)
    weights = {"W": draw.matrix(features, length), "move": draw.normal(length)}
    inputs = {"frames": draw.normal(steps * batch, features)}

    def loss(F, w, x):
        start = np.full((batch, length), -30, "float32")
        start[:, 0] = 0
        wall = F.constant(np.full((batch, 2), -30, "float32"))

        def advance(carry, xs):
            (stay,) = carry
            move = F.concat([wall, stay], 1)[:, 1 : length + 1] + w["move"]
            return [stay + F.softplus(move - stay) - F.softplus(xs[0])], []

        fits = F.dot(x["frames"], w["W"]).reshape((steps, batch, length))
        return -F.scan(advance, [F.constant(start)], [fits])[0][0][:, length - 1].mean() / steps

    return trained(weights, inputs, loss, 0.1)


def trend(series, steps, seed=0) -> Workload:
    """A Kalman filter with a level and a slope for each series, its 2x2 algebra written out."""
    draw = Draw(seed)
    weights = {name: draw.normal(series, scale=0.3) for name in ("level", "slope", "noise")}
    inputs = {"seen": np.cumsum(draw.normal(steps, series), 0)}

    def loss(F, w, x):
        def advance(carry, xs):
            level, slope, a, b, d = carry
            level, a = level + slope, a + 2 * b + d + F.exp(w["level"])
            b, d = b + d, d + F.exp(w["slope"] - 4)
            error, spread = xs[0] - level, a + F.exp(w["noise"])
            first, second = a / spread, b / spread
            means = [level + first * error, slope + second * error]
            return [*means, a - first * a, b - first * b, d - second * b], [
                F.log(spread) + error**2 / spread
            ]

        first = [F.constant(zeros(series) + value) for value in (0, 0, 1, 0, 1)]
        return F.scan(advance, first, [x["seen"]])[1][0].sum() / steps

    return trained(weights, inputs, loss, 0.1)


def encoder(batch, length, width, heads, seed=0) -> Workload:
    """One Transformer block."""
    draw, rows, depth = Draw(seed), batch * length, width // heads
    weights = {name: draw.matrix(width, width) for name in "qkvo"}
    weights.update(up=draw.matrix(width, 4 * width), down=draw.matrix(4 * width, width))
    for k in "12":
        weights.update({"gain" + k: zeros(width) + 1, "bias" + k: zeros(width)})
    inputs = {name: draw.normal(rows, width) for name in ("tokens", "wanted")}

    def loss(F, w, x):
        def split(name, order):
            parts = F.dot(h, w[name]).reshape((batch, length, heads, depth))
            last = (length, depth) if order[2] == 1 else (depth, length)
            return F.transpose(parts, order).reshape((batch * heads, *last))

        h = layer_norm(F, x["tokens"], w["gain1"], w["bias1"])
        scores = F.batched_dot(split("q", (0, 2, 1, 3)), split("k", (0, 2, 3, 1))) / depth**0.5
        scores = F.exp(scores - F.stop(F.max(scores, 2))[:, :, None])
        mixed = F.batched_dot(scores / scores.sum(2)[:, :, None], split("v", (0, 2, 1, 3)))
        mixed = F.transpose(mixed.reshape((batch, heads, length, depth)), (0, 2, 1, 3))
        h = x["tokens"] + F.dot(mixed.reshape((rows, width)), w["o"])
        hidden = F.dot(layer_norm(F, h, w["gain2"], w["bias2"]), w["up"])
        h = h + F.dot(hidden * F.sigmoid(hidden), w["down"])
        return ((h - x["wanted"]) ** 2).mean()

    return trained(weights, inputs, loss, 1.0)


def streaming(batch, steps, features, hidden, seed=0) -> Workload:
    """A plain LSTM, meant for one sequence at a time."""
    draw, n = Draw(seed), hidden
    weights = {"W": draw.matrix(features + n, 4 * n), "b": zeros(4 * n), "out": draw.matrix(n, 3)}
    inputs = {"x": draw.normal(steps, batch, features), "wanted": draw.normal(steps, batch, 3)}

    def loss(F, w, x):
        def cell(carry, xs):
            c, h = carry
            gates = F.dot(F.concat([xs[0], h], 1), w["W"]) + w["b"]
            i, f, o, g = (gates[:, k * n : (k + 1) * n] for k in range(4))
            c = F.sigmoid(f) * c + F.sigmoid(i) * F.tanh(g)
            h = F.sigmoid(o) * F.tanh(c)
            return [c, h], [((F.dot(h, w["out"]) - xs[1]) ** 2).sum(1)]

        first = [F.constant(zeros(batch, n)) for _ in range(2)]
        return F.scan(cell, first, [x["x"], x["wanted"]])[1][0].mean()

    return trained(weights, inputs, loss, 0.1)


SIZES = {
    nowcast: {"tiny": (2, 3, 5, 2), "cpu": (4, 10, 32, 24)},
    aligner: {"tiny": (2, 6, 3, 4), "cpu": (12, 600, 83, 40)},
    trend: {"tiny": (3, 5), "cpu": (100, 1500)},
    encoder: {"tiny": (2, 3, 4, 2), "cpu": (8, 96, 192, 6)},
    streaming: {"tiny": (1, 4, 3, 5), "cpu": (1, 300, 40, 192)},
}
