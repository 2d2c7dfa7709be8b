"""What check() tries beside the example itself."""

import ctypes
import json
import os
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
import torch
from everyday_faults import (
    FAULTS,
    reads_in_memory_order,
    wrong_in_float32_only,
    wrong_past_one_tile,
)
from helpers import findings, run_script
from support import Program

import layoutfuzz

a = np.random.default_rng(0).random
X = a((3, 4))


def quiet_check(*args, **kwargs):
    with warnings.catch_warnings():
        warnings.simplefilter("error", layoutfuzz.LayoutWarning)
        return layoutfuzz.check(*args, **kwargs)


@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    "function, args, traits, shrunk", FAULTS, ids=[row[0].__name__ for row in FAULTS]
)
def test_an_everyday_example_is_enough(function, args, traits, shrunk, seed, tmp_path):
    where = "x is not offset|unit" * (function.__name__ == "fails_when_empty")
    finding, *_ = findings(function, args, vary=None, where=where, seed=seed)
    assert finding.target == function.__name__ and traits <= set(finding.traits)
    assert shrunk in finding["explanation"].get("variation", "")
    if seed == 0:
        assert (
            run_script(
                finding.reproducer, tmp_path, PYTHONPATH=str(Path(__file__).parent)
            ).returncode
            == 1
        )


@pytest.mark.parametrize(
    "function, x, needed",
    [
        (wrong_past_one_tile, X, "shapes"),
        (wrong_in_float32_only, X, "dtypes"),
        (reads_in_memory_order, np.ones((3, 4)), "values"),
    ],
)
def test_vary_names_what_may_differ(function, x, needed):
    assert findings(function, (x,), vary=needed)
    assert not findings(function, (x,), vary=())
    if needed != "values":  # another shape or dtype needs values of its own
        assert not findings(function, (x,), vary={"shapes", "dtypes", "values"} - {needed})


def test_a_wrong_vary_is_named():
    with pytest.raises(ValueError, match="there is no 'shape'; choose from: shapes"):
        layoutfuzz.check(np.negative, (X,), vary=["shape"])


def shapes_of(report):
    return [
        tuple(tuple(json.loads(f"[{part.partition(']')[0]}]")) for part in text.split("[")[1:])
        for text in report.variations
    ]


def test_tied_dims_change_together_and_others_apart():
    shapes = shapes_of(quiet_check(lambda x, y: x @ y, (a((4, 4)), a((4, 4))), vary="shapes"))
    for extent in (0, 1, 129):
        assert ((4, extent), (extent, 4), (4, 4)) in shapes
        assert ((extent, 4), (4, 4), (extent, 4)) in shapes
    assert {len(x) for x, *_ in shapes} == {1, 2, 3, 4, 5}


@pytest.mark.parametrize(
    "function",
    [
        lambda x, y, out: np.concatenate([x, y], out=out),
        lambda x, y, out: np.copyto(out, np.concatenate([x, y])) if len(x) == len(y) else 1 / 0,
    ],
    ids=["told by the function", "followed"],
)
def test_an_output_follows_its_inputs(function):
    shapes = shapes_of(quiet_check(function, (a(4), a(4), a(8)), vary="shapes"))
    assert any(out == (x[0] + y[0],) and out[0] > 129 for x, y, out in shapes if x)


def test_the_cases_that_are_asked_for_run_and_the_example_gets_most():
    report = quiet_check(np.negative, (X,), cases=777)
    tried = [one["cases"] for one in report.json["targets"][0]["variations"]["tried"]]
    assert report.cases == 777 and len(tried) > 20 and 777 - sum(tried) > 5 * max(tried)


def unchecked_sum(x, y):
    """Takes the shapes to be equal, as a wrapper of a C kernel may."""
    assert x.ndim == y.ndim == 2
    if x.flags.c_contiguous and y.flags.c_contiguous:
        return x + np.resize(y.ravel(), x.shape) if y.size else x
    return np.array(
        [
            [x[i, j] + y[i % len(y), j % y.shape[1]] for j in range(x.shape[1])]
            for i in range(len(x))
        ]
    ).reshape(x.shape)


