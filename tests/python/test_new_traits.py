"""The traits that only frameworks have, and those that an example brings itself."""

import re
import warnings

import numpy as np
import pytest
import torch
from everyday_faults import ignores_byte_order, needs_writable_memory, same_address_means_equal
from helpers import blamed, findings, run_script

import layoutfuzz

a = np.random.default_rng(0).random
X = a((3, 3))


@pytest.mark.parametrize(
    "function, args, clause",
    [
        (needs_writable_memory, (X,), "x is not readonly"),
        (ignores_byte_order, (X,), "x is not swapped"),
        (same_address_means_equal, (X, X + 1), "a is not aliased"),
        (same_address_means_equal, (X, X + 1), "b is not aliased"),
    ],
)
def test_is_not_takes_each(function, args, clause):
    assert findings(function, args) and not findings(function, args, where=clause)


def test_is_not_empty_leaves_those_variations_out():
    report = layoutfuzz.check(np.negative, (X,), where="all is not empty")
    assert report.variations and not re.search(r"[\[ ]0[,\]]", str(report.variations))


def test_to_refuse_the_other_byte_order_is_no_fault():
    report = layoutfuzz.check(lambda x: x * 2 if x.dtype.isnative else {}["order"], (X,), vary=())
    assert set(report.skipped_because) == {"KeyError: 'order'"} and not report.warnings


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x.copy(),
        lambda x: (x.dtype, x + 1),
        lambda x: x.tobytes(),
        lambda x: x.astype("f4" if x.dtype == "f4" else "f8"),
    ],
    ids=["kept", "a dtype", "raw bytes", "widened"],
)
def test_a_result_may_follow_the_byte_order(function):
    assert not findings(function, (X.astype("f4"),))


def test_dropping_the_imaginary_part_of_a_swapped_operand_is_wrong():
    assert ("x", "swapped") in blamed(lambda x: x if x.dtype == complex else x.real, (X * 1j,))


def test_a_write_to_an_input_is_one_finding_even_if_it_is_readonly():
    (finding,) = findings(
        lambda x: x.flags.c_contiguous or x.fill(0) or True, (X,), where="x is dense"
    )
    assert finding.verdict == "input-modified"


def test_aliased_inputs_are_the_same_and_transposed():
    def is_alias(a, b, order):
        return a.ctypes.data == b.ctypes.data and a.strides == b.strides[::order] == (24, 8)

    assert ("b", "aliased") in blamed(lambda a, b: is_alias(a, b, 1), (X, X + 1))
    assert ("b", "aliased") in blamed(lambda a, b: is_alias(a, b, -1), (X, X + 1))


def test_an_output_is_aliased_only_where_that_is_promised():
    assert layoutfuzz.check(np.add, (X, X + 1), {"out": X + 2}, vary=()).traits["out"]["aliased"]
    own = layoutfuzz.check(lambda x, out: np.add(x, 1, out=out), (X, X + 2), vary=())
    assert "aliased" not in own.traits["out"]


def test_inputs_with_other_ranges_are_never_aliased():
    report = layoutfuzz.check(
        lambda x, i, j: x[i, j], (a((2, 9)), np.array([0, 1]), np.array([8, 3])), vary=()
    )
    assert "aliased" not in report.traits["j"]


BASE = a((7, 29))


@pytest.mark.parametrize(
    "function, args",
    [
        (lambda x: x.strides == (3 * 29 * 8, -56), (BASE[::3, ::-7],)),
        (lambda x: x.dtype.isnative, (X.astype(">f8"),)),
        (lambda x, out: np.copyto(out, x + np.shares_memory(x, out)), (BASE[0, 1:], BASE[0, :-1])),
    ],
    ids=["strides", "byte order", "overlap"],
)
def test_the_examples_own_layout_is_among_the_first_cases(function, args):
    assert findings(function, args, cases=2)


@pytest.mark.parametrize(
    "clause, vary, is_idle",
    [
        ("x is not reversed", None, True),
        ("x may be gapped", None, True),
        ("result is contiguous", None, True),
        ("x in 0..1", (), True),
        ("x in 0..1", None, False),
        ("x is not unit", (), True),
        ("x is not unit", None, False),
        ("x is dense, x is not gapped", (), False),
        ("x may be huge", (), False),
    ],
)
def test_a_clause_without_effect_gets_a_warning(clause, vary, is_idle):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        report = layoutfuzz.check(
            lambda x: x * 2, (torch.rand(2, 3),), where=clause, vary=vary, cases=60
        )
    expected = f"The clause '{clause}' has no effect"
    assert any(text.startswith(expected) for text in report.warnings) == is_idle


OPERATOR = """
import torch
library = torch.library.Library("{name}", "DEF")
library.define("double(Tensor x) -> Tensor")
library.impl("double", lambda x: x.contiguous() * 2, "CPU")
library.impl("double", {fake}, "Meta")

def layer(x):
    return torch.ops.{name}.double(x).sum(0)
"""


def layer_of(name, fake, folder, monkeypatch):
    (folder / f"{name}.py").write_text(OPERATOR.format(name=name, fake=fake))
    monkeypatch.syspath_prepend(folder)
    return __import__(name).layer


@pytest.mark.skipif(torch.__version__ < "2.4", reason="older fake tensors do not keep strides")
def test_a_fake_kernel_must_give_the_real_strides(tmp_path, monkeypatch):
    x = torch.randn(3, 4)
    assert not findings(
        layer_of("right", "lambda x: x.new_empty(x.shape)", tmp_path, monkeypatch), (x,), cases=60
    )
    (finding,) = findings(
        layer_of("wrong", "torch.empty_like", tmp_path, monkeypatch), (x,), cases=60
    )
    assert (finding.verdict, finding.traits) == ("wrong-value", ["permuted"])
    assert finding["explanation"]["diagnoses"][0]["id"] == "fake-strides"
    assert (
        "its fake kernel gives" in run_script(finding.reproducer, tmp_path, PYTHONPATH=".").stderr
    )
