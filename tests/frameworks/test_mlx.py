import json
import pickle
import subprocess
import sys

import mlx.core as mx
import mlx.nn as nn
import pytest
from faulty_twins import check_twins
from helpers import findings, run_script

import layoutfuzz
from layoutfuzz._core import PACKAGE, program
from layoutfuzz.adapters.mlx import ADAPTER

pytestmark = pytest.mark.filterwarnings("error::layoutfuzz.LayoutWarning")
mx.random.seed(0)


def normal(*shape):
    return mx.random.normal(shape)


def test_the_sum_of_an_overlapping_view_is_found_and_reproduced(tmp_path):
    found = findings(lambda x: mx.sum(x, axis=-1), (normal(3, 3, 4),))
    wrong = next(finding for finding in found if finding.verdict == "wrong-value")
    assert all("overlapping" in finding.traits for finding in found)
    assert "AssertionError" in run_script(wrong.reproducer, tmp_path).stderr
    fixed = wrong.reproducer.replace("mx.sum(x,", "mx.sum(mx.contiguous(x),")
    assert run_script(fixed, tmp_path).stdout == "ok\n"


X, SQUARE = normal(3, 4, 2), normal(4, 4)
CORRECT = {
    "exp": (mx.exp, X),
    "add": (mx.add, X, normal(4, 2)),
    "where": (mx.where, X > 0, X, normal(3, 4, 2)),
    "matmul": (mx.matmul, SQUARE.astype(mx.bfloat16), normal(4, 3).astype(mx.bfloat16)),
    "cumsum": (mx.cumsum, X, 1),
    "sort": (mx.sort, X, 1),
    "take": (mx.take, X, mx.array([[3, 0], [1, 1]]), 1),
    "rfft": (mx.fft.rfft, SQUARE),
    "conv1d": (mx.conv1d, normal(2, 5, 3), normal(2, 2, 3)),
    "view": (mx.view, X, mx.uint8),
    "transpose": (mx.transpose, X),
    "split": (mx.split, X, 2, 1),
    "grad": (mx.grad(lambda x: mx.tanh(x).sum()), X),
    "seeded": (lambda x: mx.random.seed(1) or x + mx.random.normal(x.shape), X),
}


@pytest.mark.parametrize("name", CORRECT)
def test_a_correct_call_has_no_finding(name):
    function, *arguments = CORRECT[name]
    report = layoutfuzz.check(function, arguments, cases=300)
    assert report.skipped + report.unstable <= report.cases // 10


