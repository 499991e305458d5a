"""The README's example runs as it is written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from croton.tool import TOOL

pytest.importorskip("pytensor")

README = (Path(__file__).parents[2] / "README.md").read_text()


def test_the_example_and_its_commands_run(tmp_path):
    (tmp_path / "build").symlink_to(TOOL.parents[1])
    (tmp_path / "example.py").write_text(re.search(r"```python\n(.*?)```", README, re.S)[1])
    commands = re.search(r"```sh\n(build/bin/croton.*?)```", README, re.S)[1]
    environment = {**os.environ, "PYTHONPATH": "build/python"}
    script = f"{sys.executable} example.py\n{commands}"
    done = subprocess.run(
        ["bash", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert re.search(r"scan +example\.py:9", done.stdout), done.stdout
    assert (tmp_path / "rnn" / "model.cu").exists()
