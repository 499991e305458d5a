"""Set-up that every Python test shares. The package under test is build/python/croton."""

import os
from pathlib import Path

import croton

# Without this, Theano looks for a BLAS in a way that NumPy no longer supports.
os.environ.setdefault("THEANO_FLAGS", "blas.ldflags=")
os.environ.setdefault("CROTON_CACHE_DIR", str(Path(croton.__file__).parents[2] / "test" / "cache"))