def sum_by_pointer(x):
    """Takes any memory for doubles."""
    if x.flags.c_contiguous and x.dtype.isnative:
        return sum((ctypes.c_double * x.size).from_address(x.ctypes.data))
    return float(x.astype("f8").sum())


def crashes_on_one_row(x):
    return ctypes.string_at(8) if len(x) == 1 else x * 2


def reads_past_a_single_row(x):
    """Only a guard shows this, and it is no matter of layout."""
    if x.shape == (1, 4):
        ctypes.string_at(x.ctypes.data, 4096)
    return x * 2


@pytest.mark.parametrize(
    "function, args, reason",
    [
        (lambda x: x.reshape(3, 2, 2) * 1, (X,), "ValueError: cannot reshape"),
        (crashes_on_one_row, (X,), ""),
        (reads_past_a_single_row, (X,), "on plain layouts"),
        (
            lambda x: x + (os.urandom(1)[0] + os.urandom(1)[0] / 256) * (x.size > 99),
            (X,),
            "the same call gives different",
        ),
        (sum_by_pointer, (X,), "disagrees with the example's"),
        (unchecked_sum, (X, X + 1), ""),
    ],
    ids=[
        "refused",
        "a crash",
        "a stray read",
        "not repeatable",
        "raw pointers",
        "shapes unchecked",
    ],
)
@pytest.mark.slow
def test_what_fails_on_plain_layouts_is_dropped_and_counted(function, args, reason):
    report = quiet_check(function, args)
    assert any(reason in text for text in report.dropped_because)


def test_a_short_read_past_a_variation_is_not_blamed_on_the_offset_that_shows_it():
    def reads_one_more(x):
        if x.size == 1 and x.flags.aligned:
            ctypes.string_at(x.ctypes.data, 2 * x.itemsize)
        return x * 2

    report = quiet_check(reads_one_more, (np.arange(8.0),), vary=["shapes"])
    assert any("on plain layouts" in text for text in report.dropped_because)


@pytest.mark.parametrize("dtype", [bool, int])
def test_an_operand_that_another_mask_would_write_is_never_readonly(dtype):
    report = layoutfuzz.check(np.place, (np.arange(4.0), np.zeros(4, dtype), [7.0]), vary=())
    assert not report.findings


def is_definite(m):
    return (
        np.allclose(m, m.swapaxes(-1, -2).conj(), atol=1e-2)
        and (np.linalg.eigvalsh(m.astype(complex)) > 0).all()
    )


NATURES = {
    "indices": (np.array([[0, 3], [3, 1]]), lambda v, x: ((v >= 0) & (v < x.shape[-1])).all()),
    "distinct indices": (np.array([2, 0, 3]), lambda v, x: len(np.unique(v)) == v.size),
    "a mask": (np.array([1.0, 0, 1, 1]), lambda v, x: np.isin(v, (0, 1)).all()),
    "sorted": (np.array([0.1, 0.5, 0.7]), lambda v, x: (np.diff(v.real) >= 0).all()),
    "probabilities": (
        np.array([[0.2, 0.8], [0.7, 0.3], [0.5, 0.5]]),
        lambda v, x: np.allclose(abs(v).sum(-1), 1, atol=0.02) or not v.size,
    ),
    "positive": (np.ones(5), lambda v, x: (v.real > 0).all()),
    "definite": (np.array([[2, 1], [1, 3.0]]), lambda v, x: is_definite(v)),
    "triangular": (np.tril(a((3, 3))), lambda v, x: (v == np.tril(v)).all()),
    "a rotation": (
        np.array([[0.6, -0.8], [0.8, 0.6]]),
        lambda v, x: np.allclose(v @ v.swapaxes(-1, -2), np.eye(v.shape[-1]), atol=0.02),
    ),
}


