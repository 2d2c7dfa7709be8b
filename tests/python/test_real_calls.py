"""Calls as real code makes them: with state, odd arguments, reused memory and 8-bit floats."""

import threading
import warnings

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
import torch
from helpers import blamed, findings, run_script

import layoutfuzz

X = np.random.default_rng(0).random((3, 4))
t = torch.randn


def assert_passes(*args, **kwargs):
    with warnings.catch_warnings():
        warnings.simplefilter("error", layoutfuzz.LayoutWarning)
        report = layoutfuzz.check(*args, **{"cases": 400, **kwargs})
    assert report.skipped + report.unstable < report.cases / 5
    return report


class RunningMean:
    def __init__(self, order="C"):
        self.history, self.order = [], order

    def update(self, x):
        self.history.append(float(x.real.sum()))
        return x.ravel(self.order) - sum(self.history) / (1 + len(self.history) // 50)


class Counting(torch.nn.Linear):
    calls = 0

    def forward(self, x):
        self.calls += 1
        return super().forward(x) * self.calls


def appends(x, log):
    log.append(1)
    return x * len(log)


@pytest.mark.parametrize(
    "function, args",
    [
        (RunningMean().update, (X,)),
        (Counting(4, 2), (t(3, 4),)),
        (appends, (X, [])),
        (lambda x, generator: x + generator.random(), (X, np.random.default_rng(0))),
    ],
    ids=["a method", "a module", "an argument", "a generator"],
)
def test_each_case_starts_from_the_same_state(function, args):
    assert_passes(function, args, vary="values")


def test_fresh_state_hides_no_fault_and_its_reproducer_has_it_too(tmp_path):
    (finding,) = findings(RunningMean("K").update, (X,), where="x is dense", cases=40)
    assert run_script(finding.reproducer, tmp_path).returncode == 1
    fixed = finding.reproducer.replace("'K'", "'C'")
    assert fixed != finding.reproducer and run_script(fixed, tmp_path).stdout == "ok\n"


def test_state_that_cannot_be_copied_gets_a_warning():
    owner = RunningMean()
    owner.lock = threading.Lock()
    with pytest.warns(layoutfuzz.LayoutWarning) as caught:
        findings(owner.update, (X,), cases=20)
    assert any("cannot be copied" in str(warning.message) for warning in caught)


@pytest.mark.parametrize(
    "other",
    [
        np.array(["a", "b"]),
        scipy.sparse.eye(2).tocsr(),
        torch.eye(2).to_sparse(),
        torch.quantize_per_tensor(torch.ones(2), 0.5, 0, torch.qint8),
    ],
    ids=["text", "a sparse matrix", "a sparse tensor", "quantised"],
)
def test_an_argument_that_cannot_be_varied_is_passed_as_it_is(other):
    def function(x, other):
        return x.ravel("K") * other.shape[0]

    with pytest.warns(layoutfuzz.LayoutWarning, match="No layouts are tried on other"):
        assert ("x", "permuted") in blamed(function, (X, other), cases=30)


def with_backward(backward):
    class Square(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            ctx.x = x.detach()
            return x * x

        @staticmethod
        def backward(ctx, grad):
            return backward(ctx.x, grad)

    return lambda x: Square.apply(x)


@pytest.mark.parametrize(
    "backward",
    [lambda x, grad: grad.contiguous().mul_(2 * x), lambda x, grad: x.contiguous().mul_(2 * grad)],
    ids=["its gradient", "its input"],
)
def test_a_backward_pass_may_write_over(backward):
    assert_passes(with_backward(backward), (t(3, 4),), grad=True, vary="values")


def writes_to_a_copy(x, grad):
    x.contiguous().mul_(2 * grad)
    return x.clone()


@pytest.mark.parametrize(
    "backward, blame",
    [
        (lambda x, grad: grad.mul_(2 * x), ("grad.0", "broadcast")),
        (writes_to_a_copy, ("x", "permuted")),
    ],
    ids=["the gradient of a sum", "a lost write"],
)
@pytest.mark.parametrize("ignore", [(), ("x", "grad.0")])
def test_that_hides_no_wrong_gradient(backward, blame, ignore):
    assert blame in blamed(with_backward(backward), (t(3, 4),), grad=True, ignore=ignore, cases=150)


def test_a_scratch_operand_that_is_returned_is_still_compared():
    def doubled(x):
        return x.__imul__(2) if x.flags.c_contiguous else x * 3

    assert ("x", "permuted") in blamed(doubled, (X,), ignore="x", cases=30)


def test_integers_may_be_worked_on_in_float32():
    def product(x, dtype):
        return float(np.prod(x.ravel("K").astype(dtype) / dtype(7)))

    x = np.array([[3, 40, 7], [22, 9, 31], [17, 25, 38]], np.uint8)
    assert not findings(product, (x, np.float32), where="x is dense")
    assert findings(lambda x: product(x, np.float64 if x.flags.c_contiguous else np.float32), (x,))


@pytest.mark.skipif(not hasattr(torch, "float8_e4m3fn"), reason="this PyTorch has no 8-bit floats")
@pytest.mark.parametrize("name", ["float8_e4m3fn", "float8_e5m2"])
def test_8_bit_floats(name):
    dtype = getattr(torch, name)
    x = t(3, 4).to(dtype)
    assert_passes(lambda x: (x.float() * 2).to(x.dtype), (x,))
    assert_passes(lambda x, out: out.copy_(x), (t(3, 4), x))
    flat = findings(
        lambda x: x.as_strided((x.numel(),), (1,)).float(),
        (x,),
        where="x is dense",
        vary=None,
        cases=200,
    )
    assert "f8e" in flat[0]["explanation"]["variation"]
