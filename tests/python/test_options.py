"""The options may_refuse, reference and time, and where a fault is said to lie."""

import ctypes
import re
import time

import numpy as np
import pytest
import torch
from helpers import findings, run_script

import layoutfuzz

X = np.random.default_rng(0).random((3, 4))


def picky(x):
    if x.strides[-1] < 0:
        raise ValueError("no negative strides")
    if x.strides[-1] == 0:
        raise ValueError("an accident")
    return x * 2


def test_may_refuse_takes_all_errors_or_those_that_match():
    assert len(findings(picky, (X,))) == 2
    assert not findings(picky, (X,), may_refuse=True)
    for pattern in ("negative", re.compile("^ValueError: no")):
        assert [f.detail for f in findings(picky, (X,), may_refuse=pattern)] == [
            "ValueError: an accident"
        ]
    assert not findings(picky, (X,), may_refuse=ValueError)
    assert len(findings(picky, (X,), may_refuse=KeyError)) == 2
    assert len(findings(picky, (X,), may_refuse=[KeyError, "accident"])) == 1
    with pytest.raises(ValueError, match="no regular expression"):
        findings(picky, (X,), may_refuse="(")


def doubled(x):
    return x * 2


def test_a_reference_shows_which_side_is_wrong(tmp_path):
    def wrong_when_contiguous(x):
        return x * 2 + x.flags.c_contiguous

    assert findings(wrong_when_contiguous, (X,))[0].operands == ["x"]
    (finding,) = findings(wrong_when_contiguous, (X,), reference=doubled, vary=None)
    assert (finding.verdict, finding.traits) == ("wrong-value", [])
    assert "contiguous operands is the wrong one" in finding["explanation"]["blame"]
    assert "AssertionError" in run_script(finding.reproducer, tmp_path).stderr
    fixed = finding.reproducer.replace(" + x.flags.c_contiguous", "")
    assert run_script(fixed, tmp_path).stdout == "ok\n"


def test_a_reference_may_use_another_framework_and_more_precision():
    def reference(x, dim):
        return np.exp(x.double().numpy()).sum(dim)

    report = layoutfuzz.check(
        lambda x, dim: x.exp().sum(dim), (torch.rand(3, 4),), {"dim": 0}, reference=reference
    )
    assert len(report.variations) > 10 and report.skipped + report.unstable < report.cases / 10


def test_a_reference_need_not_agree_at_another_rank():
    report = layoutfuzz.check(lambda x: x.sum(-1), (X,), reference=lambda x: x.sum(1))
    assert "at this rank, the reference computes something else" in report.dropped_because


def test_a_reference_checks_gradients_too():
    def wrong(x):
        return x.detach() * x

    (finding,) = findings(wrong, (torch.rand(3),), grad=True, reference=torch.square, cases=20)
    assert finding.detail.startswith("x.grad")


def test_a_reference_that_fails_on_the_example_is_an_error():
    with pytest.raises(ValueError, match="the reference failed.*ZeroDivisionError"):
        findings(doubled, (X,), reference=lambda x: 1 / 0)


def counting(function, notes, pause):
    def counted(x):
        with open(notes, "a") as file:
            file.write(".")
        time.sleep(pause)
        return function(x)

    return counted


def test_time_bounds_the_calls_of_a_slow_function_and_its_fault_is_found(tmp_path):
    slow = counting(lambda x: x.ravel("K"), tmp_path / "calls", 0.02)
    with pytest.warns(layoutfuzz.LayoutWarning, match="time"):
        (finding,) = findings(slow, (X,), vary=None, time=6)
    assert finding.traits == ["permuted"] and "ravel" not in finding.detail
    assert len((tmp_path / "calls").read_text()) * 0.02 < 7


def test_a_call_that_outlasts_the_time_is_not_passed_in_silence():
    def hangs(x):
        return x.flags.c_contiguous or time.sleep(999)

    with pytest.warns(layoutfuzz.LayoutWarning, match="may hang|was up"):
        report = layoutfuzz.check(hangs, (X,), time=2, timeout=30, vary=(), raise_exception=False)
    assert any("may hang" in text for text in report.warnings)


def block(x):
    y = x.exp()
    z = y.view(-1)
    return z + 1


def misreads(x):
    y = x + 0.0
    if y.flags.f_contiguous:
        flat = y.ravel("K")
    else:
        flat = y.ravel()
    return flat.cumsum()


def raises_after_empty(x):
    y = np.empty(x.shape)
    y[...] = x
    z = x.view(np.uint8) if x.flags.c_contiguous else np.frombuffer(x, np.uint8)
    return y, z.size


def crashes(x):
    y = x * 2
    x.flags.c_contiguous or ctypes.string_at(8)
    return y


@pytest.mark.parametrize(
    "function, x, operation, source",
    [
        (block, torch.rand(3, 4), "aten.view.default", "z = y.view(-1)"),
        (misreads, X, None, 'flat = y.ravel("K")'),
        (crashes, X, None, "x.flags.c_contiguous or ctypes.string_at(8)"),
        (
            raises_after_empty,
            X,
            None,
            "z = x.view(np.uint8) if x.flags.c_contiguous else np.frombuffer(x, np.uint8)",
        ),
    ],
    ids=["an operation", "a line", "a crash", "an exception"],
)
def test_the_explanation_names_the_place_inside_the_function(function, x, operation, source):
    (finding,) = findings(function, (x,), where="x is dense", cases=30)
    inner = finding["explanation"]["inner"]
    assert (inner.get("operation"), inner["file"], inner["source"]) == (operation, __file__, source)
    assert f"test_options.py:{inner['line']}" in finding.screen


def test_findings_come_in_order_of_severity():
    def function(x):
        if not x.flags.writeable:
            raise ValueError("read-only")
        return x.ravel("K" if x.flags.f_contiguous else "C")

    assert [finding.severity for finding in findings(function, (X,))] == ["high", "low"]
