"""Findings have a severity, and lists put the highest first."""

import re
from xml.etree import ElementTree

import pytest
from reports import ALL_FORMATS, read_markdown, read_sarif, rows, stored_run
from support import copier

EVERYDAY = ["permuted", "gapped", "offset", "unit", "broadcast", "reversed", "empty"]
RARE = ["overlapping", "huge", "misaligned", "aliased", "field", "lazy"]
FAULTS = ["wrong-value", "unwritten", "input-modified", "crash", "hang"]
FAULTS += ["stray-read", "stray-write"]


@pytest.mark.parametrize(
    ("verdicts", "trait_lists", "severity"),
    [
        (FAULTS, [[], EVERYDAY], "high"),
        (FAULTS, [["gapped", trait] for trait in RARE], "medium"),
        (["refused"], [[], EVERYDAY], "medium"),
        (["refused"], [[trait] for trait in RARE], "low"),
    ],
)
def test_severity_follows_verdict_and_traits(lf, verdicts, trait_lists, severity):
    given = [{"verdict": v, "traits": traits} for v in verdicts for traits in trait_lists]
    findings = lf.json("report", stored_run(lf, "out", findings=given))["findings"]
    assert [f["severity"] for f in findings] == [severity] * len(given)


@pytest.mark.parametrize("step", [1, -1])
def test_the_most_everyday_witness_of_any_run_decides(lf, step):
    def run(name, *traits):
        witness = {"verdict": "crash", "traits": traits, "cause": name}
        return stored_run(lf, name, findings=[witness | {"witnesses": [witness]}])

    folders = [run("rare", "huge"), run("everyday", "gapped", "offset")]
    (finding,) = lf.json("report", *folders[::step])["findings"]
    assert (finding["traits"], finding["severity"]) == (["huge"], "high")


def test_every_report_puts_the_highest_first(lf):
    given = [
        {"verdict": "refused", "traits": ["huge"]},
        {"known": True},
        {"traits": ["huge"]},
        {},
    ]
    folder = stored_run(lf, "out", findings=given)
    assert [f["id"] for f in lf.json("report", folder, *ALL_FORMATS)["findings"]] == list("3120")
    new_then_known = ["high", "medium", "low", "high"]
    assert [row[1] for row in rows(read_markdown(lf, folder).find("table"))] == new_then_known
    page = (lf.folder / "r.html").read_text()
    assert re.findall(r'<h3>.*?class="severity (\w+)', page) == new_then_known
    tests = ElementTree.parse(lf.folder / "r.xml").findall(".//testcase/*")
    assert [re.search(r"severity +(\w+)", test.text)[1] for test in tests] == new_then_known
    results = read_sarif(lf, folder)["results"]
    assert [r["properties"]["severity"] for r in results] == new_then_known
    assert [r["level"] for r in results] == ["error", "warning", "note", "note"]


def test_the_screen_and_explain_show_it(lf):
    picky = copier(name="picky", before='if (xs[0] < 0 && M > 1) return lf_refuse(call, "no");')
    source = lf.write("k.c", picky + copier(name="wrong", read="from[i * xs[0] + j]"))
    build = [source, "--no-sanitizers"]
    screen = lf("fuzz", *build, "--engine", "random", "--cases", 300, "--seed", 1, status=1).stdout
    findings = lf.read("layoutfuzz-out/report.json")["findings"]
    assert [(f["target"], f["severity"]) for f in findings] == [
        ("wrong", "high"),
        ("picky", "medium"),
    ]
    assert re.findall(r"severity +(\w+)", screen) == ["high", "medium"]
    explained = lf.json("explain", *build, findings[1]["case"])
    assert explained["explanations"][0]["severity"] == "medium"
