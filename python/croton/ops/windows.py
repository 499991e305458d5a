"""Convolution and pooling, with their gradients."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..framework import Node, Op, rank_of
from ..recording import Operand, Value
from .table import UnsupportedError, rule

if TYPE_CHECKING:
    from ..recorder import Recorder

Pads = Sequence[tuple[Operand, Operand]]


def _flipped(filters: Value, space: int) -> Value:
    return filters[(slice(None), slice(None), *[slice(None, None, -1)] * space)]


def _pads(mode: Any, taps: Sequence[Value], dilations: Sequence[int]) -> Pads:
    if isinstance(mode, tuple):
        return [each if isinstance(each, tuple) else (each, each) for each in mode]
    if mode == "valid":
        return [(0, 0)] * len(taps)
    reaches = [(size - 1) * dilation for size, dilation in zip(taps, dilations, strict=True)]
    return [(pad, pad) for pad in (each if mode == "full" else (each + 1) // 2 for each in reaches)]


def _convolve(
    kind: str,
    operands: tuple[Value, Value],
    pads: Pads,
    strides: Sequence[int],
    dilations: Sequence[int],
    groups: Operand,
    result_space: Sequence[Value] = (),
) -> Value:
    lhs, rhs = operands
    before, after = zip(*pads, strict=True)
    return lhs.derive(
        "convolution",
        *(rhs, groups, *before, *after, *result_space),
        kind=kind,
        strides=[int(stride) for stride in strides],
        dilations=[int(dilation) for dilation in dilations],
    )


def _abstract(
    kind: str, node: Node, lhs: Value, rhs: Value, taps: Sequence[Value], space: Sequence[Value]
) -> Value:
    op, dtype = node.op, node.outputs[0].type.dtype
    if op.unshared:
        raise UnsupportedError("an unshared convolution is not supported")
    pads = _pads(op.border_mode, taps, op.filter_dilation)
    operands = lhs.cast(dtype), rhs.cast(dtype)
    return _convolve(kind, operands, pads, op.subsample, op.filter_dilation, op.num_groups, space)


def _oriented(op: Op, filters: Value) -> Value:
    return _flipped(filters, op.convdim) if op.filter_flip else filters


@rule("AbstractConv")
def convolution(_r: Recorder, node: Node, image: Value, filters: Value) -> Value:
    taps = filters.sizes(2 + node.op.convdim)[2:]
    return _abstract("forward", node, image, _oriented(node.op, filters), taps, [])


@rule("AbstractConv_gradInputs")
def input_gradient(_r: Recorder, node: Node, filters: Value, output: Value, sizes: Value) -> Value:
    taps = filters.sizes(2 + node.op.convdim)[2:]
    space = sizes.elements(node.op.convdim)
    return _abstract("input_gradient", node, output, _oriented(node.op, filters), taps, space)


@rule("AbstractConv_gradWeights")
def filter_gradient(_r: Recorder, node: Node, image: Value, output: Value, sizes: Value) -> Value:
    taps = sizes.elements(node.op.convdim)
    return _oriented(node.op, _abstract("filter_gradient", node, image, output, taps, taps))


@rule("ConvOp")
def legacy_convolution(_r: Recorder, node: Node, image: Value, filters: Value) -> Value:
    op = node.op
    if op.imshp_logical != op.imshp or op.kshp_logical != op.kshp:
        raise UnsupportedError("a ConvOp with logical shapes is not supported; use nnet.conv2d")
    pads = _pads(op.out_mode, filters.sizes(4)[2:], (1, 1))
    return _convolve("forward", (image, _flipped(filters, 2)), pads, (op.dx, op.dy), (1, 1), 1)


def convolve_signals(
    r: Recorder, node: Node, space: int, signal: Value, kernel: Value, is_full: Value
) -> Value:
    """PyTensor's convolution of one signal by one kernel, over any leading axes."""
    rank, dtype = rank_of(node.inputs[0]), node.outputs[0].type.dtype
    lengths, taps = signal.sizes(rank)[-space:], kernel.sizes(rank)[-space:]
    scalar = r.constant(0, dtype)
    batch_shape = scalar.broadcast(signal.sizes(rank - space)).broadcast_with(
        scalar.broadcast(kernel.sizes(rank - space))
    )
    batch = batch_shape.sizes(rank - space)
    groups = r.product(batch)
    image = signal.cast(dtype).broadcast([*batch, *lengths]).reshape([1, groups, *lengths])
    filters = kernel.cast(dtype).broadcast([*batch, *taps]).reshape([groups, 1, *taps])
    batch_axes = range(rank - space)
    is_full, all_full = is_full.reduce("max", batch_axes), is_full.reduce("min", batch_axes)
    message = "the convolutions of one batch must have one mode"
    image = image.derive("check", all_full.apply("ge", is_full), message=message)
    # In valid mode, a kernel that is longer than the signal changes places with it.
    pads = [
        r.where(is_full, size - 1, (size - length).apply("maximum", 0))
        for length, size in zip(lengths, taps, strict=True)
    ]
    ones = [1] * space
    result = _convolve(
        "forward", (image, _flipped(filters, space)), [(p, p) for p in pads], ones, ones, groups
    )
    return result.reshape([*batch, *result.sizes(2 + space)[2:]])


