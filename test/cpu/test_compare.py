"""bench/compare.py reports figures, failures and time limits."""

import json
import subprocess
import sys
from pathlib import Path

import compare
import numpy as np
import time_peer

import croton


def run_compare(*arguments):
    build = Path(croton.__file__).parents[2]
    common = ["--workloads=inverse", "--size=tiny", "--seconds=0.01", "--blas=", f"--build={build}"]
    command = [sys.executable, compare.__file__, *common, *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_checks_each_framework_against_the_first_that_finishes(tmp_path):
    figures = tmp_path / "figures.json"
    result = run_compare(f"--json={figures}", "--frameworks", "unknown", "croton", "croton:")
    assert result.returncode == 0, result.stderr
    assert "| `inverse` | unknown | failed with status 1 |" in result.stdout
    rows = json.loads(figures.read_text())["inverse"]
    assert "error" not in rows["croton"]
    assert rows["croton:"]["error"] == 0
    assert min(rows["croton"][k] for k in ("step_ms", "peak_mb", "cached_first_result_s")) > 0


def test_fails_when_croton_runs_out_of_time():
    result = run_compare("--timeout=0.01", "--frameworks=croton")
    assert result.returncode == 1
    assert "did not finish in 0.01 s" in result.stdout


def test_worst_error_sees_any_array():
    reference = {"a": np.float32([3, 4]), "b": np.float32([1])}
    assert time_peer.worst_error({**reference, "a": np.float32([3, 9])}, reference) == 1
    assert np.isnan(time_peer.worst_error({**reference, "b": np.float32([np.nan])}, reference))
