"""Compiles tensor graphs to CUDA or C++."""

from .errors import CrotonError
from .export import export
from .placement import on_host

__all__ = ["CrotonError", "export", "on_host"]
