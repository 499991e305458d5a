"""The time and calls of each op."""

import json
from dataclasses import dataclass, field
from typing import Any, TextIO

from ._native import Instance


@dataclass(frozen=True)
class Profile:
    """Totals over the calls so far, with the fields of `croton run --profile-json`."""

    target: str
    calls: int
    seconds: float
    arena_bytes: int
    ops: list[dict[str, Any]] = field(repr=False)
    table: str = field(repr=False)

    def __str__(self) -> str:
        return self.table

    def summary(self, file: TextIO | None = None) -> None:
        """Prints the table."""
        print(self.table, end="", file=file)


def profile_of(instance: Instance) -> Profile | None:
    reports = instance.get_profile()
    return Profile(table=reports[0], **json.loads(reports[1])) if reports else None
