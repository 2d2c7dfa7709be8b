import collections
import concurrent.futures
import ctypes
import dataclasses
import functools
import json
import os
import sys
import time

import numpy as np
import pytest
import torch
from helpers import blamed, findings

import layoutfuzz
from layoutfuzz import adapters

X = np.arange(1.0, 7).reshape(2, 3)
T = torch.arange(1.0, 7).reshape(2, 3)


def in_memory_order(x):
    """Wrong for a transposed matrix only."""
    return (x.T if x.flags.f_contiguous else x).reshape(x.shape)


def transposed_wrongly(x):
    return (x.T if x.T.is_contiguous() else x).reshape(x.shape) * 1


def test_a_failure_raises_with_the_explanation_and_the_reproducer():
    with pytest.raises(AssertionError) as caught:
        layoutfuzz.check(in_memory_order, (X,))
    assert isinstance(caught.value, layoutfuzz.LayoutError)
    for text in ["wrong-value with x permuted", "transposed data read as contiguous", "def run(x)"]:
        assert text in str(caught.value)
    (finding,) = caught.value.report.findings
    assert (finding.target, finding.operands, finding.known) == ("in_memory_order", ["x"], False)
    with open(finding.case) as file:
        assert json.load(file)["tensors"]["x"]["strides"] == [1, 2]


@pytest.mark.parametrize(
    "x, particular",
    [
        (np.ones((2, 1, 3)), {"reversed", "misaligned", "field", "swapped", "readonly"}),
        (torch.ones(2, 1, 3), set()),
        (torch.ones(2, 1, 3, dtype=torch.cfloat), {"lazy"}),
    ],
    ids=["numpy", "torch", "complex"],
)
def test_the_default_budget_covers_each_trait_on_each_operand_alike_each_time(x, particular):
    def add(x, y, out):
        out[...] = x + y

    first, second = (layoutfuzz.check(add, (x, x * 2, x * 3), vary=["shapes"]) for _ in range(2))
    written = {"permuted", "gapped", "offset", "unit", "empty"} | particular
    assert set(first.traits["x"]) == written | {"broadcast", "overlapping"}
    assert set(first.traits["y"]) == {*first.traits["x"], "aliased"}
    assert set(first.traits["out"]) == written - {"lazy", "readonly"}
    assert first.json["targets"][0]["digest"] == second.json["targets"][0]["digest"]
    other = layoutfuzz.check(add, (x, x * 2, x * 3), vary=["shapes"], seed=1, cases=first.cases)
    assert other.json["targets"][0]["digest"] != first.json["targets"][0]["digest"]


@pytest.mark.parametrize(
    "trait, x, is_met",
    [
        ("misaligned", X, lambda x: x.ctypes.data % 8),
        ("field", X, lambda x: x.strides[1] % 8),
        ("reversed", X, lambda x: x.strides[0] < 0),
        ("unit", X[:1], lambda x: x.strides[0] == 97 * 8),
        ("offset", T, lambda x: x.storage_offset()),
        ("lazy", T * 1j, lambda x: x.is_conj()),
        ("lazy", T * 1j, lambda x: x.is_neg()),
    ],
)
def test_the_function_really_gets_the_trait(trait, x, is_met):
    assert ("x", trait) in blamed(lambda x: x + bool(is_met(x)), (x,), cases=3000)


def test_huge_layouts_and_aliasing_are_tried_on_request_only():
    def wraps(x):
        return x + (max(x.strides) >= 2**34)

    def reverses(x, out):
        for i in range(len(x)):
            out[i] = x[-1 - i]

    assert not blamed(wraps, (X,)) and not blamed(reverses, (X[0], X[1]))
    assert ("x", "huge") in blamed(wraps, (X,), where="x may be huge")
    assert ("out", "aliased") in blamed(reverses, (X[0], X[1]), where="out may alias x")


def test_where_rules_layouts_out_and_a_bad_clause_is_named():
    assert not blamed(in_memory_order, (X,), where="x is not permuted")
    with pytest.raises(ValueError, match="unknown tensor 'y'"):
        layoutfuzz.check(in_memory_order, (X,), where="y is dense")


def test_tolerances_replace_the_default():
    def drifts(x):
        return x * (1 + 1e-6 * (not x.flags.c_contiguous))

    assert blamed(drifts, (X,)) and not blamed(drifts, (X,), rtol=1e-5)


def test_the_callers_arguments_never_change():
    x, module = T.clone(), torch.nn.BatchNorm1d(3)
    layoutfuzz.check(lambda x, m: m(x.mul_(2)), (x, module), grad=True, cases=100)
    assert torch.equal(x, T) and not x.requires_grad
    assert module.num_batches_tracked == 0 and module.weight.grad is None


