"""overwrite_X=True gives leave to destroy X, and nothing else."""

import numpy as np
import pytest
import scipy.fft
import scipy.linalg
import scipy.signal
from helpers import findings
from scipy.linalg import blas, lapack

from layoutfuzz._targets.example import Example

RANDOM = np.random.default_rng(0).random
A, B, V = RANDOM((3, 3)) + 3 * np.eye(3), RANDOM((3, 2)), RANDOM(3)
Q, R = np.linalg.qr(A)

CALLS = [
    (lambda a, overwrite_log=False: 0, (A,), {"overwrite_log": True}, []),
    (lambda *args, **kwargs: 0, (A,), {"overwrite_log": True}, []),
    (lambda a, b, overwrite_b=False: 0, (A, B, True), {}, ["b"]),
    (lambda a, b, overwrite_a=True, overwrite_b=True: 0, (A, B), {"overwrite_a": False}, ["b"]),
    (lambda a, b=None, overwrite_b=True: 0, (A,), {}, []),
    (lambda a, b, overwrite_input=False: 0, (), {"b": B, "a": A, "overwrite_input": 1}, ["a"]),
    (lambda a, data, overwrite_data: 0, (A, B, np.True_), {}, ["data"]),
    (lambda a, overwrite_input, overwrite_log: 0, (A, True, False), {}, []),
    (lambda a, xs, overwrite_xs: 0, (A, [B, V], True), {}, ["xs.0", "xs.1"]),
    (lambda m, v, **options: 0, (A, B), {"overwrite_b": True}, ["v"]),
    (np.median, (A,), {"overwrite_input": True}, ["a"]),
    (scipy.signal.detrend, (A,), {"overwrite_data": True}, ["data"]),
    (scipy.fft.fft, (A,), {"overwrite_x": True}, ["x"]),
    (scipy.linalg.ldl, (A,), {"overwrite_a": True}, ["A"]),
    (scipy.linalg.solve_banded, ((1, 1), A, B), {"overwrite_ab": True}, ["ab"]),
    (scipy.linalg.cho_solve, ((A, False), B), {"overwrite_b": True}, ["b"]),
    (scipy.linalg.qr_update, (Q, R, V, V * 2), {"overwrite_qruv": True}, [0, 1, 2, 3]),
    (lapack.dgesv, (A, B), {"overwrite_b": True}, [1]),
    (lapack.dgesv, (A, B, 1, 0), {}, [0]),
    (blas.dgemm, (1.0, A, B), {"beta": 1.0, "c": B * 2, "overwrite_c": 1}, ["c"]),
]


@pytest.mark.parametrize("function, args, kwargs, exempt", CALLS)
def test_a_flag_exempts_what_it_names(function, args, kwargs, exempt):
    slots = Example(function, args, kwargs, None).slots
    expected = [slots[name].name if isinstance(name, int) else name for name in exempt]
    assert [slot.name for slot in slots if slot.is_scratch] == expected


def test_the_other_operands_are_still_protected():
    def function(a, b, overwrite_b=True, overwrite_log=False):
        total = a.sum() + b.sum()
        for x in (a, b):
            if x.flags.f_contiguous:
                x[...] = 0
        return total

    found = findings(function, (A, B), {"overwrite_log": True})
    assert [(f.verdict, f.operands) for f in found] == [("input-modified", ["a"])]


def test_an_f2py_wrapper_may_destroy_both_operands():
    flags = {"overwrite_a": True, "overwrite_b": True}
    assert findings(lapack.dgesv, (A, B), flags) == []
