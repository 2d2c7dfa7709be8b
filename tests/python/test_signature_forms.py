"""The signature language in Python. Each function raises outside its contract, and has one fault
inside it while FAULTY is set."""

import json
import sys

import numpy as np
import pytest
import torch
from faulty_twins import check_twins
from helpers import findings, run_script

import layoutfuzz

NUMPY = """
import os
import numpy as np
from layoutfuzz import target

def misread(x):
    return x.ravel("K").reshape(x.shape) if "FAULTY" in os.environ else x.copy()

@target("x: f32[M, N], bias?: f32[N], flag: bool, k: {1, 3}, s: {0.5, 2} -> y: f32[M, N]")
def scalars(x, bias, flag, k, s):
    assert type(flag) is bool and k in (1, 3) and type(k) is int and s in (0.5, 2)
    return (misread(x) if flag else x) if bias is None else x + bias

@target("x: i32[*A, N, *B], dim: axis(x, N) -> y: i32[*A, *B]")
def axis(x, dim):
    return misread(x).max(dim)

@target("a: f32[*#S], b: f32[*#S] -> y: f32[*S]")
def broadcast(a, b):
    return (misread(a) if a.shape != b.shape else a) + b

@target("x: f32[M, N] -> y: f32[M, N] where x is column_major, x is aligned(128)")
def columns(x):
    assert x.flags.f_contiguous and x.ctypes.data % 128 == 0
    return x + ("FAULTY" in os.environ and x.shape[1] == 1 and x.strides[1] > x.nbytes)

@target("x: f32[N] -> y: f32[N], z?: f32[N] where y may be x")
def in_place(x, y, z):
    assert not np.shares_memory(x, y) or (x.ctypes.data, x.strides) == (y.ctypes.data, y.strides)
    if z is not None:
        z[...] = x
    if "FAULTY" in os.environ:
        y[...] = 0
    y[...] = x

@target("x: u16|u32|u64[M, N] -> y: u16|u32|u64[M, N]")
def unsigned(x):
    assert x.dtype.kind == "u"
    return ~misread(x)

@target("x: bytes(18)[M, N] -> y: bytes(18)[M, N]")
def opaque(x):
    assert x.dtype == "V18"
    return misread(x)
"""
TORCH = """
import os
import torch
from layoutfuzz import target

def misread(x):
    is_transposed = x.ndim >= 2 and x.transpose(0, 1).is_contiguous()
    return x.transpose(0, 1).reshape(x.shape) if is_transposed and "FAULTY" in os.environ else x

@target(
    "x: f32[#M, N], w: f32[M, #N], bias?: f32[N], flag: bool -> y: f32[M, N] where w is blas",
    framework="torch",
    grad=True,
)
def backward(x, w, bias, flag):
    assert type(flag) is bool and 1 in w.stride()
    return misread(x) * w if bias is None else x * w + bias

@target("x: bytes(18)[M, N] -> y: bytes(18)[M, N]", framework="torch")
def opaque(x):
    assert x.dtype == torch.uint8 and x.shape[2] == 18 and x.stride(2) == 1
    return misread(x)
"""
NEWER_DTYPES = """
@target("x: u16|u32|u64[M, N] -> y: u16|u32|u64[M, N]", framework="torch")
def unsigned(x):
    assert x.dtype in (torch.uint16, torch.uint32, torch.uint64)
    return misread(x)

@target("x: f8e4m3|f8e5m2[M, N] -> y: f8e4m3|f8e5m2[M, N]", framework="torch")
def eight_bits(x):
    assert x.dtype in (torch.float8_e4m3fn, torch.float8_e5m2)
    return misread(x)
"""
HAS_NEWER_DTYPES = hasattr(torch, "uint64")


def test_each_form_in_numpy(tmp_path, monkeypatch):
    check_twins(NUMPY, tmp_path, monkeypatch)


def test_each_form_in_pytorch(tmp_path, monkeypatch):
    check_twins(TORCH + NEWER_DTYPES * HAS_NEWER_DTYPES, tmp_path, monkeypatch)


def test_a_dtype_that_the_framework_lacks_is_named(lf, monkeypatch):
    monkeypatch.setenv("LAYOUTFUZZ_PYTHON", sys.executable)
    declared = 'layoutfuzz.target("x: f8e5m2[N] -> y: f32[N]", name="f")(lambda x: x)'
    lf.write("kernels.py", f"import layoutfuzz\n{declared}")
    message = f"the operand 'x' is of dtype f8e5m2, which numpy lacks in version {np.__version__}"
    assert message in lf("fuzz", "kernels.py", "--cases", 10, status=2).stderr


def test_an_optional_output_must_be_passed_in():
    with pytest.raises(TypeError, match="'z' is optional, so the function needs a parameter"):
        layoutfuzz.target("x: f32[N] -> y: f32[N], z?: f32[N]")(lambda x: x)


X = np.arange(6, dtype=np.uint32).reshape(2, 3)


def test_an_example_keeps_to_its_clauses_from_the_first_run(tmp_path):
    def padded_columns(x, out):
        assert x.strides[0] == 4 and x.strides[1] % 32 == 0 and x.ctypes.data % 256 == 0
        assert out.strides == x.strides
        out[...] = x + (x.strides[1] == 64)

    where = "stride(x, 0) == 1, stride(x, 1) % 8 == 0, stride(x, 1) >= 2, x is aligned(256), "
    found = findings(padded_columns, (X, X.copy()), where=where + "out is like x", cases=200)
    assert {(f.verdict, *f.traits) for f in found} == {("wrong-value", "gapped")}
    with open(found[0].case) as case:
        assert json.load(case)["tensors"]["x"]["dtype"] == "u32"
    assert "AssertionError: (array(" in run_script(found[0].reproducer, tmp_path).stderr


def test_an_example_may_be_in_place():
    def cleared_first(x, out):
        assert x.flags.f_contiguous
        out[...] = 0
        out += x

    where = "out may be x, x is column_major"
    found = findings(cleared_first, (X, X.copy()), where=where, cases=200)
    assert [(f.verdict, f.operands) for f in found] == [("wrong-value", ["out"])]


def test_an_incoming_gradient_keeps_to_its_clause():
    class Twice(torch.autograd.Function):
        forward = staticmethod(lambda ctx, x: x * 2)
        backward = staticmethod(lambda ctx, g: g.T.view(-1).view(3, 2).T * 2)

    where = "grad.0 is column_major"
    report = layoutfuzz.check(Twice.apply, (torch.ones(2, 3),), grad=True, where=where, cases=100)
    assert report.skipped + report.unstable == 0


def test_operands_that_a_part_does_not_vary_keep_to_their_clauses(tmp_path):
    def total(xs):
        assert all(x.flags.f_contiguous for x in xs) and xs[0].strides == xs[17].strides
        return sum(xs) + (xs[1].strides[2] > 24)

    xs = [X.reshape(2, 3, 1) + n for n in range(18)]
    found = findings(total, (xs,), where="all is column_major, xs.17 is like xs.0", cases=200)
    assert [(f.verdict, f.operands) for f in found] == [("wrong-value", ["xs.1"])]
    fixed = found[0].reproducer.replace("> 24", "is None")
    assert run_script(fixed, tmp_path).stdout == "ok\n"