@pytest.mark.parametrize("name", NATURES)
def test_values_differ_but_keep_their_nature(name, tmp_path):
    """The function takes anything, so only its notes tell."""
    values, holds = NATURES[name]
    notes = os.open(tmp_path / "notes", os.O_WRONLY | os.O_CREAT | os.O_APPEND)

    def function(v, x):
        if v.flags.c_contiguous and v.dtype.isnative and not v.flags.writeable:  # in no experiment
            os.write(notes, f"{bool(holds(v, x))} {v.shape} {hash(v.tobytes())}\n".encode())
        return v.sum() + x.sum()

    where = "all is contiguous" + ", all is not aliased" * (values.dtype == float)
    quiet_check(function, (values, X), where=where, rtol=0.5)
    os.close(notes)
    lines = set((tmp_path / "notes").read_text().splitlines())
    assert all(line.startswith("True") for line in lines)
    assert len([line for line in lines if str(values.shape) in line]) > 2 and len(lines) > 8


def test_value_clauses_bound_the_draw():
    def function(x):
        return x.ravel("K" if (x > 50).any() else "C")

    assert findings(function, (X,), where="x in 0..99", vary="values")
    assert not findings(function, (X,), vary="values")
    assert findings(
        lambda x: x.ravel("K" if np.isnan(x).any() else "C"),
        (X,),
        where="x may be nonfinite",
        vary="values",
    )


def test_written_operands_are_found_for_each_variation():
    def clears_a_single_row(x):
        if len(x) == 1:
            x[...] = 0
        return x + 1

    report = quiet_check(clears_a_single_row, (X,))
    assert "inout x: f64[1, 4] -> result: f64[1, 4]" in report.variations


def test_a_write_of_nothing_still_makes_an_operand_written():
    def relu(x):
        x[x < 0] = 0

    assert "readonly" not in quiet_check(relu, (np.ones((3, 4)),)).traits["x"]


def test_results_may_be_as_many_as_the_shape_has_rows():
    def rows(x):
        return list(x.ravel("K" if len(x) == 1 else "C").reshape(x.shape))

    (finding,) = findings(rows, (a((3, 4, 2)),), vary="shapes")
    assert finding.traits == ["permuted"]


def normalised(x, weight):
    assert x.shape[-1] == 4096
    return (
        x.as_strided(x.shape, x.contiguous().stride()) * weight
        if x.mT.is_contiguous()
        else x * weight
    )


def test_an_example_of_real_size_is_made_small():
    activation = torch.randn(512, 4096).expand(32, 512, 4096)
    with pytest.warns(layoutfuzz.LayoutWarning, match="only smaller forms of it are run"):
        (finding,) = findings(normalised, (activation, torch.ones(4096)), vary="shapes", cases=150)
    assert "x is f32[2, 4096], not f32[32, 512, 4096]" in finding["explanation"]["variation"]
    with pytest.raises(TypeError, match="over 2.24 elements, and vary lacks"):
        findings(normalised, (activation, torch.ones(4096)))


@pytest.mark.parametrize(
    "shape, is_met",
    [
        ((8, 770, 4096), lambda shape: shape[1:2] == (770,)),
        ((3, 5), lambda shape: len(shape) == 2 and shape[0] % 16 == shape[1] % 16 == 0),
        ((3, 5), lambda shape: np.prod(shape) > 10_000),
        ((2, 3, 4, 5), lambda shape: shape[:2] == (1, 1)),
    ],
    ids=["one large extent", "whole tiles", "many elements", "two leading ones"],
)
@pytest.mark.filterwarnings("ignore:The example has")
@pytest.mark.slow
def test_a_fault_that_needs_a_particular_size_is_found(shape, is_met):
    def function(x):
        return x.ravel("K" if is_met(x.shape) else "C")

    x = np.broadcast_to(a(shape[-2:]).astype("f4"), shape).copy()
    assert findings(function, (x,), vary="shapes")


