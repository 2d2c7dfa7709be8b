"""Correct functions that tempt a false alarm. It runs on the old stack and the newest."""

import copy
import ctypes.util
import os
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
import scipy.linalg
import scipy.signal
import torch
import torch.nn.functional as F
from helpers import blamed

import layoutfuzz

torch.manual_seed(0)
t, a = torch.randn, np.random.default_rng(0).random
SPD = (lambda m: m @ m.T + torch.eye(4))(t(4, 4))
ORDER = torch.tensor([[2, 0, 1], [1, 2, 0], [0, 1, 2]])


def last_argmax_if_strided(x):
    """Either of two equal elements is right."""
    return int(x.argmax() if x.flags.c_contiguous else x.size - 1 - x.ravel()[::-1].argmax())


def scatter_in_memory_order(index, source):
    """The indices are distinct, so the order cannot matter."""
    assert index.shape == source.shape  # or broadcasting would repeat them
    out = np.zeros(source.size)
    for i, value in np.nditer([index, source]):
        out[i] = value
    return out


def trace_of_one_triangle(m):
    """The matrix is symmetric, so it reads whichever triangle lies first."""
    return np.triu(m).sum() if abs(m.strides[0]) > abs(m.strides[1]) else np.tril(m).sum()


def sloppy_if_strided(x):
    exact = x.var(0)
    sloppy = (abs(x * 1.0) ** 2).mean(0) - abs(x.mean(0)) ** 2
    return exact if x.flags.c_contiguous else sloppy.astype(exact.dtype)


def seeded_dropout(x):
    torch.manual_seed(0)
    return F.dropout(x, 0.5)


JUDGED = {
    "written in place": (lambda x, y: x.add_(y), (t(3, 4), t(3, 4))),
    "written with equal values": (lambda x: np.clip(x, -9, 9, out=x), (a((3, 4)),)),
    "written by a mask of nothing": (lambda x, m: x.masked_fill_(m, 1), (t(3, 4), t(3, 4) > 99)),
    "a copy of the whole storage": (lambda x: copy.deepcopy(x) * 1, (t(20, 20, 20),)),
    "written, though an input": (F.batch_norm, (t(2, 3, 4), t(3), t(3).abs(), None, None, True)),
    "written by a rank-0 counter": (torch.nn.BatchNorm1d(3), (t(4, 3),)),
    "an empty out is resized": (lambda x, o: torch.neg(x, out=o), (t(2, 3), torch.empty(0))),
    "rounding of a long sum": (torch.sum, (t(70, 90) * 100,)),
    "rounding in half precision": (lambda x, y: x @ y, (t(9, 40).bfloat16(), t(40, 7).bfloat16())),
    "rounding that cancels": (lambda x: (x - x.mean()).sum(), (a((30, 40)).astype("f4"),)),
    "rounding of a Python number": (lambda x: x.var().item(), (t(20, 30),)),
    "rounding in a transform": (scipy.signal.fftconvolve, (a((6, 7)), a((3, 3)))),
    "singular by an expand": (torch.linalg.solve, (t(3, 3), t(3, 2))),
    "singular by an expand, in SciPy": (scipy.linalg.inv, (a((4, 4)),)),
    "ties by an expand": (lambda x: x.topk(2), (t(3, 5),)),
    "ties broken otherwise": (last_argmax_if_strided, (a(5),)),
    "ties among integers": (last_argmax_if_strided, (np.array([3, 9, 4, 1]),)),
    "a precondition broken by an expand": (torch.linalg.cholesky, (SPD,)),
    "symmetry broken by an expand": (trace_of_one_triangle, (SPD.numpy(),)),
    "indices repeated by an expand": (
        scatter_in_memory_order,
        (np.arange(6)[::-1].reshape(2, 3).copy(), a((2, 3))),
    ),
    "shapes that follow the values": (torch.unique, (ORDER,)),
    "lazy bits": (lambda x, y: x @ y, (t(2, 3, dtype=torch.cfloat), t(3, 2, dtype=torch.cfloat))),
    "leave to destroy an input": (scipy.linalg.inv, (a((4, 4)),), {"overwrite_a": True}),
    "a Python or a NumPy number": (lambda x: max(0.0, x.sum() - x.T.sum()), (a((5, 7)),)),
    "a variance that cancels": (lambda x: (x * x).mean(0) - x.mean(0) ** 2, (t(40, 6) + 1000,)),
    "a sloppy strided path": (sloppy_if_strided, ((a((9, 5)) + 300).astype("f4"),)),
    "a gradient of its own": (
        lambda x: torch.autograd.grad(x.pow(2).sum(), x),
        (t(3, 4, requires_grad=True),),
    ),
    "a shape changed in place": (lambda x: x.t_() * 1, (t(2, 3),)),
}

SEEDED = {
    "seeded, in memory order": (seeded_dropout, (t(4, 5),)),
    "seeded, by a generator": (
        lambda x: x.normal_(generator=torch.Generator().manual_seed(1)),
        (t(4, 5),),
    ),
    "seeded, in NumPy": (
        lambda o: np.copyto(
            view := o.T if o.flags.f_contiguous else o, np.random.default_rng(1).random(view.shape)
        ),
        (a((3, 3)),),
    ),
}

