"""Chooses which axes to compile for one size and which to leave open."""

from collections.abc import Mapping, Sequence

from .graph import Axis

Pattern = dict[str, tuple[Axis, ...]]


def widen(pattern: Pattern, shapes: Mapping[str, Sequence[int]]) -> Pattern:
    """The narrowest pattern that allows both `pattern` and `shapes`.

    An axis stays a number until it changes. Axes share a name for as long as they have been
    equal. So a pattern can widen only a few times for each axis.
    """
    taken = {axis for axes in pattern.values() for axis in axes if isinstance(axis, str)}
    names: dict[tuple[Axis, int], str] = {}

    def widen_axis(axis: Axis, size: int) -> Axis:
        if axis is None or axis == size:
            return axis
        if (axis, size) not in names:
            keeps_name = isinstance(axis, str) and axis not in names.values()
            names[axis, size] = str(axis) if keeps_name else _take_name(taken)
        return names[axis, size]

    # What does not match `shapes` at all stays, for the exporter to refuse.
    widened = dict(pattern)
    for name, shape in shapes.items():
        axes = pattern.get(name, shape)
        if len(axes) == len(shape):
            widened[name] = tuple(map(widen_axis, axes, shape))
    return widened


def _take_name(taken: set[str]) -> str:
    name = next(f"n{k}" for k in range(len(taken) + 1) if f"n{k}" not in taken)
    taken.add(name)
    return name