def strides_of(x):
    return [stride // x.itemsize for stride in memoryview(x).strides]


HAS_TRAIT = {  # of an array of shape (3, 1, 4)
    "permuted": lambda x: strides_of(x)[::2] == [1, 3],
    "gapped": lambda x: strides_of(x)[0] > 4 and strides_of(x)[2] == 1,
    "offset": lambda x: ADAPTER.layout_of(x)[0] % 16,
    "unit": lambda x: strides_of(x)[::2] == [4, 1] and strides_of(x)[1] != 4,
    "broadcast": lambda x: 0 in strides_of(x)[::2],
    "overlapping": lambda x: 0 < strides_of(x)[0] < 4 and strides_of(x)[2] == 1,
    "reversed": lambda x: min(strides_of(x)[::2]) < 0,
}


@pytest.mark.parametrize("trait", HAS_TRAIT)
def test_each_trait_reaches_the_function(trait):
    found = findings(lambda x: x + bool(HAS_TRAIT[trait](x)), (normal(3, 1, 4),), cases=200)
    assert [trait] in [witness["traits"] for f in found for witness in f["witnesses"]]


@pytest.mark.parametrize("dtype", ADAPTER.dtypes, ids=str)
def test_a_fault_is_found_and_reproduced_in_each_dtype(dtype, tmp_path):
    x = (mx.arange(6).reshape(2, 3) % 4).astype(dtype)
    found = findings(lambda x: x[::-1] if memoryview(x).strides[1] < 0 else x, (x,), cases=100)
    assert [(f.verdict, f.traits) for f in found] == [("wrong-value", ["reversed"])]
    assert "AssertionError" in run_script(found[0].reproducer, tmp_path).stderr
    assert run_script(found[0].reproducer.replace("x[::-1]", "x"), tmp_path).stdout == "ok\n"
    assert pickle.loads(pickle.dumps(dtype)) == dtype


def test_a_read_of_a_gap_shows():
    def reads_the_next_element(x):
        if memoryview(x).strides[0] <= 4:
            return x
        return x + 0 * mx.as_strided(x[:1], (1,), (1,), 1)

    assert ["gapped"] in [f.traits for f in findings(reads_the_next_element, (normal(4),))]


def test_an_error_at_evaluation_is_a_refusal(tmp_path):
    def invert(x):
        return {"inverse": mx.linalg.inv(x * (memoryview(x).strides[1] >= 0))}

    found = findings(invert, (SQUARE,), where="x is not broadcast, x is not overlapping", cases=100)
    assert [(f.verdict, f.traits) for f in found] == [("refused", ["reversed"])]
    assert "LU factorization failed" in run_script(found[0].reproducer, tmp_path).stderr


def test_arrays_and_streams_from_before_the_fork_can_be_used():
    weight, stream = normal(4, 2), mx.new_stream(mx.cpu)
    mx.eval(mx.exp(X, stream=stream))
    report = layoutfuzz.check(lambda x: mx.matmul(x, weight, stream=stream), (SQUARE,), cases=100)
    assert report.skipped + report.unstable == 0


def test_random_results_are_not_judged():
    with pytest.warns(layoutfuzz.LayoutWarning, match="random"):
        layoutfuzz.check(lambda x: x + mx.random.normal(x.shape), (X,), cases=50)


def assign(x):
    x[0] = 1 + (memoryview(x).strides[0] < 0)


def increment(x):
    x += 1 + (memoryview(x).strides[0] < 0)


def write_to_the_buffer(x):
    memoryview(x)[0, 0] = 1 + (memoryview(x).strides[0] < 0)


@pytest.mark.parametrize("update", [assign, increment, write_to_the_buffer])
def test_an_update_in_place_is_compared(update):
    found = findings(update, (SQUARE,), cases=200)
    assert [(f.verdict, f.traits) for f in found] == [("wrong-value", ["reversed"])]


def test_an_update_of_an_input_is_found_and_reproduced(tmp_path):
    def double(x):
        if memoryview(x).strides[0] < 0:
            x *= 2
            return x
        return x * 2

    found = findings(double, (normal(4),), cases=100)
    assert [f.verdict for f in found] == ["input-modified"]
    assert "AssertionError" in run_script(found[0].reproducer, tmp_path).stderr
    assert run_script(found[0].reproducer.replace("x *= 2", "x = x * 2"), tmp_path).stdout == "ok\n"


def test_a_modules_parameters_are_operands(tmp_path):
    def forward(model, x):
        return model(x) + (memoryview(model.layers[0].bias).strides[0] < 0)

    model = nn.Sequential(nn.Linear(4, 3), nn.Tanh())
    weight = model.layers[0].weight
    found = findings(forward, (model, SQUARE), cases=200)
    assert [f.operands for f in found] == [["model.layers.0.bias"]]
    assert model.layers[0].weight is weight
    assert "AssertionError" in run_script(found[0].reproducer, tmp_path).stderr


def test_grad_is_refused():
    with pytest.raises(ValueError, match="grad=True needs"):
        layoutfuzz.check(mx.exp, (X,), grad=True)


KERNELS = """
import ctypes
import os
import mlx.core as mx
from layoutfuzz import target

def misread(x):
    return x[::-1] if memoryview(x).strides[0] < 0 and "FAULTY" in os.environ else x

@target("x: bf16[M, N], bias?: f32[N], flag: bool -> y: f32[M, N]", framework="mlx")
def optional(x, bias, flag):
    assert x.dtype == mx.bfloat16 and type(flag) is bool
    return misread(x).astype(mx.float32) + (0 if bias is None else bias)

@target("x: bytes(5)[M, N] -> y: bytes(5)[M, N]", framework="mlx")
def opaque(x):
    assert x.dtype == mx.uint8 and x.shape[2] == 5
    return misread(x)

@target("x: u64[M, N] -> y: u64[M, N]", framework="mlx")
def given_output(x, y):
    y[:] = misread(x)

@target("x: f32[N], w: f32[N] -> y: f32[N] where w is aligned(64)", framework="mlx")
def aligned(x, w):
    assert ctypes.addressof(ctypes.c_char.from_buffer(w[:1])) % 64 == 0
    return misread(x) + w

@target("x: f32[N] -> y: f32[N] where y may alias x, x may be misaligned", framework="mlx")
def aliased(x, y):
    y[:] = misread(x) * 2
"""


def test_the_forms_of_a_signature(tmp_path, monkeypatch):
    check_twins(KERNELS, tmp_path, monkeypatch)


TARGETS = """
import sys
sys.modules["numpy"] = None
import mlx.core as mx
from layoutfuzz import example, target

example(mx.exp, (mx.random.normal((3, 4)),))

@target("x: f32[M, N] -> y: f32[N] where x may be empty", framework="mlx")
def column_maxima(x):
    return mx.contiguous(x).max(axis=0)
"""


def test_the_command_finds_an_empty_array_without_numpy(tmp_path):
    (tmp_path / "targets.py").write_text(TARGETS)
    command = [program(), "fuzz", "targets.py", "--cases", "300", "--json"]
    environment = {"LAYOUTFUZZ_PYTHON": sys.executable, "PYTHONPATH": str(PACKAGE.parent)}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    report = json.loads(done.stdout)
    assert len(report["targets"]) == 2
    assert [(f["verdict"], f["traits"]) for f in report["findings"]] == [("refused", ["empty"])]