Pair = collections.namedtuple("Pair", "first second")


@dataclasses.dataclass
class Batch:
    label: str
    data: object


@pytest.mark.parametrize(
    "function, args, kwargs, name",
    [
        (lambda *given: in_memory_order(given[1]), (1, X), {}, "args.1"),
        (lambda xs: in_memory_order(xs[1]), ([X + 1, X],), {}, "xs.1"),
        (lambda d: in_memory_order(d["a b"][0]), ({"a b": (X,)},), {}, "d.a_b.0"),
        (lambda p: in_memory_order(p.second), (Pair(0, X),), {}, "p.second"),
        (lambda b: in_memory_order(b.data), (Batch("b", X),), {}, "b.data"),
        (lambda *, where: in_memory_order(where), (), {"where": X}, "kwargs.where"),
        (functools.partial(lambda x, k: in_memory_order(x) * k, X), (2,), {}, "x"),
        (lambda x: {"a": [1, (in_memory_order(x), None)]}, (X,), {}, "x"),
        (lambda x: in_memory_order(x).tolist(), (X,), {}, "x"),
        (lambda x: Batch("b", in_memory_order(x.astype(float))), (X.astype("u2"),), {}, "x"),
        (lambda x, y: (in_memory_order(x), y * 2), (X, T), {}, "x"),
        (X.ravel, ("K",), {}, "self"),
    ],
)
def test_tensors_are_found_and_named_at_any_depth(function, args, kwargs, name):
    assert (name, "permuted") in blamed(function, args, kwargs)


@pytest.mark.parametrize(
    "function, verdict, detail",
    [
        (lambda x: x if x.flags.c_contiguous else x[:1], "wrong-value", "of shape (1, 3), not"),
        (lambda x: x if x.flags.c_contiguous else x.astype("f4"), "wrong-value", "float32"),
        (lambda x: x.flags.c_contiguous or x.fill(0) or True, "input-modified", "changed from"),
        (lambda x: x.flags.c_contiguous or {}["k"], "refused", "KeyError: 'k'"),
        (lambda x: x.flags.c_contiguous or ctypes.string_at(8), "crash", "SIGSEGV"),
        (lambda x: x.flags.c_contiguous or os.abort(), "crash", "SIGABRT"),
        (lambda x: x.flags.c_contiguous or sys.exit(3), "crash", "status 3"),
        (lambda x: x.flags.c_contiguous or time.sleep(999), "hang", "no answer"),
    ],
)
def test_every_kind_of_failure_is_survived_and_blamed(function, verdict, detail):
    (finding,) = findings(function, (X,), where="x is dense", timeout=2, cases=100)
    assert (finding.verdict, finding.operands, finding.traits) == (verdict, ["x"], ["permuted"])
    assert detail in finding.detail


def test_a_lost_write_is_unwritten():
    def fills(out):
        out.reshape(-1)[:] = 1

    assert {(f.verdict, *f.operands) for f in findings(fills, (X,))} == {("unwritten", "out")}


@pytest.mark.parametrize("function", [lambda x: x[9], lambda x: os.abort()], ids=["raises", "dies"])
def test_an_example_that_fails_by_itself_is_a_finding_with_no_layout_to_blame(function):
    (finding,) = findings(function, (X,), cases=30)
    assert finding.traits == []


def test_a_crash_on_values_that_an_expand_made_is_skipped():
    report = layoutfuzz.check(lambda x: x * 1 if x[0] != x[1] else os.abort(), (X[0],), cases=60)
    assert report.skipped > 0


def test_a_function_may_print_without_end(capfd):
    layoutfuzz.check(lambda x: print("x" * 9000) or x * 2, (X,))
    assert capfd.readouterr() == ("", "")


