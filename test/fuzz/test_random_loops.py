"""Random scans of the forms that the loop passes look for keep the interpreter's numbers.

For a longer run: `python test_random_loops.py FIRST_SEED COUNT`.
"""

import subprocess
import sys

from random_graphs import Generator, generate, is_static, names, total, types

from croton.tool import TOOL


class LoopGenerator(Generator):
    """Adds accumulators, counters, exit tests, histories, padding and pinned ops."""

    def rows(self, x, start, count, step=1):
        others = len(x.shape) - 1
        return self.subtensor(
            x, [start, *[0] * others], [step, *[1] * others], [count, *x.shape[1:]]
        )

    def row(self, x, position):
        return self.reshape(self.rows(x, position, 1), x.shape[1:])

    def zeros(self, shape):
        return self.broadcast(self.constant(0.0, "f64"), shape)

    def join(self, *parts, rows):
        text = f"concat {names(parts)} axis 0 : {types(parts)} -> $"
        return self.op(text, [rows, *parts[0].shape[1:]])

    def either_way(self, x, start, count):
        if self.random.random() < 0.5:
            return self.rows(x, start, count)
        return self.rows(x, f"{start} + {count} - 1", count, -1)

    def elementwise(self, x):
        if self.random.random() < 0.95:
            return super().elementwise(x)
        there = self.fresh(x.shape, "host f64")
        self.lines.append(f"{there.name} = graph.transfer {x.name} : {x.type} -> {there.type}")
        y = self.op(f"map sin {there.name} {{graph.pinned}} : $", x.shape, "host f64")
        return self.op(f"transfer {y.name} : {y.type} -> $", x.shape)

    def term(self, shape):
        """Something to add to a total."""
        kind = self.random.choice(["gemm", "outer", "sum", "pad", "scale", "any"])
        if kind == "gemm" and len(shape) >= 2:
            inner = self.size()
            a, b = self.fit([*shape[:-1], inner]), self.fit([*shape[:-2], inner, shape[-1]])
            return self.op(f"gemm {names([a, b])} : {types([a, b])} -> $", shape)
        if kind == "outer" and shape:
            factors = [self.some_axes(len(shape)) for _ in range(2)]
            spread = [self.broadcast(self.fit([shape[k] for k in f]), shape, f) for f in factors]
            return self.map("mul", *spread)
        if kind == "sum" and len(shape) < 3:
            return self.reduce("sum", self.term([self.size(), *shape]), [0])
        if kind == "pad":
            return self.update(self.zeros(shape))
        if kind == "scale":
            return self.map("mul", self.term(shape), self.fit(shape))
        return self.fit(shape)

    def accumulate(self, running):
        for _ in range(self.random.randint(1, 2)):
            if self.random.random() < 0.2:
                running = self.update(running)
            else:
                running = self.map(
                    self.random.choice(["add", "sub"]), running, self.term(running.shape)
                )
        return running

    def loop(self, steps, first, sequences, body, exits=False):
        """`sequences` pairs each with its direction. Returns the results, and the steps taken."""
        carries = [self.fresh(value.shape, value.element) for value in first]
        items = [self.fresh(value.shape[1:]) for value, _ in sequences]
        header, outer = len(self.lines), self.pool
        self.lines.append("")
        self.pool, self.depth = list(outer), self.depth + 1
        following, stacked = body(carries, items)
        yielded = following + stacked
        if exits:
            yielded.append(
                self.map("lt", self.fit([]), self.constant(0.123456, "f64"), element="i1")
            )
        self.lines += [f"graph.yield {names(yielded)} : {types(yielded)}", "}"]
        self.pool, self.depth = outer, self.depth - 1

        taken = f"n{self.count}" if exits else steps
        ways = ["" if exits else self.random.choice(["", "reversed "]) for _ in stacked]
        stacks = [self.fresh([taken, *value.shape]) for value in stacked]
        last = [self.fresh(value.shape, value.element) for value in first]
        groups = {
            "carries": [
                f"{c.name} = {v.name} : {v.type}" for c, v in zip(carries, first, strict=True)
            ],
            "sequences": [
                f"{i.name} = {way}{s.name} : {s.type}"
                for i, (s, way) in zip(items, sequences, strict=True)
            ],
            "stacks": [way + stack.type for way, stack in zip(ways, stacks, strict=True)],
        }
        text = " ".join(f"{key}({', '.join(parts)})" for key, parts in groups.items() if parts)
        text += f' until "{taken}"' if exits else ""
        self.lines[header] = f"{names(last + stacks)} = graph.scan {steps} {text} {{"
        return last, list(zip(stacks, ways, strict=True)), taken

    def replayed(self, seed, pool, make):
        """Equal arguments give equal ops, as a gradient scan repeats its forward scan."""
        state, outer = self.random.getstate(), self.pool
        self.random.seed(seed)
        self.pool = list(pool)
        result = make()
        self.pool = outer + self.pool[len(pool) :]
        self.random.setstate(state)
        return result

    def projection(self, shape):
        """Makes weights, and returns a function that applies them to two values."""
        if len(shape) != 2:
            return lambda a, b: self.map("mul", a, b)
        rows, width = shape
        u, v, both = (self.fit([size, width]) for size in (width, width, total([width] * 2)))

        def times(a, w):
            return self.op(f"gemm {names([a, w])} : {types([a, w])} -> $", shape)

        def joined(a, b):
            text = f"concat {names([a, b])} axis 1 : {types([a, b])} -> $"
            return times(self.op(text, [rows, both.shape[0]]), both)

        def summed(a, b):
            return self.map("add", times(a, u), times(self.map("mul", a, b), v))

        def siblings(a, b):
            return self.map("mul", self.map("add", times(a, u), b), times(a, v))

        return self.random.choice([joined, summed, siblings])

    def scan(self, x):
        if self.depth >= 2 or len(x.shape) > 2 or self.random.random() < 0.2:
            return super().scan(x)
        steps, seed, captured = self.size(), self.random.random(), list(self.pool)
        inputs = self.either_way(self.fit([steps, *x.shape]), 0, steps)
        way = self.random.choice(["", "reversed "])
        totals = [self.any() for _ in range(self.random.randint(0, 2))]

        project = self.projection(x.shape)

        def cell(h, item):
            def make():
                self.pool.append(project(h, item))
                mixed = self.map("add", self.pool[-1], self.map("sub", h, item))
                self.grow(self.random.randint(1, 6))
                return self.map("tanh", self.map("add", self.fit(h.shape), mixed))

            return self.replayed(seed, [*captured, item, h], make)

        def forward(carries, items):
            count = self.map("add", carries[1], self.constant(2, "i64"), element="i64")
            self.pool.append(self.map("sin", self.map("cast", carries[1])))
            h = cell(carries[0], items[0])
            sums = [self.accumulate(running) for running in carries[2:]]
            self.grow(self.random.randint(0, 3))
            return [h, count, *sums], [h, self.any(lambda value: len(value.shape) < 3) or h]

        first = [x, self.constant(1, "i64"), *totals]
        exits = self.random.random() < 0.25
        last, stacks, taken = self.loop(steps, first, [(inputs, way)], forward, exits)
        (states, order), (others, _) = stacks
        if order:
            states = self.rows(states, f"{taken} - 1", taken, -1)
        history = self.join(self.reshape(x, [1, *x.shape]), states, rows=f"({taken} + 1)")
        self.pool += [self.map("sin", value) for value in [*last[2:], self.row(history, taken)]]
        if self.random.random() < 0.5 and is_static([steps]):
            self.pool.append(self.row(others, self.random.choice([0, f"{taken} - 1"])))
        else:
            self.pool.append(self.map("sin", self.reduce("sum", others, [0])))
        if self.random.random() < 0.3:
            return last[0]

        padded = self.zeros(history.shape)
        position, count = self.random.choice([(1, taken), (taken, 1), (0, 1)])
        part = self.map("cos", self.either_way(history, position, count))
        zeros, ones = ", 0" * len(x.shape), ", 1" * len(x.shape)
        where = f"at [{position}{zeros}] by [1{ones}] with {part.name} : {types([padded, part])}"
        padded = self.op(f"update add {padded.name} {where}", padded.shape)
        used = self.rows(inputs, f"{steps} - 1", taken, -1) if way else self.rows(inputs, 0, taken)
        walked = [self.rows(history, 0, taken), used, self.rows(padded, 0, taken)]

        def backward(carries, items):
            again = cell(items[0], items[1])
            self.pool.append(self.map("mul", again, carries[0]))
            if self.random.random() < 0.3:
                again = self.map("add", again, project(items[2], items[0]))
            self.grow(self.random.randint(0, 3))
            mixed = self.map("mul", self.map("sin", self.fit(x.shape)), again)
            if self.random.random() < 0.5:
                mixed = self.map("add", project(mixed, again), mixed)
            sums = [self.accumulate(running) for running in carries[1:]]
            return [self.map("add", mixed, items[2]), *sums], [carries[0]]

        first = [self.row(padded, taken), *(self.zeros(running.shape) for running in totals)]
        last, [(stack, _)], _ = self.loop(
            taken, first, [(s, "reversed ") for s in walked], backward
        )
        self.pool += [
            self.map("sin", value) for value in [*last[1:], self.reduce("sum", stack, [0])]
        ]
        return last[0]

    def layers(self):
        """Recurrences that may read each other, with weights large enough to split them."""
        steps, shape = self.random.choice([2, 3, "T" if self.symbolic else 4]), (2, 48)
        weights = [self.map("sin", self.fit([48, 48])) for _ in range(3)]
        sequences = [(self.fit([steps, *shape]), self.random.choice(["", "reversed "]))]

        def body(carries, items):
            following = []
            for h, w in zip(carries, weights, strict=True):
                other = self.random.choice([*items, *items, *carries, *following, *following])
                product = self.op(f"gemm {names([h, w])} : {types([h, w])} -> $", shape)
                following.append(self.map("tanh", self.map("add", product, other)))
            return following, [self.map("mul", *self.random.sample(following, 2))]

        last, [(stack, _)], _ = self.loop(steps, [self.fit(shape)] * 3, sequences, body)
        return self.map("sin", self.map("add", last[-1], self.reduce("sum", stack, [0])))

    def grow(self, count):
        for _ in range(count):
            if self.depth == 0 and self.random.random() < 0.3:
                x = self.fit(self.shape([2])) if self.random.random() < 0.5 else self.any()
                self.pool.append(self.scan(x))
            else:
                super().grow(1)

    def outputs(self, count):
        layers = [self.layers()] if self.random.random() < 0.3 else []
        return super().outputs(len(self.pool) * 2 // 3) + layers


def check(seeds):
    text = "// -----\n".join(generate(seed, 8, LoopGenerator).text for seed in seeds)
    options = ["--split-input-file", "--croton-check", "--croton-pipeline"]
    return subprocess.run(
        [TOOL.with_name("croton-opt"), *options], input=text, text=True, capture_output=True
    )


def test_each_pass_matches_the_interpreter():
    done = check(range(40))
    assert done.returncode == 0, done.stderr[:2000]
    assert done.stdout.count("plan.model") == 40


def main(first, count):
    failures = 0
    for seed in range(int(first), int(first) + int(count)):
        if (done := check([seed])).returncode != 0:
            failures += 1
            lines = [line for line in done.stderr.splitlines() if "remark:" not in line]
            print(
                f"seed {seed}:",
                *(line[:300] for line in lines if "error" in line or "Assert" in line),
                flush=True,
            )
    print(f"{int(count) - failures} passed, {failures} failed")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
