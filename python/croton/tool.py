"""Runs the `croton` program that was built with this package."""

import os
import subprocess
from pathlib import Path

from .errors import CrotonError

TOOL = Path(__file__).parents[2] / "bin" / "croton"


def run_tool(*arguments: str | os.PathLike[str]) -> str:
    """Returns the program's output, or raises its errors."""
    result = subprocess.run(
        [TOOL, *arguments], capture_output=True, encoding="utf-8", errors="replace", check=False
    )
    if result.returncode != 0:
        raise CrotonError(result.stderr.strip() or f"{TOOL} ended with status {result.returncode}")
    return result.stdout