class Scale(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(T.clone())
        self.register_buffer("shift", T * 2)

    def forward(self, x):
        return x * transposed_wrongly(self.weight) + transposed_wrongly(self.shift)


def test_a_modules_parameters_and_buffers_are_operands():
    expected = {("self.weight", "permuted"), ("self.shift", "permuted")}
    assert blamed(Scale(), (T,)) == blamed(Scale().forward, (T,)) == expected


def test_more_tensors_than_a_signature_holds_are_varied_in_turns():
    layers = [torch.nn.Linear(3, 3) for _ in range(8)]
    found = blamed(torch.nn.Sequential(*layers, Scale()), (T,), grad=True, cases=200)
    assert found == {("self.8.weight", "permuted"), ("self.8.shift", "permuted")}


class Doubles(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x * 2

    @staticmethod
    def backward(ctx, gradient):
        return transposed_wrongly(gradient) * 2


def test_the_backward_pass_gets_layouts_of_its_own():
    def function(x, y):
        return x * y, Doubles.apply(x)

    assert not blamed(function, (T, T + 1))
    assert blamed(function, (T, T + 1), grad=True) == {("grad.1", "permuted")}
    # Only what requires a gradient gets one, if anything does.
    assert not blamed(function, (T, (T + 1).requires_grad_()), grad=True)


def test_it_works_after_threads_have_been_used():
    torch.set_num_threads(2)
    large = torch.ones(300, 300)
    assert (large @ large).exp().sum() > 0
    layoutfuzz.check(lambda x: x.exp().sum(0), (large,), cases=20)


POOL = concurrent.futures.ThreadPoolExecutor(1)


def in_a_thread(x):
    return POOL.submit(in_memory_order, x).result()


def test_a_function_that_needs_the_callers_threads_gets_a_fresh_interpreter():
    in_a_thread(X)
    found = findings(in_a_thread, (X,), timeout=3, cases=100)
    assert [(f.verdict, f.traits) for f in found] == [("wrong-value", ["permuted"])]


WAITS_FOR_A_THREAD = """
import concurrent.futures
POOL = concurrent.futures.ThreadPoolExecutor(1)
POOL.submit(int).result()
def negate(x):
    return POOL.submit(lambda: -x).result()
"""


def test_a_thread_that_starts_on_import_gives_a_message_and_no_finding(tmp_path, monkeypatch):
    (tmp_path / "eager_pool.py").write_text(WAITS_FOR_A_THREAD)
    monkeypatch.syspath_prepend(tmp_path)
    module = __import__("eager_pool")
    with module.POOL, pytest.raises(ValueError, match="threads that were started on import"):
        layoutfuzz.check(module.negate, (X,), timeout=0.5)


def test_a_device_gets_copies_in_a_fresh_interpreter_if_forks_cannot_use_it(monkeypatch):
    """The CPU stands in for a GPU, along the same path."""
    arguments = torch.narrow_copy, (T, 0, 0, 2), {"out": T * 0}
    assert not blamed(torch.mul, (T, T + 1), {"out": T * 0}, device="cpu")
    monkeypatch.setattr(adapters.named("torch"), "can_fork", lambda: False)
    monkeypatch.setattr(os, "fork", None)
    assert ("out", "permuted") in blamed(*arguments, device="cpu")


def test_a_corpus_makes_its_failures_known_and_no_others(tmp_path):
    (finding,) = findings(in_memory_order, (X,), name="f")
    with open(finding.case) as file:
        case = {**json.load(file), "expect": {"kernel": "wrong-value"}}
    (tmp_path / "known.json").write_text(json.dumps(case))
    report = layoutfuzz.check(in_memory_order, (X,), name="f", corpus=tmp_path)
    assert [f.known for f in report.findings] == [True]

    def worse(x):
        return in_memory_order(x) + (x.strides[0] == 0)

    for function, x in [(worse, X), (in_memory_order, X.T.copy())]:
        with pytest.raises(layoutfuzz.LayoutError):
            layoutfuzz.check(function, (x,), name="f", corpus=tmp_path)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "make, message",
    [
        (lambda: T.to_sparse(), "on x: it is a sparse"),
        (lambda: [1, torch.nested.nested_tensor([T, T[:1]])], "on x.1: it is a nested tensor"),
        (lambda: T.to("meta"), "on x: it is on meta"),
        (lambda: np.array(["text"]), "on x: it is of dtype <U4"),
        (lambda: np.ma.array(X), "on x: it is a MaskedArray"),
        (lambda: np.ones([1] * 9), "on x: it is of rank 9"),
        (lambda: __import__("scipy.sparse").sparse.eye(2), "x is a sparse matrix"),
        (lambda: [1.0, 2.0], r"no tensor is among the arguments \(list\)"),
    ],
)
def test_an_unsupported_argument_is_named(make, message):
    with pytest.raises(TypeError, match=message):
        layoutfuzz.check(lambda x: x, (make(),))


def test_a_result_cannot_be_right_by_reusing_the_memory_of_the_last():
    def forgets_a_row(x):
        y = np.empty(x.shape)
        rows = len(x) - (not x.flags.c_contiguous)
        y[:rows] = x[:rows]
        return y

    assert ("x", "permuted") in blamed(forgets_a_row, (X,))


def test_ignore_leaves_out_results_and_operands_by_name():
    def function(x):
        x.flags.f_contiguous and x.fill(0)
        return 1, x.tobytes("A")

    assert blamed(function, (X,), ignore="x") and blamed(function, (X,), ignore="result.1")
    assert not blamed(function, (X,), ignore=["x", "result.1"])
    with pytest.raises(ValueError, match="no 'y'; choose from: result.0, result.1, x"):
        layoutfuzz.check(function, (X,), ignore="y")
