"""`layoutfuzz report` merges runs."""

import copy

import pytest
from reports import (
    by,
    load,
    store,
)

pytest_plugins = ["report_fixtures"]


def test_counts_and_traits_of_a_target_are_summed(lf, runs):
    merged = lf.json("report", runs / "mixed", runs / "fresh")
    assert [(run["engine"], run["seed"]) for run in merged["runs"]] == [
        ("random", 1),
        ("random", 2),
    ]
    targets = by("name", merged["targets"])
    assert {name: t["cases"] for name, t in targets.items()} == {
        "flat_write": 300,
        "picky": 600,
        "clean": 600,
        "idle": 300,
    }
    parts = [by("name", load(runs / name)["targets"])["clean"] for name in ("mixed", "fresh")]
    assert targets["clean"]["traits"]["x"]["gapped"] == sum(
        p["traits"]["x"]["gapped"] for p in parts
    )


@pytest.mark.parametrize("order", [("mixed", "fresh"), ("fresh", "mixed")])
def test_a_finding_is_new_if_any_run_says_so(lf, runs, order):
    assert by("target", load(runs / "mixed")["findings"])["picky"]["known"]
    findings = lf.json("report", *(runs / name for name in order))["findings"]
    assert sorted((f["target"], f["known"]) for f in findings) == [
        ("flat_write", False),
        ("picky", False),
    ]
    picky = by("target", findings)["picky"]
    assert picky["case"].startswith("fresh/")
    assert [(w["cause"], w["known"]) for w in picky["witnesses"]] == [("x reversed", False)]


@pytest.mark.parametrize("step", [1, -1])
def test_witnesses_are_united_and_the_worst_survey_cell_stays(lf, runs, step):
    whole = load(runs / "stray")
    halves = copy.deepcopy(whole), copy.deepcopy(whole)
    for half, lacks in zip(halves, ["gapped", "reversed"], strict=True):
        finding = half["findings"][0]
        finding["witnesses"] = [w for w in finding["witnesses"] if w["traits"] != [lacks]]
        half["targets"][0]["survey"]["kernel"]["x"][lacks] = "ok"
    merged = lf.json("report", *[store(lf, halves[0], "a"), store(lf, halves[1], "b")][::step])
    assert sorted(w["cause"] for w in merged["findings"][0]["witnesses"]) == [
        "x gapped",
        "x reversed",
    ]
    assert merged["targets"][0]["survey"] == whole["targets"][0]["survey"]


def test_exhaustive_shards_add_up(lf, runs):
    fuzz = ["fuzz", runs / "src/kernels.c", "-t", "clean", "--engine", "exhaustive"]
    fuzz += ["--max-extent", 2, "--max-stride", 2, "--max-offset", 0]
    whole = lf.json(*fuzz)["targets"][0]
    lf(*fuzz, "--shard", "0/2", "--out", "a")
    lf(*fuzz, "--shard", "1/2", "--out", "b")
    lf(*fuzz, "--shard", "1/2", "--out", "cut", "--cases", 3)
    assert lf.json("report", "a", "b")["targets"][0]["exhaustive"] == whole["exhaustive"]
    assert "incomplete" not in lf("report", "a", "b").stdout
    assert "incomplete" in lf("report", "a", "cut").stdout


def test_a_folder_counts_once_and_merged_json_can_be_read_again(lf, runs):
    once = lf.json("report", runs / "mixed", runs / "stray")
    assert lf.json("report", runs / "mixed", runs / "stray", f"{runs}/mixed/.") == once
    assert lf.json("report", store(lf, once)) == once
