"""`croton.load`."""

import os
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from commands import INPUTS, SCALE, TABLE, TOTAL, expected_sums, run, tagger_inputs, write_tagger
from emulated import count_work
from numpy.testing import assert_array_equal

import croton
from croton.tool import TOOL, run_tool


@pytest.fixture(scope="module", params=["graph", "folder", "emulated cuda"])
def path(request, tmp_path_factory):
    graph = write_tagger(tmp_path_factory.mktemp("tagger"))
    folder = graph.with_name("out")
    if request.param == "graph":
        return graph
    if request.param == "folder":
        run_tool("compile", graph, "-o", folder, "--target=cpu")
        return folder
    run_tool("compile", graph, "-o", folder, "--target=cuda")
    run(TOOL.with_name("croton-emulate"), folder)
    return folder / "libemulated.so"


def test_calls_at_several_sizes(path):
    model = croton.load(path, profile=True)
    assert model.inputs == {"x": "f32[T, 3]", "at": "i64[T]"}
    assert list(model.outputs) == ["sums", "picked"]
    total, calls = TOTAL, []
    for steps in (2, 0, 40, 2):
        inputs = tagger_inputs(steps)
        expected = expected_sums(inputs["x"], total)
        calls.append((model(inputs["x"], at=inputs["at"]), [expected, TABLE[inputs["at"]]]))
        total = expected[-1] if steps else total
    for outputs, expected in calls:
        for actual, wanted in zip(outputs, expected, strict=True):
            assert_array_equal(actual, wanted)
    assert_array_equal(model.state["total"], total)
    assert model.profile.calls == 4
    assert "Profile of 4 calls" in str(model.profile)


def test_awkward_inputs(path):
    model = croton.load(path)
    x, at = tagger_inputs(4).values()
    records = np.zeros(x.shape, "u1,f4")
    records["f1"] = x
    for awkward in [
        np.asfortranarray(x),
        x[::-1, ::-1],
        np.broadcast_to(x[1], x.shape),
        np.frombuffer(b"\0" + x.tobytes(), "float32", offset=1).reshape(x.shape),
        records["f1"],
        x.astype(">f4"),
        x.astype("float64"),
        x.astype("float16"),
        x.astype(int).tolist(),
    ]:
        model.state["total"] = [0, 0, 0]
        assert_array_equal(model(awkward, np.int32(at))[0], expected_sums(awkward, 0))


def test_a_failed_call_changes_nothing(path):
    model = croton.load(path)
    x = np.ones((2, 3), "float32")
    for inputs, message in [
        ((x, [0, 4]), "^tagger.py:9: error: index 4 is out of range"),
        ((x, [0, 0.5]), r"^tagger.py:4: error: input `at` is i64\[T\], which cannot hold .* 0.5"),
        ((x.T, [0, 1]), r"^tagger.py:3: error: input `x` is f32\[3, 2\]"),
        ((x, ["a", "b"]), "no array of real numbers"),
    ]:
        with pytest.raises(croton.CrotonError, match=message):
            model(*inputs)
    for call, message in [
        (lambda: model(x), "missing: `at`"),
        (lambda: model(x, 1, 2), "3 inputs were given"),
        (lambda: model(x, x=x), "given twice"),
        (lambda: model(x, y=x), "no input `y`"),
    ]:
        with pytest.raises(TypeError, match=message):
            call()
    with pytest.raises(croton.CrotonError, match=r"state `scale` is f32\[2\]"):
        model.state["scale"] = [1, 2]
    assert_array_equal(model.state["total"], TOTAL)
    assert_array_equal(model.state["scale"], SCALE)
    assert_array_equal(model(x, [0, 1])[0], expected_sums(x))


@pytest.mark.parametrize("path", ["emulated cuda"], indirect=True)
def test_a_call_allocates_only_for_a_larger_size(path):
    model = croton.load(path)
    allocations = [
        count_work(path, lambda steps=steps: model(**tagger_inputs(steps)))["allocations"]
        for steps in (200, 200, 7, 0, 150, 300)
    ]
    assert [count > 0 for count in allocations] == [True, False, False, False, False, True]
    assert count_work(path, lambda: croton.load(path)(**tagger_inputs(9)))["liveBytes"] == 0