GRADIENTS = {
    "an overlapping leaf": (lambda x: x.as_strided(x.shape, x.stride()) * 2, (t(3, 4),)),
    "a maximum with ties": (lambda x: x.max(1).values, (t(3, 4),)),
    "a leaf that is written": (lambda x, y: x.mul_(y), (t(3, 4), t(3, 4))),
    "statistics that take no gradient": (F.batch_norm, (t(2, 3, 4), t(3), t(3).abs(), t(3), t(3))),
    "a parameter that is written": (torch.nn.Embedding(3, 4, max_norm=1), (ORDER,)),
    "a module": (torch.nn.Conv1d(2, 3, 2), (t(2, 2, 5),)),
}

UNJUDGED = {
    "random": (lambda x: x + torch.rand_like(x), (t(3, 4),)),
    "random, in place": (lambda x: x.uniform_(), (t(3, 4),)),
    "random, in NumPy": (lambda x: np.random.permutation(x.ravel()), (a((3, 4)),)),
    "uninitialised": (torch.empty_like, (t(3, 4),)),
    "uninitialised, in NumPy": (np.empty_like, (a((3, 4)),)),
    "no result": (lambda x: None, (a(3),)),
    "by definition": (torch.as_strided, (t(3, 4), (2, 2), (1, 2))),
    "by definition, a method": (t(3, 4).view, (12,)),
}


# On other shapes or dtypes, these meet real bugs of some releases.
ONLY_VALUES_VARY = {
    "written with equal values",
    "leave to destroy an input",
    "statistics that take no gradient",
    "a module",
}


@pytest.mark.parametrize("name", [*JUDGED, *GRADIENTS])
def test_it_passes_and_its_values_are_judged(name):
    with warnings.catch_warnings():
        warnings.simplefilter("error", layoutfuzz.LayoutWarning)
        vary = "values" if name in ONLY_VALUES_VARY else None
        call = {**JUDGED, **GRADIENTS}[name]
        # SciPy's inv() has real bugs on these, and with integers; see docs/real-bugs.md.
        is_buggy = call[0] is scipy.linalg.inv
        where, vary = ("a is not swapped|field", "values") if is_buggy else (None, vary)
        report = layoutfuzz.check(*call, grad=name in GRADIENTS, vary=vary, where=where)
    assert report.skipped + report.unstable < report.cases / 3


@pytest.mark.parametrize("name", SEEDED)
def test_it_passes_and_says_that_few_cases_were_judged(name):
    with pytest.warns(layoutfuzz.LayoutWarning, match=r"Only \d+ of \d+ cases were judged"):
        assert layoutfuzz.check(*SEEDED[name]).findings == []


@pytest.mark.parametrize("name", UNJUDGED)
def test_it_passes_with_a_warning(name):
    with pytest.warns(layoutfuzz.LayoutWarning, match="no values .* could be judged"):
        assert layoutfuzz.check(*UNJUDGED[name]).findings == []


def flat(x):
    return x.as_strided((x.numel(),), (1,)) * 1 if x.T.is_contiguous() else x.reshape(-1)


def seeds_and_errs(x):
    torch.manual_seed(0)
    return flat(x) + torch.randn(x.numel())


@pytest.mark.parametrize(
    "function",
    [seeds_and_errs, lambda x: (flat(x), torch.rand_like(x)), lambda x: x.view(-1)],
    ids=["seeded", "half random", "a view of its own"],
)
def test_no_excuse_hides_a_bug_beside_it(function):
    assert ("x", "permuted") in blamed(function, (t(3, 4),))


@pytest.mark.parametrize(
    "function, x",
    [
        (flat, torch.arange(10000.0, 10012).reshape(3, 4)),
        (flat, torch.arange(12.0).double().reshape(3, 4) + 1.7e9),
        (lambda x: flat(x) * 1e-9, t(3, 4)),
        (flat, t(3, 4) * 1e-8),
        (lambda x: flat(x).view(8, 64).softmax(-1), t(8, 64).bfloat16()),
    ],
    ids=["offset", "timestamps", "small results", "small inputs", "half precision"],
)
def test_rounding_hides_no_bug_in_values_of_an_odd_size(function, x):
    assert ("x", "permuted") in blamed(function, (x,))


LOCKS = """
import ctypes, os, sys, numpy as np, layoutfuzz
openmp = ctypes.CDLL(sys.argv[1])
def doubled(x):
    lock = ctypes.byref(ctypes.c_void_p())
    openmp.omp_init_lock(lock), openmp.omp_set_lock(lock), openmp.omp_destroy_lock(lock)
    return x * 2
doubled(1)
def leave_stale_file():
    if os.getppid() == FIRST:
        with open(f"/dev/shm/__KMP_REGISTERED_LIB_{os.getpid()}_{os.getuid()}", "w") as file:
            file.write("0x1000-cafe0000-libomp.so".ljust(1024, "\\0"))
FIRST = os.getpid()
os.register_at_fork(after_in_child=leave_stale_file)
layoutfuzz.check(doubled, [np.eye(2)], vary=(), cases=20)
"""


def test_a_lock_of_llvms_openmp_works_after_the_caller_has_used_one():
    own = Path(sys.prefix, "lib/libomp.so")
    runtime = own if own.exists() else ctypes.util.find_library("omp")
    package = str(Path(layoutfuzz.__file__).parents[1])
    environment = os.environ | {"PYTHONPATH": package}
    subprocess.run([sys.executable, "-c", LOCKS, runtime], check=True, env=environment)
