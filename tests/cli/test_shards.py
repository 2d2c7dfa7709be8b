"""Splitting a run, by --shard or a Slurm job array, and putting it together again."""

import json
from collections import Counter

import pytest
from support import copier

FUZZ = ["fuzz", "k.c", "--engine", "random", "--cases", 300]
EXHAUSTIVE = ["--engine", "exhaustive", "--max-extent", 2, "--max-stride", 3, "--max-offset", 0]


def task(number, first, last, step, count):
    values = {"JOB_ID": 4711, "TASK_ID": number, "TASK_MIN": first, "TASK_MAX": last}
    values |= {"TASK_STEP": step, "TASK_COUNT": count}
    return {f"SLURM_ARRAY_{name}": str(value) for name, value in values.items()}


@pytest.mark.parametrize(
    ("place", "shard"),
    [
        ((0, 0, 3, 1, 4), [0, 4]),
        ((4, 1, 4, 1, 4), [3, 4]),
        ((30, 10, 40, 10, 4), [2, 4]),
        ((3, 1, 5, 1, 3), [1, 3]),
        ((7, 7, 7, 1, 1), [0, 1]),
    ],
)
def test_a_job_array_gives_the_shard_and_the_seed(lf, place, shard):
    lf.write("k.c", copier())
    run = json.loads(lf(*FUZZ, "--json", env=task(*place)).stdout)
    assert (run["shard"], run["seed"]) == (shard, 4711)


def test_options_overrule_a_job_array_and_an_uneven_one_needs_them(lf):
    lf.write("k.c", copier())
    uneven = task(2, 1, 8, 1, 3)
    assert "give --shard I/N" in lf(*FUZZ, env=uneven, status=2).stderr
    run = json.loads(lf(*FUZZ, "--json", "--shard", "1/3", "--seed", 5, env=uneven).stdout)
    assert (run["shard"], run["seed"]) == ([1, 3], 5)


def test_two_shards_run_each_exhaustive_case_exactly_once(lf):
    """The kernel itself logs each layout that is not row-major, as the oracle's copies are."""
    log = r"""
  if (xs[0] != N || xs[1] != 1 || ys[0] != N || ys[1] != 1) {
    FILE *log = fopen(getenv("LOG"), "a");
    fprintf(log, "%ld %ld %ld %ld %ld %ld\n", M, N, xs[0], xs[1], ys[0], ys[1]);
    fclose(log);
  }"""
    lf.write("k.c", "#include <stdio.h>\n" + copier(before=log))

    def calls(name, *args, env):
        lf("fuzz", "k.c", *EXHAUSTIVE, *args, env={"LOG": name} | env)
        return Counter((lf.folder / name).read_text().splitlines())

    whole = calls("whole.log", "--out", "whole", env={})
    parts = [calls(f"{n}.log", env=task(n, 1, 2, 1, 2)) for n in (1, 2)]
    assert len(whole) > 200
    assert set(whole.values()) == {1}
    assert parts[0] + parts[1] == whole
    merged = lf.json("report", "layoutfuzz-out")["targets"][0]
    alone = lf.read("whole/report.json")["targets"][0]
    assert (merged["cases"], merged["exhaustive"]) == (alone["cases"], alone["exhaustive"])


@pytest.mark.parametrize("folders", [["all"] * 4, ["a", "b", "c", "d"]])
def test_report_merges_shards_and_names_those_that_are_missing(lf, folders):
    lf.write("k.c", copier(read="from[i * xs[0] + j]"))

    def run_shards(*indices):
        for i in indices:
            lf(*FUZZ, "--seed", 1, "--shard", f"{i}/4", "--out", folders[i], status=1)

    run_shards(0, 2, 2)
    done = lf("report", folders[0], folders[2], "--json", "--markdown", "r.md", "--html", "r.html")
    assert [(s["of"], s["shards"]) for s in json.loads(done.stdout)["missing_shards"]] == [
        (4, [1, 3])
    ]
    for text in done.stderr, (lf.folder / "r.md").read_text():
        assert "Shards 1, 3 of 4 are missing" in text
    assert "2 shards missing" in (lf.folder / "r.html").read_text()

    run_shards(1, 3)
    merged = lf.json("report", *folders)
    assert merged["missing_shards"] == []
    assert merged["targets"][0]["cases"] == 1200
    assert [f["operands"] for f in merged["findings"]] == [["x"]]


def test_a_search_that_lacks_a_shard_is_not_complete(lf):
    lf.write("k.c", copier())
    lf("fuzz", "k.c", *EXHAUSTIVE, "--shard", "0/2")
    assert not lf.json("report", "layoutfuzz-out")["targets"][0]["exhaustive"]["complete"]


def test_the_shards_of_an_older_split_do_not_stand_in(lf):
    lf.write("k.c", copier())
    for seed, shard in (1, "0/2"), (1, "1/2"), (2, "0/2"):
        lf(*FUZZ, "--seed", seed, "--shard", shard)
    (split,) = lf.json("report", "layoutfuzz-out")["missing_shards"]
    assert (split["seed"], split["shards"]) == (2, [1])
