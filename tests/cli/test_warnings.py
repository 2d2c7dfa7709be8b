"""Warnings, reasons and --strict: from real runs, and from the facts in stored ones."""

import re
from xml.etree import ElementTree

import pytest
from reports import (
    REFUSAL,
    REFUSAL_SHOWN,
    by,
    read_junit,
    read_markdown,
    read_sarif,
    rows,
    stored_run,
)
from support import ROOT, copier

pytest_plugins = ["report_fixtures"]

FUZZ = ["--engine", "random", "--no-sanitizers", "--cases", 2000, "--seed", 1]
KERNELS = (
    copier(name="clean")
    + copier(name="choosy", before="if (M != 2) return LF_SKIP;")
    + copier(name="faulty", read="from[i * xs[0] + j]")
)


def merged_target(lf, *facts):
    folders = [stored_run(lf, f"run{i}", [given]) for i, given in enumerate(facts)]
    return lf.json("report", *folders)["targets"][0]


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ({}, []),
        ({"skipped": 25, "unstable": 25}, []),
        ({"skipped": 26, "unstable": 25}, [r"Only 49 of 100 .* where clause"]),
        ({"unstable": 51}, [r"Only 49 of 100 .* may be random"]),
        (
            {"skipped": 40, "unstable": 30, "skipped_because": {"a": 20, "b": 20}}
            | {"unstable_because": {"all NaN": 30}},
            [r'reason: "all NaN"\. .* finite results'],
        ),
        ({"skipped": 99, "skipped_because": {"é" * 999: 99}}, [r'"é+\.\.\."\. A where clause']),
        ({"unstable": 100, "unjudged_because": "it is random"}, [r'No values .* "it is random"']),
        ({"skipped": 100, "unjudged_traits": {"x": ["huge"]}}, ["No case ran: 100 of 100"]),
        ({"judged_by_variant": {"a": 50, "b": 49}}, ["Variant b was judged on only 49 of 100"]),
        ({"skipped": 60, "judged_by_variant": {"a": 40, "b": 1}}, ["Only 40", "Variant b"]),
        (
            {"unjudged_traits": {"w": [], "x": ["unit", "huge"], "y": ["unit", "huge"]}},
            ["x or y was unit or huge"],
        ),
        ({"unreached_ends": ["N = 100000", "x = 1.5"]}, ["reached N = 100000 or x = 1.5,"]),
        ({"unreached_ends": [f"d{i} = 9" for i in range(20)]}, ["d7 = 9 or 12 more"]),
        ({"not_checked": ["One.", "Two."]}, [r"^One\.$", r"^Two\.$"]),
        ({"unconfirmed": 2}, ["2 failures did not recur"]),
        ({"fixed": 1, "exhaustive": {"complete": False}}, []),
    ],
)
def test_warnings_follow_from_the_facts(lf, facts, expected):
    for warning, pattern in zip(merged_target(lf, facts)["warnings"], expected, strict=True):
        assert re.search(pattern, warning)


@pytest.mark.parametrize("step", [1, -1])
def test_facts_merge_and_warnings_are_worded_afresh(lf, step):
    one = {
        "skipped": 70,
        "skipped_because": {"a": 60, "b": 10},
        "judged_by_variant": {"v": 30},
        "unjudged_traits": {"x": ["unit", "huge"], "y": ["huge"]},
        "unreached_ends": ["N = 1", "N = 9"],
        "not_checked": ["One."],
        "warnings": ["Only 30 of 100 cases were judged."],
    }
    other = {
        "skipped": 5,
        "skipped_because": {"b": 5},
        "judged_by_variant": {"v": 95},
        "unjudged_traits": {"x": ["huge", "offset"]},
        "unreached_ends": ["N = 9"],
        "not_checked": ["One.", "Two."],
    }
    target = merged_target(lf, *[one, other][::step])
    assert target["skipped_because"] == {"a": 60, "b": 15}
    assert target["judged_by_variant"] == {"v": 125}
    assert target["warnings"] == [
        "No case was judged in which x was huge, though the signature allows it.",
        "No judged case reached N = 9, where a declared range ends.",
        "One.",
        "Two.",
    ]


