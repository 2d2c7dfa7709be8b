"""The engines' pool, `corpus merge|prune|coverage`, and keeping the corpus in step with fixes."""

import json
import shutil

import pytest
from support import ROOT, copier

GUIDED = ["libfuzzer", "afl"]
IGNORES_LAST_STRIDE = "from[i * xs[0] + j]"
# It gives comparison feedback nothing to solve.
HASH = "(M * 2654435761u + N * 40503u + xs[0] * 97) % 1000003"
LOG_LAYOUT = r"""
  static FILE *log;
  if (!log) setvbuf(log = fopen("log", "a"), NULL, _IOLBF, 0);
  fprintf(log, "%ld %ld %ld %ld %ld %ld\n", M, N, xs[0], xs[1], ys[0], ys[1]);"""
BRANCHES = """
  static volatile int path;
  if (M == 3) {
    path = 1;
  } else {
    path = 2;
  }
  if (xs[1] < 0) {
    path = 3;
  }
  if (M == 1000 && N == 1000) {
    path = 4;
  }"""


def pool(lf, out="layoutfuzz-out"):
    return {path.name: path.read_bytes() for path in (lf.folder / out / "inputs/copy").iterdir()}


def missed(lf, *args):
    (file,) = lf.json("corpus", "coverage", "k.c", *args)["files"]
    assert file["file"] == "k.c"
    lines = (lf.folder / "k.c").read_text().splitlines()
    return [lines[n - 1].strip() for n in file["missed"] if "path" in lines[n - 1]]


@pytest.mark.parametrize(("first", "second"), [GUIDED, GUIDED[::-1]])
def test_the_next_run_starts_from_the_inputs_under_the_other_engine(lf, first, second):
    lf.write("k.c", "#include <stdio.h>\n" + copier(before=LOG_LAYOUT))

    def layouts(*args):
        (lf.folder / "log").unlink(missing_ok=True)
        lf(args[0], "k.c", *args[1:])
        return set((lf.folder / "log").read_text().splitlines())

    layouts("fuzz", "--engine", first, "--no-opening", "--seed", 1, "--cases", 1000)
    kept = pool(lf)
    assert len(set(kept.values())) == len(kept) > 10
    wanted = layouts("replay", "-t", "copy", *(f"layoutfuzz-out/inputs/copy/{n}" for n in kept))
    again = ["fuzz", "--engine", second, "--no-opening", "--seed", 2, "--cases", 40 * len(kept)]
    assert wanted <= layouts(*again)
    assert lf.read("layoutfuzz-out/report.json")["targets"][0]["started_from"]["inputs"] == len(
        kept
    )
    assert not wanted <= layouts(*again, "--no-corpus")
    assert kept.items() <= pool(lf).items()


@pytest.mark.parametrize("engine", GUIDED)
def test_a_regression_case_seeds_the_engine(lf, engine):
    """The fault shows in fuzzing workers only, so replaying the corpus does not meet it."""
    value = (41 * 2654435761 + 43 * 40503 + 1777 * 97) % 1000003
    needle = f'if ({HASH} == {value} && getenv("LAYOUTFUZZ_SLOT_FOLDER")) return LF_OK;'
    lf.write("k.c", copier(before=needle))
    lf.case("copy", "corpus/seed.json", x=([41, 43], [1777, 1]))
    fuzz = ["fuzz", "k.c", "--engine", engine, "--no-opening", "--seed", 1, "--cases", 500]
    assert lf.json(*fuzz)["targets"][0]["unconfirmed"] > 0
    fresh = lf.json(*fuzz, "--no-corpus")["targets"][0]
    assert (fresh["unconfirmed"], fresh["started_from"]) == (0, {"inputs": 0, "cases": 0})


def test_the_pool_is_bounded_and_the_random_engine_ignores_it(lf):
    lf.write("k.c", copier())
    random = ["fuzz", "k.c", "--engine", "random", "--cases", 500, "--seed", 1]
    digest = lf.json(*random)["targets"][0]["digest"]
    for n in range(4200):
        lf.write(f"layoutfuzz-out/inputs/copy/{n}", "\0\0\0\0\0\0" + chr(n))
    lf("fuzz", "k.c", "--cases", 7000)
    assert len(pool(lf)) == 4096
    assert lf.json(*random)["targets"][0]["digest"] == digest


