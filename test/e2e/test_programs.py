"""Whole training steps against Theano: the outputs of three steps, and the state after them."""

import json
import subprocess

import frameworks
import numpy as np
import programs
import pytest
import workloads
from cases import theano_only
from emulated import NVCC_CHECK
from tracker_on_host import TheanoWithHostIndexing

import croton
from croton.tool import TOOL, run_tool

pytestmark = theano_only


@pytest.mark.parametrize("name", workloads.BUILDERS)
def test_three_steps_match_theano(build, name):
    results = programs.first_steps(programs.BuiltWith(build), name, "tiny")
    assert results.keys() == programs.reference(name, "tiny").keys()
    programs.assert_matches_theano(results, name, "tiny")


@pytest.mark.parametrize("name", workloads.REFERENCE_PROGRAMS)
def test_cuda_is_clean_under_address_sanitizer(name, tmp_path):
    workload = workloads.load(name, "tiny", workloads.CHECK_SEED)
    inputs, outputs, updates = frameworks.Theano().graph(workload)
    shapes = {k: v.shape for k, v in workload.inputs.items()}
    croton.export(inputs, outputs, tmp_path / "step.mlir", updates=updates, shapes=shapes)
    np.savez(tmp_path / "inputs.npz", **workload.inputs)
    run_tool("compile", tmp_path / "step.mlir", "-o", tmp_path / "cuda")
    subprocess.run([TOOL.with_name("croton-emulate"), tmp_path / "cuda", "--sanitize"], check=True)
    arguments = ["--input=inputs.npz", "--repeat=3", "--save-state=state.npz"]
    subprocess.run([tmp_path / "cuda" / "emulated", *arguments], cwd=tmp_path, check=True)

    state = np.load(tmp_path / "state.npz")
    changes = {k: state[k] - first for k, first in workload.state.items()}
    programs.assert_matches_theano(changes, name, "tiny")


@pytest.mark.skipif(not NVCC_CHECK.exists(), reason="needs the CUDA Toolkit and cuDNN")
@pytest.mark.parametrize("name", workloads.REFERENCE_PROGRAMS)
def test_full_size_builds_for_real_gpus_without_spills(name, tmp_path):
    graph = programs.write_without_state(name, "full", tmp_path)
    run_tool("compile", graph, "-o", tmp_path / "cuda")
    subprocess.run([NVCC_CHECK, tmp_path / "cuda"], check=True)
    if name == "bilstm":
        # Any one scan that launched in each step would exceed this.
        _, steps, *_ = workloads.SIZES[workloads.BUILDERS[name]]["full"]
        assert json.loads((tmp_path / "cuda" / "model.json").read_text())["launches"] < steps


@pytest.mark.parametrize("optimize", [False, True])
def test_the_tracker_matches_theano_with_its_indexing_on_the_host(emulated_function, optimize):
    class OnHost(TheanoWithHostIndexing):
        def make_function(self, inputs, outputs, updates):
            return emulated_function(inputs, outputs, updates=updates, optimize=optimize)

    results = programs.first_steps(OnHost(required=True), "tracker", "tiny")
    programs.assert_matches_theano(results, "tracker", "tiny")
