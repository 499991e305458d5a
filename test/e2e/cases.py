"""Packs many small cases into one model, in whichever framework is installed."""

import functools
import importlib
import importlib.util
import inspect
import warnings

import numpy as np
import pytest

IS_THEANO = importlib.util.find_spec("theano") is not None
lib = importlib.import_module("theano" if IS_THEANO else "pytensor")
IS_PYTENSOR_3 = lib.__version__.startswith("3.")
T = importlib.import_module(lib.__name__ + ".tensor")
ifelse = importlib.import_module(lib.__name__ + ".ifelse").ifelse
until = importlib.import_module(
    "theano.scan_module.scan_utils" if IS_THEANO else "pytensor.scan.utils"
).until
sigmoid, softplus = (T.nnet.sigmoid, T.nnet.softplus) if IS_THEANO else (T.sigmoid, T.softplus)

theano_only = pytest.mark.skipif(not IS_THEANO, reason="PyTensor has no such op")
pytensor_only = pytest.mark.skipif(IS_THEANO, reason="Theano has no such op")

# The graph as it was written, run by NumPy.
PLAIN = lib.compile.Mode(lib.compile.get_mode("FAST_COMPILE").linker, None)


def scan_with_updates(step, *arguments, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        return lib.scan(step, *arguments, mode=PLAIN, **options)


def scan(step, *arguments, **options):
    return scan_with_updates(step, *arguments, **options)[0]


def variable(name, dtype="float32", rank=1):
    return T.TensorType(dtype, (False,) * rank)(name)


def open_shapes(inputs):
    """`shapes` that leave every size to the call."""
    return {x: (None,) * x.ndim for x in inputs}


def assert_matches(actual, expected, label=""):
    expected = np.asarray(expected)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), label
    if expected.dtype.kind != "f":
        np.testing.assert_array_equal(actual, expected, err_msg=label)
        return
    tolerance = 2e-5 if expected.dtype == "float32" else 1e-11
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=1)
    np.testing.assert_allclose(actual, expected, tolerance, tolerance * scale / 10, err_msg=label)


class Pack:
    """Inputs with their values, and outputs with what they must be."""

    def __init__(self):
        self.rng = np.random.RandomState(0)
        self.values = {}
        self.outputs, self.labels, self.expected = [], [], []

    def input(self, value, dtype=None):
        value = np.asarray(value, dtype)
        x = variable(f"x{len(self.values)}", value.dtype.name, value.ndim)
        self.values[x] = value
        return x

    def normal(self, *shape, dtype="float32"):
        return self.input(self.rng.standard_normal(shape), dtype)

    def uniform(self, low, high, *shape, dtype="float32"):
        return self.input(self.rng.uniform(low, high, shape), dtype)

    def integers(self, low, high, *shape, dtype="int64"):
        return self.input(self.rng.randint(low, high, shape), dtype)

    def same(self, *outputs):
        """These must be what the framework computes."""
        for position, output in enumerate(outputs):
            self._add(output, None, position)

    def same_gradients(self, output, *inputs):
        weights = self.rng.standard_normal(64).astype(output.dtype)
        flat = output.flatten()
        cost = (flat * T.constant(weights)[T.arange(flat.shape[0]) % 64]).sum()
        for position, each in enumerate([output, *lib.grad(cost, list(inputs))]):
            self._add(each, None, position)

    def expect(self, output, expected):
        self._add(output, np.asarray(expected, output.dtype), 0)

    def _add(self, output, expected, position):
        caller = inspect.currentframe().f_back.f_back
        self.outputs.append(output)
        self.expected.append(expected)
        self.labels.append(f"output {position} of {caller.f_code.co_name}, line {caller.f_lineno}")

    def fill_in_expected(self):
        missing = [k for k, expected in enumerate(self.expected) if expected is None]
        outputs = [self.outputs[k] for k in missing]
        reference = lib.function(list(self.values), outputs, mode=PLAIN, on_unused_input="ignore")
        with np.errstate(all="ignore"):
            for k, value in zip(missing, reference(*self.values.values()), strict=True):
                self.expected[k] = np.asarray(value, self.outputs[k].dtype)

    def check(self, build, symbolic):
        inputs = list(self.values)
        shapes = open_shapes(inputs) if symbolic else {x: v.shape for x, v in self.values.items()}
        results = build(inputs, self.outputs, shapes=shapes)(*self.values.values())
        failures = []
        for actual, expected, label in zip(results, self.expected, self.labels, strict=True):
            try:
                assert_matches(actual, expected, label)
            except AssertionError as error:
                failures.append(str(error))
        assert not failures, "\n".join(failures)


# Building takes most of the time, so most packs leave out the pairs that add least.
EVERY_WAY = [
    f"{target} {sizes}"
    for target in ("interpreter", "cpu", "cpu-O0", "cuda", "cuda-O0")
    for sizes in ("static", "symbolic")
]
MAIN_WAYS = [*EVERY_WAY[:4], "cpu-O0 static", "cuda symbolic"]


def packed(fill, ways=MAIN_WAYS):
    """Makes a test of a function that fills a Pack."""

    @functools.cache
    def make():
        pack = Pack()
        fill(pack)
        pack.fill_in_expected()
        return pack

    @pytest.mark.parametrize(("build", "sizes"), [way.split() for way in ways], indirect=["build"])
    def test(build, sizes):
        make().check(build, sizes == "symbolic")

    return test


packed_every_way = functools.partial(packed, ways=EVERY_WAY)
