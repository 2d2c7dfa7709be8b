"""Functions that torch.compile or numba compile again for each new layout."""

import numba
import numpy as np
import pytest
import torch

import layoutfuzz
from layoutfuzz._targets import compiling

X = np.random.default_rng(0).random((3, 4))


def backend(is_wrong):
    """Adds 1, so that a call which fell back to the plain function would be a finding."""

    def compile_graph(graph, inputs):
        def run(*given):
            (x,) = [value for value in given if isinstance(value, torch.Tensor)]
            return [result + 1 + is_wrong(x) for result in graph(*given)]

        return run

    return compile_graph


def test_torch_compile_never_falls_back_and_its_late_layouts_are_tested():
    def late(x):
        return x.stride(0) == 0

    function = torch.compile(lambda x: x * 2, backend=backend(late), dynamic=False)
    report = layoutfuzz.check(
        function, (torch.rand(3, 4),), vary=(), cases=60, raise_exception=False
    )
    assert [finding.traits for finding in report.findings] == [["broadcast"]]


@pytest.mark.filterwarnings("ignore::layoutfuzz.LayoutWarning")
@pytest.mark.parametrize(
    "make, x",
    [
        (
            lambda: torch.compile(lambda x: x * 3, backend=backend(lambda x: 0), dynamic=False),
            torch.rand(3, 4),
        ),
        (lambda: numba.njit(lambda x: x[0, 0]), X),
    ],
    ids=["torch.compile", "numba"],
)
def test_once_the_budget_is_spent_new_layouts_are_skipped_and_counted(make, x, monkeypatch):
    monkeypatch.setattr(compiling, "MOST_SECONDS", 0)
    # numba takes a swapped array for a native one, once it has met one of those.
    report = layoutfuzz.check(make(), (x,), vary=(), cases=200, where="x is not swapped")
    assert 0 < report.skipped_because[compiling.REASON] < report.cases


def test_the_time_that_numba_compiles_for_is_no_hang():
    @numba.njit
    def first_column(x):
        return x[0, : x.shape[0]].sum() if x.flags.f_contiguous else x[:, 0].sum()

    report = layoutfuzz.check(
        first_column, (X,), vary=(), cases=4, timeout=0.2, raise_exception=False
    )
    assert [(f.verdict, f.traits) for f in report.findings] == [("wrong-value", ["permuted"])]
