import numpy as np
import paddle
import pytest
from faulty_twins import check_twins
from helpers import findings, run_script

import layoutfuzz

paddle.seed(0)


@pytest.mark.parametrize("axis", [0, -1])
def test_overlap_add_is_right_forward_and_backward(axis):
    arguments = paddle.randn([3, 4, 1, 4, 3]), 2, axis
    report = layoutfuzz.check(paddle.signal.overlap_add, arguments, grad=True)
    assert report.skipped + report.unstable == 0
    tried = {"permuted", "gapped", "offset", "unit", "broadcast", "overlapping"}
    for name in ("x", "grad.0"):
        assert set(report.traits[name]) - {"empty"} == tried  # which only some variations are


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "int64"])
def test_a_function_that_ignores_strides_is_found_and_reproduced(dtype, tmp_path):
    x = paddle.to_tensor(np.arange(6.0).reshape(2, 3)).astype(dtype)
    found = findings(lambda x: x.T.reshape([2, 3]) if x.strides == [1, 2] else x, (x,))
    assert [(f.operands, f.traits) for f in found] == [(["x"], ["permuted"])]
    assert "AssertionError" in run_script(found[0].reproducer, tmp_path).stderr
    fixed = found[0].reproducer.replace("x.strides == [1, 2]", "False")
    assert run_script(fixed, tmp_path).stdout == "ok\n"


def test_a_layers_parameters_are_operands():
    report = layoutfuzz.check(paddle.nn.LayerNorm(3), (paddle.randn([2, 3]),), grad=True)
    assert report.traits["self.weight"]["gapped"] > 0


def test_a_sparse_tensor_is_named():
    with pytest.raises(TypeError, match="on x: it is a sparse"):
        layoutfuzz.check(lambda x: x, (paddle.eye(2).to_sparse_coo(2),))


KERNELS = """
import os
import paddle
from layoutfuzz import target

def misread(x):
    is_transposed = x.shape[0] > 1 and x.strides[0] * x.shape[0] == x.strides[1]
    return x[::-1] if is_transposed and "FAULTY" in os.environ else x

@target("x: f8e4m3[M, N], bias?: f32[N], flag: bool -> y: f32[M, N]", framework="paddle")
def eight_bits(x, bias, flag):
    assert x.dtype == paddle.float8_e4m3fn and type(flag) is bool
    return misread(x).astype("float32") + (0 if bias is None else bias)

@target("x: bytes(5)[M, N] -> y: bytes(5)[M, N]", framework="paddle")
def opaque(x):
    assert x.dtype == paddle.uint8 and x.shape[2] == 5
    return misread(x)
"""


def test_the_forms_of_a_signature(tmp_path, monkeypatch):
    check_twins(KERNELS, tmp_path, monkeypatch)
