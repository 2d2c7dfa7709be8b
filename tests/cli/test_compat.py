"""What users have stored and built keeps working. The files are frozen: see tests/compat/."""

import json
import subprocess
from xml.etree import ElementTree

import pytest
from support import ROOT

COMPAT = ROOT / "tests" / "compat"
RESULTS = json.loads((COMPAT / "results.json").read_text())


@pytest.fixture
def frozen(lf):
    """Built with no header of the current version in reach."""
    command = ["cc", "-shared", "-fPIC", "-O1", COMPAT / "targets.c", "-o", lf.folder / "frozen.so"]
    subprocess.run(command, check=True)
    return "frozen.so"


def assert_frozen_results(lf, source, *cases):
    run = lf.json("replay", source, *cases, "--values", "--strict", "--timeout", 0.5)
    assert len(run["results"]) == len(cases) == len(RESULTS)
    for case, result in zip(cases, run["results"], strict=True):
        expected = RESULTS[case.name]
        assert result["verdicts"] == expected["verdicts"], case
        assert result["inputs"] == expected["inputs"], case
        for variant, outputs in expected["outputs"].items():
            assert result["outputs"][variant] == outputs, case


def test_frozen_cases_give_their_verdicts_and_values(lf, frozen):
    assert_frozen_results(lf, frozen, *(COMPAT / "cases").iterdir())


def test_the_frozen_source_gives_the_same_under_the_current_header(lf):
    source = (COMPAT / "targets.c").read_text().replace('"layoutfuzz.h"', "<layoutfuzz.h>")
    assert_frozen_results(lf, lf.write("current.c", source), *(COMPAT / "cases").iterdir())


def test_frozen_cases_keep_their_meaning_when_written_again(lf, frozen):
    rewritten = []
    for case in (COMPAT / "cases").iterdir():
        lf("accept", frozen, case, "--corpus", case.stem, "--timeout", 0.5)
        [stored] = (lf.folder / case.stem).rglob("*.json")
        rewritten.append(stored.rename(lf.folder / case.name))
    assert_frozen_results(lf, frozen, *rewritten)
    assert lf.read("values-real.json")["note"] == 'café, "quoted"'
    assert lf.read("layout-offset.json")["tensors"]["x"]["storage_bytes"] == 4096


def test_a_target_built_against_the_frozen_header_is_listed_and_fuzzed(lf, frozen):
    [scale] = lf.json("list", frozen, "-t", "scale")["targets"]
    assert (scale["variants"], scale["reference"]) == (["staged", "direct"], True)
    assert (scale["file"], scale["line"]) == ("frozen.c", 77)
    run = lf.json("fuzz", frozen, "-t", "scale", "-t", "copy", "--cases=1500", "--seed=1", status=1)
    assert {(f["target"], f["variant"]) for f in run["findings"]} == {("scale", "direct")}


def test_a_frozen_summary_opens_in_every_report(lf):
    stored = json.loads((COMPAT / "report" / "report.json").read_text())
    files = ["--html=r.html", "--junit=r.xml", "--sarif=r.sarif", "--markdown=r.md"]
    merged = lf.json("report", COMPAT / "report", *files)

    def facts(run):
        keys = ["id", "target", "variant", "verdict", "operands", "traits", "known", "case"]
        return sorted([f[key] for key in keys] for f in run["findings"])

    assert facts(merged) == facts(stored)
    assert [t["cases"] for t in merged["targets"]] == [t["cases"] for t in stored["targets"]]
    new = [f for f in stored["findings"] if not f["known"]]
    assert 0 < len(new) < len(stored["findings"])
    assert len(ElementTree.parse(lf.folder / "r.xml").findall(".//failure")) == len(new)
    assert len(lf.read("r.sarif")["runs"][0]["results"]) == len(stored["findings"])
    for page in ["r.html", "r.md"]:
        assert all(f["case"] in (lf.folder / page).read_text() for f in new)
