"""Input as people bring it: read like clean input, or refused at once with its cause."""

import json
import subprocess

import pytest
from support import ROOT, copier

CLEAN = {
    "target": "batchnorm",
    "seed": 7,
    "tensors": {"x": {"dtype": "f32", "shape": [1, 2, 3, 1], "strides": [6, 1, 2, 1]}},
}
TEXT = json.dumps(CLEAN, indent=2)


def with_x(**keys):
    return json.dumps(CLEAN | {"tensors": {"x": CLEAN["tensors"]["x"] | keys}})


def test_every_spelling_reads_like_the_clean_case(lf):
    spellings = [
        TEXT,
        "\ufeff" + TEXT,
        TEXT.replace("\n", "\r\n"),
        json.dumps(dict(reversed(CLEAN.items())), separators=(",", ":")),
        *(with_x(dtype=name) for name in ["float32", "torch.float32", "F32"]),
    ]
    names = [lf.write(f"mes cas/été {n}.json", text) for n, text in enumerate(spellings)]
    results = lf.json("replay", *names, "--values", status=1)["results"]
    assert [result.pop("case") for result in results] == names
    assert results[0]["verdicts"]["view"] == "wrong-value"
    assert all(result == results[0] for result in results)


@pytest.mark.parametrize("engine", ["libfuzzer", "afl"])
def test_paths_may_hold_spaces_and_accents(lf, engine):
    source = lf.write("mon noyau/é t.c", copier(read="from[i * xs[0] + j]"))
    places = ["--out=-ré sultats", "--corpus", "mes cas"]
    run = lf("fuzz", source, "--engine", engine, "--cases", 2000, *places, status=1)
    assert lf.shell(run.stdout.splitlines()[-1].split(": ")[1]).returncode == 0
    assert lf.json("fuzz", source, "--cases", 2000, *places)["targets"][0]["started_from"]["inputs"]
    assert lf.json("corpus", "coverage", source, *places)["files"][0]["file"] == source


BAD_CASES = {
    "key": (TEXT.replace("tensors", "tensor"), "did you mean 'tensors'?"),
    "first key": (TEXT.replace("target", "traget"), "did you mean 'target'?"),
    "tensor's key": (TEXT.replace("strides", "stirdes"), "did you mean 'strides'?"),
    "target": (TEXT.replace("batchnorm", "batch_norm"), "did you mean 'batchnorm'?"),
    "dtype": (with_x(dtype="flaot32"), "'flaot32' is no dtype; the signature has f32|f64"),
    "Python's NaN": (with_x(fill=float("nan")), 'so write "nan"'),
    "empty": ("", "line 1"),
    "format": ('{"layoutfuzz": 2, "target": "batchnorm"}', "this version reads format 1"),
    "nesting": ('{"note": ' + "[" * 100000, "nest deeper than the limit of 32"),
    "rank": (with_x(shape=[1] * 9), "9 dims are over the limit of 8"),
    "elements": (with_x(shape=[1, 2, 4096, 2049]), "over the limit of 2^24 elements"),
    "elements that wrap": (with_x(shape=[2**32, 2**32, 1, 1]), "over the limit of 2^24 elements"),
    "stride": (with_x(strides=[1, 2**63 - 1, 1, 1]), "over the limit of 2^39 bytes"),
    "negative stride": (with_x(strides=[1, -(2**63), 1, 1]), "over the limit of 2^39 bytes"),
    "sum of strides": (with_x(strides=[1, 2**36, 2**36, 1]), "over the limit of 2^39 bytes"),
    "offset": (with_x(offset=2**62), "over the limit of 2^39 bytes"),
    "past 64 bits": (with_x(offset=2**64), "too big integer"),
}


@pytest.mark.parametrize(("text", "cause"), BAD_CASES.values(), ids=BAD_CASES)
def test_a_bad_case_is_refused_with_its_cause(lf, text, cause):
    message = lf("replay", lf.write("c.json", text), "--no-sanitizers", status=2).stderr
    assert message.startswith("layoutfuzz: c.json: ")
    assert cause in message


