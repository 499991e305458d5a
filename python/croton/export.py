"""Writes a Theano or PyTensor graph as a model."""

import os
from collections.abc import Sequence
from typing import Any

from .graph import Graph, Pairs, Shapes


def export(
    inputs: Sequence[Any],
    outputs: Any,
    path: str | os.PathLike[str],
    updates: Pairs | None = None,
    givens: Pairs | None = None,
    shapes: Shapes | None = None,
) -> None:
    """Writes NAME.mlir, and NAME.npz with its large constants and the shared variables' values.

    `inputs`, `outputs`, `updates` and `givens` are those of the framework's `function`.
    `shapes` maps an input, or its name, to a size, a name such as "T", or None for each axis.
    An axis whose size is not given may change from call to call.
    """
    Graph(inputs, outputs, updates, givens).write(path, shapes, with_state=True)