def test_options(tagger):
    assert croton.load(tagger, "cpu", shapes={"x": (5, 3)}).inputs["at"] == "i64[5]"
    with pytest.raises(croton.CrotonError, match="at most 4"):
        croton.load(tagger, "cpu", dims={"T": (1, 4)})(**tagger_inputs(5))
    with pytest.raises(croton.CrotonError, match="cannot read"):
        croton.load("-absent.mlir", "cpu")


def test_an_output_whose_size_only_the_run_can_tell():
    model = croton.load(INPUTS / "counter.mlir", "cpu")
    results = [model(n)[1] for n in (4, 30, 0)]
    assert [late.tolist() for late in results] == [list(range(size)) for size in (6, 435, 0)]


def test_sizes_whose_memory_would_overflow(tmp_path):
    tensor = "!graph.tensor"
    (tmp_path / "square.mlir").write_text(f"""
        func.func @f(%n: {tensor}<i64[]> {{graph.size = "N"}}, %x: {tensor}<f32[]>)
            -> {tensor}<f32[]> {{
          %all = graph.scan N * N stacks(f32[N * N]) {{ graph.yield %x : f32[] }}
          %sum = graph.reduce sum %all axes [0] : f32[N * N] -> f32[]
          return %sum : {tensor}<f32[]>
        }}""")
    model = croton.load(tmp_path / "square.mlir", "cpu", optimize=False)
    for n in (2**31, 2**32 + 1, 2**61):
        with pytest.raises(croton.CrotonError, match=f"more memory than .*\\s+N = {n}"):
            model(n, 1)
    assert model(3, 2) == [18]


def test_a_rebuilt_library_is_loaded_anew(tagger):
    for steps in (2, 3):
        library, weights = run_tool("build", tagger, "--target=cpu", f"--dim=T={steps}").split()
        shutil.copy(library, "libtagger.so")
        shutil.copy(weights, "model.weights")
        assert croton.load("libtagger.so").inputs["at"] == f"i64[{steps}]"


def test_threads_share_a_model_but_instances_share_nothing(tagger):
    shared, other = croton.load(tagger, "cpu"), croton.load(tagger, "cpu")
    x, at = np.zeros((20000, 3), "float32"), np.zeros(20000, "int64")
    x[-1] = 1
    with ThreadPoolExecutor(4) as pool:
        firsts = sorted(pool.map(lambda _: shared(x, at)[0][0, 0], range(100)))
    assert firsts == list(range(1, 101))
    assert_array_equal(other.state["total"], TOTAL)


def test_other_threads_run_during_a_long_call(tagger):
    model = croton.load(tagger, "cpu")
    x, at = np.zeros((100000, 3), "float32"), np.zeros(100000, "int64")
    model(x[:1], at[:1])
    go, ran = threading.Event(), []
    thread = threading.Thread(target=lambda: ran.append(go.wait()))
    interval = sys.getswitchinterval()
    # The thread now runs only if this one gives way by itself.
    sys.setswitchinterval(1000)
    try:
        thread.start()
        go.set()
        for _ in range(2000):
            if not ran:
                model(x, at)
        assert ran
    finally:
        sys.setswitchinterval(interval)
        thread.join()


def test_calls_leak_nothing(tagger):
    model = croton.load(tagger, "cpu")
    x, at = tagger_inputs(2).values()

    def call_often():
        for _ in range(5000):
            model(x, at)
            model(x.tolist(), at)
            model.state["total"] = model.state["scale"]
        with open("/proc/self/statm") as file:
            resident = int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        return resident, sys.getrefcount(x), sys.getrefcount(x.dtype)

    before, after = call_often(), call_often()
    assert after[0] - before[0] < 300_000
    assert after[1:] == before[1:]
