"""The training steps of bench/, and what Theano makes of them."""

import functools

import frameworks
import time_peer
import workloads

from croton.graph import Graph

TOLERANCE = 2e-3


class BuiltWith(frameworks.Theano):
    """Compiles Theano's graph with `build`, which takes the arguments of `croton.function`."""

    def __init__(self, build):
        super().__init__()
        self.build = build

    def make_function(self, inputs, outputs, updates):
        return self.build(inputs, outputs, updates=updates)


def first_steps(framework, name, size):
    workload = workloads.load(name, size, workloads.CHECK_SEED)
    return time_peer.first_steps(workload, *framework.compile(workload))


def repair_python_ops():
    """Theano's convolution and pooling in Python are older than its SciPy and NumPy."""
    from scipy.signal import _signaltools, _sigtools
    from theano.tensor.nnet import abstract_conv
    from theano.tensor.signal import pool

    def thunk_in_c(op, node, storage_map, compute_map, no_recycling, impl=None):
        return op.make_c_thunk(node, storage_map, compute_map, no_recycling)

    for op in (pool.Pool, pool.MaxPoolGrad, pool.DownsampleFactorMaxGradGrad):
        op.make_thunk = thunk_in_c
    abstract_conv._convolve2d = _sigtools._convolve2d
    abstract_conv._valfrommode = _signaltools._valfrommode
    abstract_conv._bvalfromboundary = _signaltools._bvalfromboundary
    abstract_conv.imported_scipy_signal = True


@functools.cache
def reference(name, size):
    framework = frameworks.Theano()
    if size != "tiny":
        return first_steps(framework, name, size)
    # Run by NumPy, it has nothing to optimise or compile, which would take minutes.
    repair_python_ops()
    framework.mode = framework.lib.Mode("py", None)
    with framework.lib.change_flags(mode=framework.mode):
        return first_steps(framework, name, size)


def assert_matches_theano(results, name, size):
    expected = reference(name, size)
    errors = {k: time_peer.worst_error(results, {k: expected[k]}) for k in results}
    assert all(error < TOLERANCE for error in errors.values()), errors


def write_without_state(name, size, folder):
    """Writes a model whose state starts as zeros, and returns its path."""
    workload = workloads.load(name, size)
    inputs, outputs, updates = frameworks.Theano().graph(workload)
    path = folder / f"{name}-{size}" / "step.mlir"
    path.parent.mkdir()
    Graph(inputs, outputs, updates).write(path, {k: v.shape for k, v in workload.inputs.items()})
    return path
