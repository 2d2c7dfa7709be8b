"""Markdown, JUnit and SARIF reports, each read back by its own kind of reader."""

import junitparser
import pytest
from reports import (
    ALL_FORMATS,
    KERNELS,
    load,
    read_junit,
    read_markdown,
    read_sarif,
    rows,
    store,
    stored_run,
)

pytest_plugins = ["report_fixtures"]


def test_files_are_written_in_silence_and_markdown_is_the_default(lf, runs):
    assert lf("report", runs / "mixed", *ALL_FORMATS).stdout == ""
    assert lf("report", runs / "mixed").stdout == (lf.folder / "r.md").read_text()


def test_markdown(lf, runs):
    body = read_markdown(lf, runs / "mixed")
    assert body.findtext("h2") == "layoutfuzz: 1 new finding, 1 known; no case ran for 1 target"
    findings, targets = map(rows, body.findall("table")[:2])
    assert findings == [
        ["new", "high", "flat_write", "kernel", "wrong-value", "y permuted"],
        ["known", "medium", "picky", "kernel", "refused", "x reversed"],
    ]
    assert targets[2:] == [["clean", "300", "300", "0", "0"], ["idle", "300", "0", "0", "0"]]
    assert body.findtext("pre/code").rstrip().endswith(load(runs / "mixed")["findings"][0]["next"])


def test_markdown_stays_under_githubs_limit(lf, runs):
    run = load(runs / "hostile")
    long = "`" * 20000
    run["targets"] = [{**run["targets"][0], "name": f"{i}{long}", "cases": 0} for i in range(200)]
    run["findings"] = [
        {**run["findings"][0], "id": str(i), "target": t["name"], "variant": long, "cause": long}
        for i, t in enumerate(run["targets"])
    ]
    text = lf("report", store(lf, run)).stdout
    assert len(text.encode()) < 2**20
    assert "200 new findings" in text
    assert "And 150 more" in text


def test_every_report_shows_the_tolerance_and_the_values_needed(lf):
    explanation = {"tolerance": "rtol 0.01 would accept it", "needs_values": "a zero in x"}
    lf("report", stored_run(lf, "out", findings=[{"explanation": explanation}]), *ALL_FORMATS)
    for name in ALL_FORMATS[1::2]:
        assert all(part in (lf.folder / name).read_text() for part in explanation.values()), name


def test_junit(lf, runs):
    xml = read_junit(lf, runs / "mixed")
    assert (xml.tests, xml.failures, xml.skipped, xml.errors) == (4, 1, 1, 1)
    results = {suite.name: [result for case in suite for result in case.result] for suite in xml}
    assert {name: [type(result) for result in found] for name, found in results.items()} == {
        "flat_write": [junitparser.Failure],
        "picky": [junitparser.Skipped],
        "clean": [],
        "idle": [junitparser.Error],
    }
    assert [(suite.tests, len(list(suite))) for suite in xml] == [(1, 1)] * 4
    finding, failure = load(runs / "mixed")["findings"][0], results["flat_write"][0]
    assert (failure.type, failure.message) == ("wrong-value", finding["detail"])
    assert "expected" in failure.text
    assert failure.text.rstrip().endswith(finding["next"])


def test_sarif(lf, runs):
    run = read_sarif(lf, runs / "mixed")
    assert [(r["ruleId"], r["level"], bool(r["suppressions"])) for r in run["results"]] == [
        ("wrong-value", "error", False),
        ("refused", "note", True),
    ]
    for result, name in zip(run["results"], ["flat_write", "picky"], strict=True):
        assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
        place = result["locations"][0]["physicalLocation"]
        assert place["artifactLocation"]["uri"] == "src/kernels.c"
        assert f"LF_TARGET({name}," in KERNELS.splitlines()[place["region"]["startLine"] - 1]
    assert not run["invocations"][0]["executionSuccessful"]
    other_seed = read_sarif(lf, runs / "fresh")
    assert other_seed["invocations"][0]["executionSuccessful"]
    prints = [result["partialFingerprints"] for result in run["results"] + other_seed["results"]]
    assert prints[0] != prints[1] == prints[2]
    hashes = [each["primaryLocationLineHash"] for each in prints]
    assert hashes[0] != hashes[1] == hashes[2]


def test_sarif_for_github_has_a_file_and_line_for_each_result_and_no_known_finding(lf, runs):
    run = load(runs / "mixed")
    for target in run["targets"]:
        target |= {"file": "", "line": 0}
    lf("report", store(lf, run), "--sarif", "r.sarif", "--sarif-new-only")
    (result,) = lf.read("r.sarif")["runs"][0]["results"]
    place = result["locations"][0]["physicalLocation"]
    assert result["ruleId"] == "wrong-value" and place["region"] == {"startLine": 1}
    assert place["artifactLocation"]["uri"].endswith(run["findings"][0]["case"].split("/")[-1])


@pytest.mark.parametrize(
    ("file", "uri"),
    [
        ("./a b/c:d.c", "a%20b/c%3Ad.c"),
        ("../k.c", "../k.c"),
        ("{here}/src/k.c", "src/k.c"),
        ("{here}-link/k.c", "k.c"),
        ("{here}-other/k#.c", "file://{here}-other/k%23.c"),
    ],
)
def test_sarif_paths(lf, runs, file, uri):
    lf.write("k.c", "")
    lf.folder.with_name(lf.folder.name + "-link").symlink_to(lf.folder)
    run = load(runs / "fresh")
    run["targets"][0]["file"] = file.format(here=lf.folder)
    place = read_sarif(lf, store(lf, run))["results"][0]["locations"][0]["physicalLocation"]
    assert place["artifactLocation"]["uri"] == uri.format(here=lf.folder)