def test_coverage_names_the_lines_that_no_case_reaches(lf):
    lf.write("k.c", copier(before=BRANCHES))
    lf.case("copy", "corpus/a.json", x=([3, 2],))
    assert missed(lf) == ["path = 2;", "path = 3;", "path = 4;"]
    assert missed(lf, lf.case("copy", x=([2, 2], [2, -1]))) == ["path = 1;", "path = 4;"]
    assert "k.c " in lf("corpus", "coverage", "k.c").stdout


def test_coverage_counts_what_ran_before_a_crash(lf):
    lf.write("k.c", copier(before=BRANCHES.replace("path = 3;", "path = 3; _exit(1);")))
    assert "path = 3; _exit(1);" not in missed(lf, lf.case("copy", x=([2, 2], [2, -1])))


def test_merge_and_prune_of_inputs_lose_no_coverage(lf):
    lf.write("k.c", copier(before=BRANCHES.replace("1000 &&", "0 &&")))
    for seed, engine in enumerate(GUIDED):
        lf("fuzz", "k.c", "--engine", engine, "--seed", seed, "--cases", 4000, "--out", engine)
    assert missed(lf, *GUIDED) == ["path = 4;"]
    merged = lf.json("corpus", "merge", "k.c", *GUIDED, "--out", "all")["inputs"]
    assert 0 < merged["after"] == len(pool(lf, "all")) < sum(len(pool(lf, e)) for e in GUIDED)
    assert missed(lf, "all") == ["path = 4;"]
    again = lf.json("corpus", "merge", "k.c", *GUIDED, "--out", "all")["inputs"]
    assert again["after"] == again["before"]

    before, lines = len(pool(lf, "libfuzzer")), missed(lf, "libfuzzer")
    pruned = lf.json("corpus", "prune", "k.c", "--out", "libfuzzer")["inputs"]
    assert pruned["before"] == before > pruned["after"] == len(pool(lf, "libfuzzer"))
    assert missed(lf, "libfuzzer") == lines


def test_merge_and_prune_keep_every_case_with_a_remark(lf):
    lf.write("k.c", copier(before=BRANCHES + " if (N == 5) return LF_OK;"))

    def write(name, shape, **remarks):
        lf.write(name, json.dumps({"target": "copy", "tensors": {"x": {"shape": shape}}} | remarks))

    def stems(folder):
        return sorted(path.stem for path in (lf.folder / folder).rglob("*.json"))

    write("corpus/noted.json", [3, 1], note="bug 7")
    write("corpus/expected.json", [3, 1], expect={"kernel": "ok"})
    write("corpus/spare.json", [3, 1])
    write("corpus/else.json", [2, 1])
    write("corpus/fails.json", [2, 5])
    write("corpus/fails-too.json", [2, 5], seed=1)
    shutil.copytree(lf.folder / "corpus", lf.folder / "theirs")
    lines = missed(lf)
    assert "would remove corpus/spare.json" in lf("corpus", "prune", "k.c", "--dry-run").stdout
    assert lf.json("corpus", "prune", "k.c")["cases"]["removed"] == ["corpus/spare.json"]
    assert stems("corpus") == ["else", "expected", "fails", "fails-too", "noted"]
    assert missed(lf) == lines

    write("theirs/other-note.json", [3, 1], note="bug 8")
    lf.case("copy", "theirs/reversed.json", x=([2, 2], [2, -1]))
    added = lf.json("corpus", "merge", "k.c", "theirs")["cases"]["added"]
    assert added == ["corpus/copy/other-note.json", "corpus/copy/reversed.json"]
    assert missed(lf) == ["path = 4;"]


def test_the_shipped_corpus_reaches_the_kernels(lf):
    coverage = lf.json("corpus", "coverage")
    files = {file["file"] for file in coverage["files"]}
    assert files >= {f"kernels/{path.name}" for path in (ROOT / "kernels").glob("*.c")}
    assert all(name.startswith("kernels/") for name in files)
    assert coverage["inputs"] == 0
    assert coverage["reached"] >= 0.95 * coverage["lines"]