@pytest.mark.parametrize("step", [1, -1])
def test_a_run_without_the_newer_facts_brings_no_false_warning(lf, step):
    old = {"cases": 1000, "traits": {"x": {"huge": 3}}}
    new = {"judged_by_variant": {"v": 100}, "unjudged_traits": {"x": ["huge"]}}
    assert merged_target(lf, *[old, new][::step])["warnings"] == []


def test_a_frozen_summary_gets_warnings_and_severities(lf):
    report = lf.json("report", ROOT / "tests/compat/report")
    assert all(isinstance(t["warnings"], list) for t in report["targets"])
    assert {f["severity"] for f in report["findings"]} <= {"high", "medium", "low"}


def test_every_report_shows_warnings_and_reasons_as_text(lf, open_report):
    facts = {"skipped": 3, "skipped_because": {REFUSAL: 3}, "not_checked": [REFUSAL]}
    folder = stored_run(lf, "out", [facts])
    shown = REFUSAL_SHOWN.split()

    page = open_report(folder)
    assert page.inner_text("h1.warned") == "No new findings; warnings for 1 target"
    assert page.locator("script, a:not([href^='#'])").count() == 0
    assert page.inner_text(".warning").split() == ["t:", *shown]
    assert page.inner_text(".reason").split() == ["3", "skipped:", *shown]

    body, one_line = read_markdown(lf, folder), REFUSAL_SHOWN.replace("\n", r"\n")
    assert not {element.tag for element in body.iter()} & {"a", "script", "h1"}
    assert "".join(body.find("ul/li").itertext()) == f"t: {one_line}"
    assert rows(body.findall("table")[-1]) == [["t", "3", "skipped", one_line]]

    (suite,) = read_junit(lf, folder)
    assert (suite.failures, suite.errors) == (0, 0)
    output = ElementTree.parse(lf.folder / "r.xml").findtext(".//system-out")
    assert f"\n3 skipped: {REFUSAL_SHOWN}\nwarning: {REFUSAL_SHOWN}\n" in output

    (invocation,) = read_sarif(lf, folder)["invocations"]
    warning, note = invocation["toolExecutionNotifications"]
    assert (warning["level"], note["level"]) == ("warning", "note")
    assert all(r"{{0}} \[link\]" in n["message"]["text"] for n in (warning, note))
    assert invocation["executionSuccessful"]


def test_many_warnings_are_folded_on_the_page(lf, open_report):
    page = open_report(stored_run(lf, "out", [{"not_checked": [f"{i}." for i in range(30)]}]))
    assert page.locator(".warning:visible").count() == 10
    page.click("summary")
    assert page.locator(".warning:visible").count() == 30


def test_a_green_run_with_a_warning_does_not_look_clean(lf):
    fuzz = ["fuzz", lf.write("k.c", KERNELS), *FUZZ, "-t", "clean"]
    assert "warning" not in lf(*fuzz, "--strict").stdout
    screen = lf(*fuzz, "-t", "choosy").stdout
    targets = by("name", lf.read("layoutfuzz-out/report.json")["targets"])
    assert targets["clean"]["warnings"] == []
    assert targets["choosy"]["warnings"][0] in " ".join(screen.split())
    assert screen.splitlines()[-1].endswith("; warnings for 1 target")


@pytest.mark.parametrize("split", [[], ["-j", 2], ["--shard", "1/2"]])
def test_strict_gives_2_for_a_warning_unless_a_finding_is_new(lf, split):
    fuzz = ["fuzz", lf.write("k.c", KERNELS), *FUZZ, *split, "--strict", "-t", "choosy"]
    assert "--strict: warnings for 1 target\n  choosy: Only " in lf(*fuzz, status=2).stderr
    assert "--strict" not in lf(*fuzz, "-t", "faulty", status=1).stderr


def test_strict_report_judges_the_merged_runs(lf):
    a = stored_run(lf, "a", [{"unreached_ends": ["N = 9"]}], shard=[0, 2])
    b = stored_run(lf, "b", [{"unreached_ends": []}], shard=[1, 2])
    lf("report", a)
    lf("report", a, b, "--strict")
    assert "N = 9" in lf("report", a, "--strict", status=2).stderr
    assert "--strict: Shard 0 of 2 is missing" in lf("report", b, "--strict", status=2).stderr
    lf("report", a, stored_run(lf, "c", findings=[{}]), "--strict", status=1)