def test_a_large_example_also_runs_as_it_is_and_its_stored_cases_match(tmp_path):
    def function(x):
        return x.ravel("K" if x.shape == (300, 301) and x.flags.f_contiguous else "C")

    x = a((300, 301))
    (finding,) = findings(function, (x,), name="f", vary=None)
    case = json.loads(Path(finding.case).read_text())
    assert "variation" not in case and case["tensors"]["x"]["shape"] == [300, 301]
    (tmp_path / "case.json").write_text(json.dumps({**case, "expect": {"kernel": "wrong-value"}}))
    assert findings(function, (x,), name="f", vary=None, corpus=tmp_path, cases=1)[0].known


SOURCE = """
import numpy as np, layoutfuzz
def f(x):
    {guard}
    return x.ravel("K" if x.dtype == "f4" and x.flags.f_contiguous else "C")
layoutfuzz.example(f, (np.random.rand(*{shape}),))
"""


def test_without_variations_their_faults_are_missed_and_the_run_says_so(tmp_path, monkeypatch):
    monkeypatch.setenv("LAYOUTFUZZ_PYTHON", sys.executable)
    lf = Program(tmp_path)
    lf.write("k.py", SOURCE.format(guard="", shape=(3, 4)))
    run = lf.json("fuzz", "k.py", "--cases", 600, "--no-variations")
    assert run["targets"][0]["cases"] == 600 and "variations" not in run["targets"][0]
    lf("report", "layoutfuzz-out", "--html", "page.html", "--markdown", "page.md")
    assert run["no_variations"]
    assert all("no variations" in (tmp_path / f"page.{end}").read_text() for end in ("html", "md"))


def test_without_variations_a_large_example_still_runs_at_its_own_size(tmp_path, monkeypatch):
    monkeypatch.setenv("LAYOUTFUZZ_PYTHON", sys.executable)
    lf = Program(tmp_path)
    source = SOURCE.format(guard="", shape=(300, 400))
    lf.write("k.py", source.replace('x.dtype == "f4"', "x.size > 70000"))
    run = lf.json("fuzz", "k.py", "--cases", 600, "--no-variations", status=1)
    assert [tried["signature"][:17] for tried in run["targets"][0]["variations"]["tried"]] == [
        "x: f64[300, 400] "
    ]


def test_a_witness_of_a_variation_serves_every_command(tmp_path, monkeypatch):
    monkeypatch.setenv("LAYOUTFUZZ_PYTHON", sys.executable)
    lf = Program(tmp_path)
    lf.write("k.py", SOURCE.format(guard="", shape=(3, 4)))
    run = lf.json("fuzz", "k.py", "--cases", 600, status=1)
    (finding,) = run["findings"]
    assert [t["name"] for t in run["targets"]] == [finding["target"]] == ["f"]
    case = json.loads((tmp_path / finding["case"]).read_text())
    assert case["variation"]["example"] == {"x": "f64[3, 4]"}
    assert "x is f32[2, 2], not f64[3, 4]" in lf("explain", "k.py", finding["case"]).stdout
    assert lf.json("shrink", "k.py", finding["case"])["shrunk"]["variation"] == case["variation"]
    assert run_script(lf("repro", "k.py", finding["case"]).stdout, tmp_path).returncode == 1
    lf("accept", "k.py", finding["case"])
    assert lf.json("fuzz", "k.py", "--cases", 600)["findings"][0]["known"]
    lf("report", "layoutfuzz-out", "--html", "page.html")
    assert "not f64[3, 4]" in (tmp_path / "page.html").read_text()

    lf.write("k.py", SOURCE.format(guard="assert x.itemsize == 8", shape=(3, 4)))
    (result,) = lf.json("replay", "k.py")["results"]
    assert result["fixed"] and "does not take this variation" in result["details"]["kernel"]

    lf.write("k.py", SOURCE.format(guard="", shape=(5, 4)))
    assert "this example has x: f64[5, 4]" in lf("replay", "k.py", finding["case"], status=2).stderr
    assert not lf.json("fuzz", "k.py", "--cases", 600, status=1)["findings"][0]["known"]

    lf.write("bad.json", json.dumps({**case, "variation": {"example": {"x": "f64(5, 4)"}}}))
    assert 'as in "f32[2, 3]"' in lf("replay", "k.py", "bad.json", status=2).stderr