def test_a_file_over_the_limit_is_refused(lf):
    with open(lf.folder / "c.json", "wb") as sparse:
        sparse.truncate(2**28 + 1)
    assert "c.json is over the limit of 256 MiB" in lf("replay", "c.json", status=2).stderr


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["fuzz", "--egnine", "afl"], "did you mean '--engine'?"),
        (["fuzz", "--engine", "libfuzer"], "did you mean 'libfuzzer'?"),
        (["fuzz", "-t", "lfitler"], "did you mean 'lfilter'?"),
        (["fuzz", "--shard", "2/2"], "I from 0 to N-1"),
        (["repaly"], "did you mean 'replay'?"),
        (["corpus", "prun"], "did you mean 'prune'?"),
        (["corpus"], "merge, prune or coverage"),
        (["corpus", "merge", "absent"], "there is no folder absent"),
        (["corpus", "prune"], "nothing to prune"),
        (["corpus", "prune", "k.so"], "needs a .c or .cpp SOURCE"),
    ],
)
def test_a_bad_command_line_is_refused_with_its_cause(lf, args, cause):
    assert cause in lf(*args, status=2).stderr


def test_links_that_lead_back_up_a_corpus_are_followed_once(lf):
    lf.write("cases/c.json", TEXT)
    for name in "ab":
        (lf.folder / "cases" / name).symlink_to(".")
    assert len(lf.json("replay", "cases", status=1)["results"]) == 1


@pytest.mark.parametrize("name", ["../../up", "..", "a b; touch ran $(touch ran)", "-x/@@"])
def test_a_targets_name_stays_a_name(lf, name):
    registration = f"""
LF_ON_LOAD(odd) {{
  static const lf_variant v = {{"../v", copy}};
  lf_register(&(lf_target){{sizeof(lf_target), "{name}", "x: f32[M, N] -> y: f32[M, N]", &v, 1}});
}}"""
    lf.write("k.c", copier(read="from[i * xs[0] + j]") + registration)
    places = ["--out", "a/b/out", "--corpus", "a/b/corpus"]
    run = lf.json("fuzz", "k.c", "-t", name, "--cases", 1500, *places, status=1)
    assert lf.shell(run["findings"][0]["next"]).stdout.startswith(name)
    lf("accept", "k.c", "a/b/out/findings", *places[2:])
    lf("shrink", "k.c", run["findings"][0]["case"], *places[:2])
    files = [path.relative_to(lf.folder) for path in lf.folder.rglob("*") if path.is_file()]
    assert {path.parts[:4] for path in files if "corpus" not in path.parts} == {
        ("k.c",),
        *(("a", "b", "out", part) for part in ["findings", "inputs", "shrunk", "report.json"]),
    }
    assert {len(path.parts) for path in files if "corpus" in path.parts} == {5}


def test_loading_a_case_loads_no_code(lf):
    loaded = '__attribute__((constructor)) static void mark(void) { fopen("loaded", "w"); }'
    lf.write("k.c", "#include <stdio.h>\n" + copier() + loaded)
    lf.write("k.py", "open('loaded', 'w')")
    for name in "k.c", "./k.c:copy", "k.py", "k", "copy":
        assert "there is no target" in lf("replay", lf.case(name), status=2).stderr
    lf.write("c.json", '{"target": "lfilter", "source": "k.c"}')
    assert "unknown key 'source'" in lf("replay", "c.json", status=2).stderr
    lf.write("c.json", '{"target": "lfilter", "note": "k.c"}')
    lf("replay", ".")
    assert not (lf.folder / "loaded").exists()
    lf("replay", "k.c", "case.json")
    assert (lf.folder / "loaded").exists()


@pytest.mark.long
def test_the_parsers_stand_up_to_libfuzzer(tmp_path):
    command = [ROOT / "tests/fuzz/parsers/run", tmp_path, "-seed=1", "-max_total_time=2"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    assert done.returncode == 0, done.stderr[-5000:]
    assert done.stderr.count("\nDone ") == 2