def test_fuzz_names_fixed_cases_and_the_command_that_updates_them(lf):
    fuzz = ["fuzz", "k.c", "--engine", "random", "--cases", 500, "--seed", 1, "--corpus", "my set"]
    lf.write("k.c", copier(read=IGNORES_LAST_STRIDE))
    lf(*fuzz, status=1)
    cases = lf.json("accept", "k.c", "layoutfuzz-out/findings", "--corpus", "my set")["accepted"]
    lf.write("k.c", copier(before="if (N == 777) return LF_OK;"))
    unexpected = lf.case("copy", "my set/new.json", x=([1, 777],))
    shown = lf(*fuzz, status=1).stdout
    run = lf.read("layoutfuzz-out/report.json")
    assert sorted(run["targets"][0]["fixed_cases"]) == sorted(entry["case"] for entry in cases)
    for text in shown, lf("report", "layoutfuzz-out").stdout:
        assert cases[0]["case"] in text
        assert run["accept_fixed"] in text

    assert lf.shell(run["accept_fixed"]).returncode == 0
    assert all(lf.read(entry["case"])["expect"] == {"kernel": "ok"} for entry in cases)
    assert "expect" not in lf.read(unexpected)
    assert "accept_fixed" not in lf.json(*fuzz, status=1)


def test_accept_passes_over_witnesses_that_no_longer_fail(lf):
    fuzz = ["fuzz", "k.c", "--engine", "random", "--cases", 500, "--seed", 1]
    lf.write("k.c", copier(read=IGNORES_LAST_STRIDE))
    old = lf.json(*fuzz, status=1)["findings"][0]["case"]
    lf.write("k.c", copier(write="to[i * ys[0] + j]"))
    lf(*fuzz, status=1)
    result = lf.json("accept", "k.c", "layoutfuzz-out/findings")
    assert old in result["stale"]
    assert {entry["expect"]["kernel"] == "ok" for entry in result["accepted"]} == {False}
    assert lf.json("accept", "k.c", old)["accepted"][0]["expect"] == {"kernel": "ok"}


@pytest.mark.long
def test_ci_turns_red_for_a_regression_in_a_reshape_kernel(lf):
    for folder in "kernels", "fuzz/targets", "oracle/reference", "corpus/lfilter_backward":
        shutil.copytree(ROOT / folder, lf.folder / folder)
    kernels = ["lfilter", "copy", "element", "kernel", "memory_format", "strided"]
    sources = [
        *(f"kernels/{name}.c" for name in kernels),
        *(f"fuzz/targets/{name}.c" for name in ["builtin", "lfilter"]),
        *(f"oracle/reference/{name}.c" for name in ["flat", "lfilter"]),
    ]
    ci = ["fuzz", *sources, "-t", "lfilter_backward", "--cases", 500, "--seed", 1, "--", "-I."]
    assert {f["known"] for f in lf.json(*ci)["findings"]} == {True}

    # The copy that reshape falls back on now walks its source as if that were contiguous.
    right = "  strided_copy(&copy, tensor);\n"
    wrong = (
        "  strided flat = strided_relabel(tensor, rank, shape);\n  strided_copy(&copy, &flat);\n"
    )
    text = (lf.folder / "kernels/copy.c").read_text()
    assert right in text
    lf.write("kernels/copy.c", text.replace(right, wrong))
    fresh = [f for f in lf.json(*ci, status=1)["findings"] if not f["known"]]
    assert {(f["variant"], *f["operands"]) for f in fresh} == {("reshape", "dy")}


def test_a_finding_has_one_id_whether_the_corpus_or_an_engine_showed_it(lf):
    lf.write("k.c", copier(read="from[i * xs[0] + j]"))
    (fuzzed,) = lf.json("fuzz", "k.c", "--cases", 2000, "--seed", 1, status=1)["findings"]
    lf("accept", "k.c", "layoutfuzz-out/findings")
    (replayed,) = lf.json("fuzz", "k.c", "--cases", 1, "--seed", 1)["findings"]
    assert (replayed["found_after"], replayed["id"]) == (0, fuzzed["id"])
    merged = lf.json("corpus", "merge", "k.c", "layoutfuzz-out/inputs", "--out", "other")
    assert merged["inputs"]["after"] > 0


def test_a_mistyped_target_in_its_own_folder_is_named(lf):
    lf.case("copy", "corpus/copy/good.json")
    lf.case("cop", "corpus/copy/slip.json")
    assert "slip.json: passed over" in lf("replay", lf.write("k.c", copier())).stderr
