"""`on_host`: an identity in the framework's graph that places the op before it."""

import functools
from collections.abc import Iterable, Iterator
from typing import Any

from .framework import (
    Node,
    Op,
    Variable,
    gradient_method,
    identity_op_class,
    is_a,
    package_of,
)

ADVANCED_INDEXING = (
    "AdvancedSubtensor",
    "AdvancedSubtensor1",
    "AdvancedIncSubtensor",
    "AdvancedIncSubtensor1",
)


class HostMarker:
    """Marks the op that made its operand or, as a gradient, the indexing that uses its result."""

    __props__ = ("package", "required", "is_gradient")

    def __init__(self, package: str, required: bool, is_gradient: bool) -> None:
        self.package, self.required, self.is_gradient = package, required, is_gradient

    def __reduce__(self) -> tuple[Any, ...]:
        return _marker, (self.package, self.required, self.is_gradient)


@functools.cache
def _marker_class(package: str) -> type:
    def gradient(self: HostMarker, _inputs: Any, _outputs: Any, gradients: Any) -> list[Variable]:
        return [_marker(package, self.required, not self.is_gradient)(gradients[0])]

    identity = identity_op_class(package)
    members = {
        "__module__": __name__,
        "__props__": HostMarker.__props__,
        gradient_method(identity): gradient,
    }
    marker: type = type(identity)("OnHost", (HostMarker, identity), members)
    return marker


def _marker(package: str, required: bool, is_gradient: bool) -> Op:
    return _marker_class(package)(package, required, is_gradient)


def on_host(x: Variable, required: bool = False) -> Variable:
    """Returns `x`, with the op that made it placed on the host between transfers.

    The optimiser moves the op back unless it is `required`. The gradient of advanced indexing
    is placed with it. Theano and PyTensor themselves run the result as `x`.
    """
    return _marker(package_of(x), bool(required), False)(x)


def find_host_nodes(nodes: Iterable[Node]) -> Iterator[tuple[Node, bool]]:
    """The nodes that are marked to run on the host, and whether that is required."""
    for node in nodes:
        if isinstance(node.op, HostMarker):
            if not node.op.is_gradient and node.inputs[0].owner is not None:
                yield node.inputs[0].owner, node.op.required
            continue
        for variable in node.inputs:
            marker = variable.owner and variable.owner.op
            if (
                isinstance(marker, HostMarker)
                and marker.is_gradient
                and any(is_a(node.op, name) for name in ADVANCED_INDEXING)
            ):
                yield node, marker.required
