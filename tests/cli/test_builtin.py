"""The main job: the built-in targets, their founding bugs and their corpus."""

import math

import pytest
from support import ENGINES, ROOT

FAMILIES = ["lfilter", "overlap_add", "batchnorm", "categorical_sample", "logits_loss"]

TRIGGERS = [
    ("lfilter_backward", {"dy": ([32, 10, 1000], [10000, 1, 10])}, "refused"),
    ("logits_loss", {"x": ([2, 3, 4], [4, 8, 1]), "weight": ([5, 4],)}, "refused"),
    ("logits_loss", {"x": ([2, 3, 4], [24, 8, 1]), "weight": ([5, 4],)}, "ok"),
    ("categorical_sample", {"probs": ([1, 2, 1, 3, 1, 2],), "u": ([4, 1, 2, 1, 3, 1],)}, "refused"),
    ("batchnorm", {"x": ([1, 2, 3, 1], [6, 1, 2, 1])}, "wrong-value"),
    ("batchnorm", {"x": ([1, 2, 3, 1], [6, 1, 2, 2])}, "ok"),
]


@pytest.mark.parametrize(("target", "tensors", "verdict"), TRIGGERS)
def test_reported_triggers_typed_by_hand(lf, target, tensors, verdict):
    result = lf.json("replay", lf.case(target, **tensors), status=int(verdict != "ok"))
    assert result["results"][0]["verdicts"] == {"view": verdict, "reshape": "ok"}


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.slow
def test_each_engine_rediscovers_every_family(lf, engine):
    run = lf.json("fuzz", "--no-corpus", "--engine", engine, "--cases", 2000, "--seed", 1, status=1)
    assert run == lf.read("layoutfuzz-out/report.json")
    assert run["engine"] == engine
    assert [t["cases"] for t in run["targets"]] == [2000] * 10
    assert all(t["skipped"] + t["unstable"] <= 100 for t in run["targets"])
    assert {f["variant"] for f in run["findings"]} == {"view"}
    for family in FAMILIES:
        assert any(f["target"].startswith(family) for f in run["findings"]), family
    silent = [
        f for f in run["findings"] if f["target"] == "batchnorm" and f["verdict"] != "refused"
    ]
    assert [(f["verdict"], f["operands"], f["traits"]) for f in silent] == [
        ("wrong-value", ["x"], ["permuted", "unit"])
    ]

    witnesses = [w for f in run["findings"] for w in f["witnesses"]]
    replayed = lf.json("replay", *[w["case"] for w in witnesses], status=1)["results"]
    for witness, result in zip(witnesses, replayed, strict=True):
        assert result["verdicts"] == {"view": witness["verdict"], "reshape": "ok"}
        case = lf.read(witness["case"])
        assert "expect" not in case
        assert all(math.prod(t["shape"]) <= 12 for t in case["tensors"].values())


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_opening_pass_soon_finds_the_silent_batchnorm_bug(lf, seed):
    run = lf.json(
        "fuzz", "--no-corpus", "-t", "batchnorm", "--cases", 200, "--seed", seed, status=1
    )
    assert "wrong-value" in [f["verdict"] for f in run["findings"]]


def test_with_its_corpus_everything_is_known(lf):
    run = lf.json("fuzz", "--engine", "random", "--no-sanitizers", "--cases", 5000, "--seed", 2)
    assert len(run["findings"]) >= 13
    assert all(f["known"] for f in run["findings"])
    assert sum(f["found_after"] > 0 for f in run["findings"]) >= 13


def test_every_corpus_case_has_a_note_and_expects_reshape_to_pass(lf):
    cases = [lf.read(path) for path in (ROOT / "corpus").rglob("*.json")]
    assert len({case["target"] for case in cases}) == 10
    assert all(case["note"] and case["expect"]["reshape"] == "ok" for case in cases)


def test_list(lf):
    targets = lf.json("list", "-t", "overlap_*", "-t", "lfilter")["targets"]
    assert len(targets) == 5
    assert all(t["variants"] == ["view", "reshape"] and t["reference"] for t in targets)
    assert "hop: 1..8" in lf("list").stdout