@rule("Convolve1d", "Convolve2d")
def signal_convolution(r: Recorder, node: Node, *operands: Value) -> Value:
    return convolve_signals(r, node, node.op.ndim, *operands)


class _Pooling:
    def __init__(self, r: Recorder, op: Op, geometry: Sequence[Value]) -> None:
        self._r, self._op = r, op
        self._geometry = [each for vector in geometry for each in vector.elements(op.ndim)]

    def emit(self, instruction: str, *operands: Value, **fields: str) -> Value:
        [result] = self._r.emit(
            instruction,
            [*self._geometry, *operands],
            [operands[0].dtype],
            axes=self._op.ndim,
            keep_partial=not self._op.ignore_border,
            **fields,
        )
        return result

    def averaged(self, sums: Value, image: Value) -> Value:
        """Divides by the number of elements in each window, unless the op sums."""
        op, space = self._op, self._op.ndim
        if op.mode == "sum":
            return sums
        if op.mode == "average_inc_pad" and op.ignore_border:
            return sums / self._r.product(self._geometry[:space]).cast(sums.dtype)
        sizes = [image.size(axis) for axis in range(-space, 0)]
        return sums / self.emit(
            "pool", self._r.constant(1, sums.dtype).broadcast(sizes), kind="sum"
        )


@rule("Pool")
def pool(r: Recorder, node: Node, image: Value, *geometry: Value) -> Value:
    pooling = _Pooling(r, node.op, geometry)
    if node.op.mode == "max":
        return pooling.emit("pool", image, kind="max")
    if node.op.mode != "sum" and not image.dtype.startswith("float"):
        image = image.cast("float64")
    return pooling.averaged(pooling.emit("pool", image, kind="sum"), image)


@rule("AveragePoolGrad")
def average_pool_gradient(
    r: Recorder, node: Node, image: Value, gradient: Value, *geometry: Value
) -> Value:
    pooling = _Pooling(r, node.op, geometry)
    return pooling.emit("unpool", pooling.averaged(gradient.cast(image.dtype), image), image)


@rule("MaxPoolGrad")
def max_pool_gradient(
    r: Recorder, node: Node, image: Value, maxima: Value, gradient: Value, *geometry: Value
) -> Value:
    return _Pooling(r, node.op, geometry).emit("unpool", gradient.cast(image.dtype), image, maxima)


@rule("DownsampleFactorMaxGradGrad")
def max_pool_second_gradient(
    r: Recorder, node: Node, image: Value, maxima: Value, gradient: Value, *geometry: Value
) -> Value:
    return _Pooling(r, node.op, geometry).emit("repool", gradient.cast(image.dtype), image, maxima)
