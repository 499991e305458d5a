"""Which models need oneDNN, and when they call it."""

import numpy as np
import pytest
from commands import INPUTS, croton, run


@pytest.mark.parametrize("batch", [1, 8])
def test_a_layer_with_enough_work_calls_onednn(tagger, batch):
    random = np.random.default_rng(0)
    x, w = (np.float32(random.integers(-4, 5, size)) for size in [(batch, 32, 20), (32, 32, 3)])
    np.savez("in.npz", x=x, w=w)
    files = "--input=in.npz", "--output=out.npz"
    log = croton("run", INPUTS / "layer.mlir", "--target=cpu", *files, DNNL_VERBOSE=1).stdout
    assert ("exec,cpu,convolution" in log) == (batch == 8)
    expected = sum(w[..., tap] @ x[..., tap : tap + 18] for tap in range(3))
    np.testing.assert_array_equal(np.load("out.npz")["y"], expected)


def test_only_a_model_with_a_convolution_loads_onednn(tagger):
    for model, loads in [(tagger, False), (INPUTS / "layer.mlir", True)]:
        log = croton("run", model, "--target=cpu", "--random-inputs", LD_DEBUG="files").stderr
        assert ("file=libdnnl" in log) == loads


def test_only_a_folder_with_a_convolution_needs_onednn(tagger, tmp_path):
    no_libraries = f"-DCMAKE_FIND_ROOT_PATH={tmp_path}", "-DCMAKE_FIND_ROOT_PATH_MODE_LIBRARY=ONLY"
    croton("compile", tagger, "--target=cpu", "-o", "tagger")
    run("cmake", "-S", "tagger", "-B", "tagger/build", *no_libraries)
    croton("compile", INPUTS / "layer.mlir", "--target=cpu", "-o", "layer")
    failed = run("cmake", "-S", "layer", "-B", "layer/build", *no_libraries, status=1)
    assert "libdnnl-dev" in failed.stderr
