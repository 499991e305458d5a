"""Training steps of other kinds, written against `frameworks.py` as those of `models.py` are."""

import numpy as np
from models import Draw, Workload, sgd, zeros


def trained(weights, inputs, loss, rate) -> Workload:
    """Plain gradient descent on `loss(F, weights, inputs)`."""

    def step(F, state, x):
        cost, _, grads = F.grad(lambda w: (loss(F, w, x), []), state)
        return [cost], sgd(state, grads, rate)

    return Workload(weights, inputs, step)


def layer_norm(F, x, gain, bias):
    centred = x - x.mean(1)[:, None]
    return centred / F.sqrt((centred**2).mean(1) + 1e-5)[:, None] * gain + bias


def normalised(batch, steps, words, width, hidden, seed=0) -> Workload:
    """A character model: an embedding, then a GRU with layer normalisation."""
    draw = Draw(seed)
    weights = {"embed": draw.normal(words, width), "out": draw.matrix(hidden, words)}
    for name, rows in (("x", width), ("h", hidden)):
        weights["W" + name] = draw.matrix(rows, 3 * hidden)
        weights["gain" + name] = 1 + draw.normal(3 * hidden, scale=0.1)
        weights["bias" + name] = draw.normal(3 * hidden, scale=0.1)
    inputs = {"text": draw.labels(words, steps, batch), "next": draw.labels(words, steps * batch)}

    def loss(F, w, x):
        def cell(carry, xs):
            (h,), n = carry, hidden
            a = layer_norm(F, F.dot(w["embed"][xs[0]], w["Wx"]), w["gainx"], w["biasx"])
            b = layer_norm(F, F.dot(h, w["Wh"]), w["gainh"], w["biash"])
            reset = F.sigmoid(a[:, :n] + b[:, :n])
            keep = F.sigmoid(a[:, n : 2 * n] + b[:, n : 2 * n])
            h = keep * h + (1 - keep) * F.tanh(a[:, 2 * n :] + reset * b[:, 2 * n :])
            return [h], [h]

        _, (states,) = F.scan(cell, [F.constant(zeros(batch, hidden))], [x["text"]])
        logits = F.dot(states.reshape((steps * batch, hidden)), w["out"])
        return F.cross_entropy(logits, x["next"]).mean()

    return trained(weights, inputs, loss, 0.1)


def attention(batch, steps, length, width, hidden, seed=0) -> Workload:
    """A recurrent decoder with additive attention over a fixed memory."""
    draw = Draw(seed)
    weights = {
        "key": draw.matrix(width, hidden),
        "query": draw.matrix(hidden, hidden),
        "score": draw.normal(hidden, scale=hidden**-0.5),
        "W": draw.matrix(2 * width + hidden, 2 * hidden),
        "b": zeros(2 * hidden),
        "out": draw.matrix(hidden, width),
    }
    inputs = {
        "memory": draw.normal(batch, length, width),
        "given": draw.normal(steps, batch, width),
        "wanted": draw.normal(steps, batch, width),
    }

    def loss(F, w, x):
        keys = F.dot(x["memory"].reshape((batch * length, width)), w["key"])
        keys = keys.reshape((batch, length, hidden))

        def cell(carry, xs):
            (h,) = carry
            energy = F.exp((F.tanh(keys + F.dot(h, w["query"])[:, None, :]) * w["score"]).sum(2))
            share = energy / energy.sum(1)[:, None]
            context = (share[:, :, None] * x["memory"]).sum(1)
            gates = F.dot(F.concat([xs[0], context, h], 1), w["W"]) + w["b"]
            h = h + F.sigmoid(gates[:, :hidden]) * (F.tanh(gates[:, hidden:]) - h)
            return [h], [F.dot(h, w["out"])]

        _, (said,) = F.scan(cell, [F.constant(zeros(batch, hidden))], [x["given"]])
        return ((said - x["wanted"]) ** 2).mean()

    return trained(weights, inputs, loss, 0.1)


def markov(batch, steps, states, features, seed=0) -> Workload:
    """The forward algorithm of a hidden Markov model, in log space."""
    draw = Draw(seed)
    weights = {"moves": draw.normal(states, states), "means": draw.normal(states, features)}
    inputs = {"seen": draw.normal(steps, batch, features)}

    def loss(F, w, x):
        def log_sum_exp(terms):
            top = F.stop(F.max(terms, 1))
            spread = top[:, None] if terms.ndim == 2 else top[:, None, :]
            return top + F.log(F.exp(terms - spread).sum(1))

        moves = w["moves"] - log_sum_exp(w["moves"])[:, None]

        def advance(carry, xs):
            fit = -0.5 * ((xs[0][:, None, :] - w["means"][None, :, :]) ** 2).sum(2)
            return [log_sum_exp(carry[0][:, :, None] + moves[None, :, :]) + fit], []

        (last,), _ = F.scan(advance, [F.constant(zeros(batch, states))], [x["seen"]])
        return -log_sum_exp(last).mean() / steps

    return trained(weights, inputs, loss, 0.1)


def orbit(batch, steps, size, hidden, seed=0) -> Workload:
    """A neural ODE, integrated by the classic Runge-Kutta method."""
    draw = Draw(seed)
    weights = {
        "W1": draw.matrix(size, hidden),
        "b1": zeros(hidden),
        "W2": draw.matrix(hidden, size),
    }
    inputs = {"start": draw.normal(batch, size), "path": draw.normal(steps, batch, size)}
    dt = 1 / 128

    def loss(F, w, x):
        def slope(y):
            return F.dot(F.tanh(F.dot(y, w["W1"]) + w["b1"]), w["W2"])

        def advance(carry, xs):
            (y,) = carry
            k1 = slope(y)
            k2 = slope(y + dt / 2 * k1)
            k3 = slope(y + dt / 2 * k2)
            k4 = slope(y + dt * k3)
            y = y + dt * (k1 + 2 * k2 + 2 * k3 + k4) / 6
            return [y], [((y - xs[0]) ** 2).sum(1)]

        return F.scan(advance, [x["start"]], [x["path"]])[1][0].mean()

    return trained(weights, inputs, loss, 0.01)


def skipgram(batch, words, width, negatives, seed=0) -> Workload:
    """Word vectors by negative sampling: each step reads a few rows of two large tables."""
    draw = Draw(seed)
    weights = {name: draw.normal(words, width, scale=0.1) for name in ("centre", "context")}
    inputs = {
        "word": draw.labels(words, batch),
        "others": draw.labels(words, batch, 1 + negatives),
        "sign": np.tile(np.float32([-1] + [1] * negatives), (batch, 1)),
    }

    def loss(F, w, x):
        scores = (w["centre"][x["word"]][:, None, :] * w["context"][x["others"]]).sum(2)
        return F.softplus(x["sign"] * scores).sum()

    return trained(weights, inputs, loss, 0.025)


SIZES = {
    normalised: {"tiny": (3, 4, 7, 5, 6), "cpu": (32, 100, 97, 64, 250)},
    attention: {"tiny": (2, 3, 4, 5, 6), "cpu": (24, 40, 37, 96, 128)},
    markov: {"tiny": (2, 5, 3, 4), "cpu": (16, 400, 45, 13)},
    orbit: {"tiny": (1, 4, 3, 5), "cpu": (1, 500, 6, 64)},
    skipgram: {"tiny": (4, 9, 3, 2), "cpu": (1024, 50000, 128, 5)},
}
