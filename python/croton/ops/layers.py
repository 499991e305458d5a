"""Softmax, cross-entropy and batch normalisation, as the simple ops that they are made of."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..framework import Node, broadcastable
from ..recording import Value, promote
from .reductions import axes_of
from .table import rule

if TYPE_CHECKING:
    from ..recorder import Recorder


def _class_axes(node: Node) -> list[int]:
    return axes_of(node) if hasattr(node.op, "axis") else [-1]


def _shifted(x: Value, axes: Sequence[int]) -> Value:
    return x - x.reduce("max", axes, keep_axes=True)


def _softmax(x: Value, axes: Sequence[int]) -> Value:
    powers = _shifted(x, axes).apply("exp")
    return powers / powers.reduce("sum", axes, keep_axes=True)


def _log_softmax(x: Value, axes: Sequence[int]) -> Value:
    shifted = _shifted(x, axes)
    return shifted - shifted.apply("exp").reduce("sum", axes, keep_axes=True).apply("log")


def _with_bias(x: Value, bias: Value) -> Value:
    return x + bias.specify({0: x.size(1)})


@rule("Softmax")
def softmax(_r: Recorder, node: Node, x: Value) -> Value:
    return _softmax(x.cast(node.outputs[0].type.dtype), _class_axes(node))


@rule("LogSoftmax")
def log_softmax(_r: Recorder, node: Node, x: Value) -> Value:
    return _log_softmax(x.cast(node.outputs[0].type.dtype), _class_axes(node))


@rule("SoftmaxWithBias")
def softmax_with_bias(_r: Recorder, _node: Node, x: Value, bias: Value) -> Value:
    return _softmax(_with_bias(x, bias), [1])


@rule("SoftmaxGrad")
def softmax_gradient(_r: Recorder, node: Node, gradient: Value, p: Value) -> Value:
    weighted = gradient * p
    return weighted - weighted.reduce("sum", _class_axes(node), keep_axes=True) * p


def _labelled(r: Recorder, rows: Value, labels: Value) -> tuple[Value, Value]:
    """The indices of each row's label."""
    count = rows.size(0)
    return r.iota(count), labels.specify({0: count})


def _not_negative(labels: Value) -> Value:
    return labels.derive("check", labels.apply("ge", 0), message="a label is negative")


@rule("CrossentropyCategorical1Hot")
def cross_entropy(r: Recorder, _node: Node, p: Value, labels: Value) -> Value:
    return -p[_labelled(r, p, labels)].apply("log")


@rule("CrossentropyCategorical1HotGrad")
def cross_entropy_gradient(
    r: Recorder, _node: Node, gradient: Value, p: Value, labels: Value
) -> Value:
    at = _labelled(r, p, labels)
    return r.zeros(p.sizes(2), p.dtype).updated("add", at, -gradient / p[at])


@rule("CrossentropySoftmaxArgmax1HotWithBias")
def softmax_cross_entropy(
    r: Recorder, _node: Node, x: Value, bias: Value, labels: Value
) -> list[Value]:
    logits = _with_bias(x, bias)
    losses = -_log_softmax(logits, [1])[_labelled(r, x, _not_negative(labels))]
    return [losses, _softmax(logits, [1]), logits.reduce("argmax", [1])]


@rule("CrossentropySoftmax1HotWithBiasDx")
def softmax_cross_entropy_gradient(
    r: Recorder, _node: Node, gradient: Value, p: Value, labels: Value
) -> Value:
    gradient = gradient.broadcast([p.size(0)])
    at = _labelled(r, p, _not_negative(labels))
    return (gradient[:, None] * p).updated("add", at, -gradient)


def _aligned(r: Recorder, node: Node, operands: Sequence[Value]) -> list[Value]:
    return r.align(operands, [broadcastable(each) for each in node.inputs[: len(operands)]])


def _count(r: Recorder, node: Node, x: Value) -> Value:
    """The number of elements that each statistic is taken over."""
    return r.product([x.size(int(axis)) for axis in node.op.axes]).cast(x.dtype)


def _total(node: Node, x: Value) -> Value:
    return x.reduce("sum", node.op.axes, keep_axes=True)


@rule("AbstractBatchNormInference")
def batch_norm_inference(r: Recorder, node: Node, *operands: Value) -> Value:
    x, scale, bias, mean, variance = _aligned(r, node, operands[:5])
    return (x - mean) * (scale / (variance + operands[5]).apply("sqrt")) + bias


@rule("AbstractBatchNormTrain")
def batch_norm_train(r: Recorder, node: Node, *operands: Value) -> list[Value]:
    x, scale, bias = _aligned(r, node, operands[:3])
    epsilon, rate, *running = operands[3:]
    rate, count = rate.cast(promote(rate.dtype, x.dtype)), _count(r, node, x)
    mean = _total(node, x) / count
    centred = x - mean
    variance = _total(node, centred * centred) / count
    inverse = 1 / (variance + epsilon).apply("sqrt")
    statistics = (mean, variance * (count / (count - 1)))
    averages = [
        old * (1 - rate) + new * rate for old, new in zip(running, statistics, strict=False)
    ]
    return [centred * (scale * inverse) + bias, mean, inverse, *averages]


@rule("AbstractBatchNormTrainGrad")
def batch_norm_gradient(r: Recorder, node: Node, *operands: Value) -> list[Value]:
    x, gradient, scale, mean, inverse = _aligned(r, node, operands[:5])
    count = _count(r, node, x)
    normal = (x - mean) * inverse
    scale_gradient, bias_gradient = _total(node, gradient * normal), _total(node, gradient)
    spread = gradient - (normal * scale_gradient + bias_gradient) / count
    return [spread * (scale * inverse), scale_gradient, bias_gradient]
