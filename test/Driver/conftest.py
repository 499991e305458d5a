import pytest
from commands import write_tagger


@pytest.fixture
def tagger(tmp_path, monkeypatch):
    """tagger.mlir and its side file, in an empty working folder."""
    monkeypatch.chdir(tmp_path)
    return write_tagger(tmp_path)
