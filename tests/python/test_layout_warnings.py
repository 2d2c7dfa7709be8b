"""A result is either compared or warned of."""

import datetime
import enum
import fractions
import subprocess
import sys
import threading
import uuid
import warnings

import numpy as np
import pytest
import torch
from helpers import blamed, findings, run_script
from support import ROOT

import layoutfuzz

X = np.arange(1.0, 7).reshape(2, 3)
Colour = enum.Enum("Colour", "RED GREEN")


def checked(*args, **kwargs):
    """The report, and the warnings that were raised."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        report = layoutfuzz.check(*args, **kwargs)
    return report, [str(w.message) for w in caught if w.category is layoutfuzz.LayoutWarning]


@pytest.mark.parametrize(
    "second, why",
    [
        (lambda x: lambda: x, "it is a function"),
        (lambda x: x.sum, "it is a function"),
        (lambda x: (v for v in x), "it is an iterator"),
        (lambda x: object(), "the contents of its object are hidden"),
        (lambda x: threading.Lock(), "the contents of its lock are hidden"),
        (lambda x: np.random.random(3), "random or uninitialised"),
        (lambda x: str(uuid.uuid4()), "random or uninitialised"),
        (np.empty_like, "random or uninitialised"),
        (lambda x: torch.ones(2, device="meta"), "it is on meta"),
    ],
)
def test_a_part_that_cannot_be_compared_is_named_with_the_reason(second, why):
    def function(x):
        return {"sum": x.sum(), "odd": [second(x)]}

    report, raised = checked(function, (X,))
    (sentence,) = raised
    assert "result.odd.0 cannot be compared" in sentence and why in sentence
    assert report.warnings == report.json["targets"][0]["warnings"] == [sentence]
    assert report.unstable < report.cases / 3
    assert checked(function, (X,), ignore="result.odd")[1] == []


PLAIN = [
    (None, "text"),
    ("a", "b"),
    (True, False),
    (1 << 70, 1 << 71),
    (np.dtype("f4"), np.dtype("f8")),
    (np.float32, np.float64),
    (torch.float32, torch.int8),
    (torch.device("cpu"), torch.device("meta")),
    (torch.Size([2, 3]), torch.Size([3, 2])),
    (Colour.RED, Colour.GREEN),
    (slice(1), slice(2)),
    ({1, 2}, {1, 3}),
    ({"a"}, {"b"}),
    ({1: 0}, {2: 0}),
    (fractions.Fraction(1, 3), fractions.Fraction(2, 3)),
    (datetime.date(2020, 1, 1), datetime.date(2020, 1, 2)),
    (np.array(["a", "b"]), np.array(["b", "a"])),
    (np.sum, np.add),
]


def test_plain_values_give_no_warning():
    assert checked(lambda x: (x * 2, PLAIN), (X,))[1] == []


@pytest.mark.parametrize("usual, other", PLAIN)
def test_plain_values_are_compared(usual, other):
    def function(x):
        return x * 2, other if x.flags.f_contiguous else usual

    assert ("x", "permuted") in blamed(function, (X,), cases=60)


def test_a_reproducer_compares_them_too(tmp_path):
    (finding,) = findings(lambda x: (x * 2, "F" if x.flags.f_contiguous else "C"), (X,))
    assert "AssertionError" in run_script(finding.reproducer, tmp_path).stderr
    assert run_script(finding.reproducer.replace("'F'", "'C'"), tmp_path).stdout == "ok\n"


def test_a_run_that_judges_nothing_says_so_once():
    report, (message,) = checked(lambda x: np.random.random(3), (X,), name="f")
    assert message.startswith("no values of f could be judged: the results are random")
    assert report.warnings[0] in message


def test_more_warnings_than_there_is_room_for_are_counted():
    kinds = [type(f"Kind{i}", (), {"__del__": lambda self: None}) for i in range(30)]
    *shown, last = checked(lambda x: (x * 2, [kind() for kind in kinds]), (X,))[1]
    assert last == f"{30 - len(shown)} more warnings are not shown."


def test_the_report_adds_up_the_parts_of_an_example():
    part = {"cases": 9, "skipped": 2, "unstable": 0, "traits": {"x": {"gapped": 3}}}
    more = {**part, "warnings": ["Odd."], "skipped_because": {"no": 2}}
    report = layoutfuzz.Report.from_json({"targets": [part, more, more], "findings": []})
    assert report.warnings == ["Odd."] and report.traits == {"x": {"gapped": 9}}
    assert (report.skipped_because, report.unstable_because) == ({"no": 4}, {})


def test_a_finding_has_a_severity():
    assert findings(lambda x: x.ravel("K"), (X,))[0].severity == "high"


def test_pytest_shows_the_warnings(tmp_path):
    (tmp_path / "test_it.py").write_text(
        "import numpy, layoutfuzz\n"
        "layoutfuzz.example(lambda x: (x * 2, lambda: x), (numpy.arange(4.0),))\n"
    )
    command = [sys.executable, "-m", "pytest", "-p", "layoutfuzz.pytest_plugin"]
    environment = {"PYTHONPATH": str(ROOT / "python")}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert "LayoutWarning: The value of result.1 cannot be compared" in done.stdout
    assert "1 passed" in done.stdout
