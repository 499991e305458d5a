"""Random graphs aimed at the simplifier's rules and the index algebra, checked pass by pass.

For a longer run: `python test_simplified_graphs.py FIRST_SEED COUNT`.
"""

import math
import subprocess
import sys

from random_graphs import Generator, bracket, is_static, names, types

from croton.tool import TOOL


class Simplifiable(Generator):
    """Adds zeros, regular indices and products that are only partly used."""

    def __init__(self, seed):
        super().__init__(seed)
        self.arguments = []

    def size(self):
        if self.symbolic and self.random.random() < 0.3:
            return self.random.choice("TB")
        return self.random.choice([1, 2, 2, 3, 4, 6])

    def argument(self, *shape):
        self.arguments.append(self.fresh(shape))
        return self.arguments[-1]

    def full(self, shape, number, element="f64"):
        return self.broadcast(self.constant(number, element), shape)

    def fit(self, shape):
        if self.random.random() < 0.2:
            return self.full(shape, self.random.choice([0.0, 0.0, 1.0, -1.0, 2.0]))
        return super().fit(shape)

    def update(self, x):
        return super().update(self.full(x.shape, 0.0) if self.random.random() < 0.5 else x)

    def view(self, x):
        if not x.is_static or self.random.random() < 0.6:
            return super().view(x)
        count, shape = math.prod(x.shape), []
        for _ in range(self.random.randint(0, 3)):
            shape.append(self.random.choice([k for k in range(1, count + 1) if count % k == 0]))
            count //= shape[-1]
        return self.reshape(x, [*shape, count])

    def product(self, x):
        return super().product(x) if len(x.shape) <= 3 else x

    def affine_index(self, digits, size):
        """Indices below `size` that are affine in the digits, flattened at times."""
        slopes = [self.random.choice([0, 0, 1, 1, 1, -1, 2, size // 2]) for _ in digits]
        while (span := sum(abs(s) * (n - 1) for s, n in zip(slopes, digits, strict=True))) >= size:
            slopes[self.random.randrange(len(slopes))] = 0
        start = self.random.randint(0, size - 1 - span)
        start -= sum(s * (n - 1) for s, n in zip(slopes, digits, strict=True) if s < 0)
        if self.random.random() < 0.5:
            table = [start]
            for slope, count in zip(slopes, digits, strict=True):
                table = [number + slope * k for number in table for k in range(count)]
            if self.random.random() < 0.2:
                table[self.random.randrange(len(table))] = self.random.randrange(-size, size)
            return self.reshape(self.constant(table, "i64"), digits)
        index = self.full(digits, start, "i64")
        for axis, slope in enumerate(slopes):
            ramp = self.broadcast(self.op("iota : $", [digits[axis]], "i64"), digits, [axis])
            ramp = self.map("mul", ramp, self.full(digits, slope, "i64"), element="i64")
            index = self.map("add", index, ramp, element="i64")
        return index

    def choose(self, shape, axes):
        """Random indices for these axes: how to read by them, and how to write."""
        digits = [self.random.choice([1, 2, 2, 2, 3]) for _ in range(self.random.randint(1, 3))]
        indices = [self.affine_index(digits, shape[axis]) for axis in axes]
        if self.random.random() < 0.3:
            indices = [self.reshape(index, [math.prod(digits)]) for index in indices]
        part = [*indices[0].shape, *(s for k, s in enumerate(shape) if k not in axes)]
        where = f"[{names(indices)}] axes {bracket(axes)}"

        def read(x):
            return self.op(f"gather {x.name}{where} : {types([x, *indices])} -> $", part)

        def write(x, value, mode="add"):
            operands = types([x, value, *indices])
            return self.op(f"scatter {mode} {x.name}{where} with {value.name} : {operands}", shape)

        return part, read, write

    def indexing(self, x):
        axes = [k for k, size in enumerate(x.shape) if is_static([size])]
        if not axes or len(x.shape) > 4:
            return x
        part, read, write = self.choose(x.shape, [axes[k] for k in self.some_axes(len(axes))])
        if self.random.random() < 0.5:
            return read(x)
        base = self.full(x.shape, 0.0) if self.random.random() < 0.6 else x
        return write(base, self.fit(part), self.random.choice(["add", "add", "set"]))

    def partly_used(self, flat, shape, axes):
        """Reads part of `flat`, perhaps summed, and gives the transpose of that too."""
        part, read, write = self.choose(shape, axes)
        leading = len(part) - len(shape) + len(axes)
        summed = self.random.choice(
            [[], [self.random.randrange(leading)], self.some_axes(len(part))]
        )
        result = self.reduce("sum", read(self.reshape(flat, shape)), summed)
        kept = [k for k in range(len(part)) if k not in summed]
        gradient = self.broadcast(self.argument(*result.shape), part, kept)
        return result, self.reshape(write(self.full(shape, 0.0), gradient), flat.shape)

    def selected_convolution(self):
        (a, b, c, d), channels = [self.random.choice([1, 2, 3, 5]) for _ in range(4)], self.size()
        stride, pad = self.random.randint(1, 2), self.random.randint(0, 2)
        x, w = self.argument(a * b, channels, 5), self.argument(c * d, channels, 3)
        length = (2 + 2 * pad) // stride + 1

        def convolve(kind, lhs, rhs, shape):
            how = f"strides [{stride}] dilations [1] pads [{pad}] groups 1"
            text = f"convolution {kind} {names([lhs, rhs])} {how} : {types([lhs, rhs])} -> $"
            return self.op(text, shape)

        y = convolve("forward", x, w, [a * b, c * d, length])
        axes = self.random.choice([[1, 3], [1, 3], [0, 2], self.some_axes(5)])
        result, dy = self.partly_used(y, [a, b, c, d, length], axes)
        dx = convolve("input_gradient", dy, w, x.shape)
        return [result, dx, convolve("filter_gradient", x, dy, w.shape)]

    def selected_gemm(self):
        (a, b, c, d), inner = [self.random.randint(1, 4) for _ in range(4)], self.size()
        batch = [self.random.randint(1, 3)][: self.random.randint(0, 1)]

        def multiply(x, y):
            return self.op(
                f"gemm {names([x, y])} : {types([x, y])} -> $", x.shape[:-1] + y.shape[-1:]
            )

        y = multiply(self.argument(*batch, a * b, inner), self.argument(*batch, inner, c * d))
        shape = [*batch, a, b, c, d]
        result, dy = self.partly_used(y, shape, self.some_axes(len(shape)))
        left, right = self.argument(*batch, inner, a * b), self.argument(*batch, c * d, inner)
        return [result, multiply(dy, right), multiply(left, dy)]


def generate(seed):
    graph = Simplifiable(seed)
    graph.pool = [graph.argument(*graph.shape()) for _ in range(3)] + [graph.argument("T", "B")]
    if not graph.symbolic:
        graph.pool.pop(), graph.arguments.pop()
    outputs = [graph.selected_convolution, graph.selected_gemm][seed % 2]()
    for _ in range(4):
        graph.grow(6)
        outputs.append(graph.pool[-1])
    arguments = ", ".join(f"{x.name}: !graph.tensor<{x.type}>" for x in graph.arguments)
    results = ", ".join(f"!graph.tensor<{x.type}>" for x in outputs)
    body = "\n".join([*graph.lines, f"return {names(outputs)} : {results}"])
    return f"func.func @seed{seed}({arguments}) -> ({results}) {{\n{body}\n}}\n"


def check(seeds):
    passes = ["--croton-insert-checks", "--croton-simplify", "--croton-index-algebra"]
    return subprocess.run(
        [TOOL.with_name("croton-opt"), "--split-input-file", "--croton-check", *passes],
        input="// -----\n".join(map(generate, seeds)),
        text=True,
        capture_output=True,
    )


def test_simplified_graphs_match_the_interpreter():
    done = check(range(300))
    assert done.returncode == 0, done.stderr[:2000]
    assert done.stdout.count("func.func") == 300
    assert "dilations [1, 1]" in done.stdout and "groups 2" in done.stdout


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    done = check(range(first, first + count))
    print(done.stderr, done.stdout.count("func.func"), "passed")
    sys.exit(done.returncode)
