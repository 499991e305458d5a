"""The gradient of `out[-1]`, where `out` is a recurrent output of a scan.

With no steps, `out` is empty and `out[-1]` is the first value. The frameworks send its gradient
through row -1 of `out`, which does not exist then. Row -1 of the scan's whole record, of which
`out` is a slice, is the same row otherwise, and always exists.
"""

from typing import Any

from ..framework import Node, Variable, constant_number, index_tuple, is_a, is_made_by


def _is_elemwise(variable: Variable, name: str) -> bool:
    return is_made_by(variable, "Elemwise") and is_a(variable.owner.op.scalar_op, name)


def _without_shape_hints(variable: Variable) -> Variable:
    while is_made_by(variable, "SpecifyShape") or is_made_by(variable, "Rebroadcast"):
        variable = variable.owner.inputs[0]
    return variable


def _incremented_zeros(node: Node) -> Variable | None:
    """x, where the node is an increment of `zeros_like(x)`."""
    if not is_a(node.op, "IncSubtensor") or node.op.set_instead_of_inc:
        return None
    base = node.inputs[0]
    if _is_elemwise(base, "Second") and constant_number(base.owner.inputs[1]) == 0:
        return _without_shape_hints(base.owner.inputs[0])
    return None


def _first_row(indices: tuple[Any, ...]) -> int | None:
    """k, where the indices are `[k:]`."""
    if len(indices) != 1 or not isinstance(index := indices[0], slice):
        return None
    if index.start is None or index.stop is not None or index.step is not None:
        return None
    first: int | None = constant_number(index.start)
    return first


def _terms(total: Variable) -> list[Variable]:
    terms, pending = [], [total]
    while pending:
        term = _without_shape_hints(pending.pop())
        if _is_elemwise(term, "Add"):
            pending += reversed(term.owner.inputs)
        else:
            terms.append(term)
    return terms


def split_last_row_gradient(node: Node) -> tuple[list[Node], list[Variable]]:
    """For the gradient of `out = record[k:]`: its increments of `out[-1]`, and its other terms."""
    record = _incremented_zeros(node)
    first = _first_row(index_tuple(node.op, node.inputs[2:]))
    if record is None or first is None or not is_made_by(record, "Scan"):
        return [], []

    def increments_last_row(term: Variable) -> bool:
        out = _incremented_zeros(term.owner) if term.owner else None
        if out is None or not is_made_by(out, "Subtensor"):
            return False
        row, *_ = index_tuple(term.owner.op, term.owner.inputs[2:]) or [slice(None)]
        return (
            _without_shape_hints(out.owner.inputs[0]) is record
            and _first_row(index_tuple(out.owner.op, out.owner.inputs[1:])) == first
            and not isinstance(row, slice)
            and constant_number(row) == -1
        )

    terms = _terms(node.inputs[1])
    last_rows = [term.owner for term in terms if increments_last_row(term)]
    return last_rows, [term for term in terms if not increments_last_row(term)]
