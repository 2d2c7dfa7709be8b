"""replay and accept, and what makes a finding known."""

import json

import pytest
from support import ROOT, copier

QUICK = ["--cases", 4000, "--seed", 3]
TRANSPOSED = ([2, 2], [1, 2])
IGNORES_LAST_STRIDE = "from[i * xs[0] + j]"


def test_accepted_findings_are_known_until_they_are_fixed(lf):
    lf.write("k.c", copier(read=IGNORES_LAST_STRIDE))
    command = lf("fuzz", "k.c", *QUICK, status=1).stdout.splitlines()[-1].split(": ")[1]
    assert lf.shell(command + " --note 'bug 7'").returncode == 0
    assert all(lf.read(path)["note"] == "bug 7" for path in (lf.folder / "corpus/copy").iterdir())
    for seed in range(4):
        run = lf.json("fuzz", "k.c", "--cases", 4000, "--seed", seed)
        assert [f["known"] for f in run["findings"]] == [True]
    lf("fuzz", "k.c", "--no-corpus", *QUICK, status=1)
    lf("replay", "k.c", "--strict")

    lf.write("k.c", copier())
    assert "fixed; expected" in lf("replay", "k.c").stdout
    lf("replay", "k.c", "--strict", status=1)
    lf("accept", "k.c", "corpus")
    lf("replay", "k.c", "--strict")

    lf.write("k.c", copier(read=IGNORES_LAST_STRIDE))
    lf("replay", "k.c", status=1)
    assert not lf.json("fuzz", "k.c", "--cases", 1, status=1)["findings"][0]["known"]


@pytest.mark.parametrize(
    ("second_fault", "operands", "traits"),
    [
        ("if (x->byte_offset) from[0] = -from[0];", ["x"], ["offset"]),
        ("if (M > 1 && ys[0] < 0) return LF_OK;", ["y"], ["reversed"]),
        ("if (N > 1 && M > 1 && xs[0] < 0 && ys[0] < 0) return LF_OK;", ["x", "y"], ["reversed"]),
    ],
)
def test_a_known_finding_hides_no_other_fault(lf, second_fault, operands, traits):
    lf.write("k.c", copier(read=IGNORES_LAST_STRIDE))
    lf("fuzz", "k.c", *QUICK, status=1)
    lf("accept", "k.c", "layoutfuzz-out/findings")
    lf.write("k.c", copier(read=IGNORES_LAST_STRIDE, before=second_fault))
    fresh = [f for f in lf.json("fuzz", "k.c", *QUICK, status=1)["findings"] if not f["known"]]
    assert [(f["operands"], f["traits"]) for f in fresh] == [(operands, traits)]


@pytest.mark.parametrize(
    ("before", "expected", "status"),
    [
        ('if (xs[1] != 1) return lf_refuse(call, "no");', "refused", 0),
        ('if (xs[1] != 1) return lf_refuse(call, "no");', "wrong-value", 1),
        ("if (xs[1] != 1) abort();", "refused", 1),
        ("if (xs[1] != 1) abort();", "wrong-value", 0),
    ],
)
def test_only_a_refusal_stands_for_a_refusal(lf, before, expected, status):
    case = lf.read(lf.case("copy", x=TRANSPOSED)) | {"expect": {"kernel": expected}}
    lf(
        "replay",
        lf.write("k.c", copier(before=before)),
        lf.write("c.json", json.dumps(case)),
        status=status,
    )


def test_accept_never_replaces_another_case(lf):
    lf.write("k.c", copier())
    for shape in [[2, 3], [4, 5], [2, 3]]:
        lf("accept", "k.c", lf.case("copy", x=(shape,)))
    stored = sorted(
        lf.read(path)["tensors"]["y"]["shape"] for path in (lf.folder / "corpus/copy").iterdir()
    )
    assert stored == [[2, 3], [4, 5]]


def test_replay_gives_values_in_the_order_asked(lf):
    lf.write("k.c", copier(read="from[i * N + j]"))
    lf.case("copy", "b.json", x={"shape": [2, 2], "strides": [1, 2], "values": [1, 2, 3, "inf"]})
    lf.case("copy", "a.json")
    results = lf.json("replay", "k.c", "b.json", "a.json", "--values", status=1)["results"]
    assert [r["case"] for r in results] == ["b.json", "a.json"]
    assert results[0]["inputs"] == {"x": [1, 2, 3, "inf"]}
    assert results[0]["outputs"] == {"kernel": {"y": [1, 3, 2, "inf"]}}


def test_replay_reads_an_engine_input(lf):
    (lf.folder / "input").write_bytes(bytes(range(1, 200)))
    assert lf.json("replay", "-t", "lfilter", "input")["results"][0]["verdicts"]["reshape"] == "ok"
    assert "name its target with -t" in lf("replay", "input", status=2).stderr


def test_a_bad_case_names_the_file_the_place_and_the_cause(lf):
    lf.write("cut.json", '{"target": "batchnorm",\n "tensors": {')
    assert "cut.json: line 2, column 13" in lf("replay", "cut.json", status=2).stderr
    lf.case("batchnorm", "corpus/bad.json", x=([2, 3], [1]))
    assert "corpus/bad.json: tensors.x.strides: there are 1" in lf("fuzz", status=2).stderr
    assert "did you mean 'lfilter'?" in lf("replay", lf.case("lfiltr"), status=2).stderr


def test_a_case_saved_on_windows_reads_like_a_clean_one(lf):
    text = '\ufeff{"tensors": {"x": {"strides": [6, 1, 2, 1],\r\n"dtype": "torch.float32",\r\n'
    lf.write("c.json", text + '"shape": [1, 2, 3, 1]}},\r\n"target": "batchnorm"}\r\n')
    assert lf.json("replay", "c.json", status=1)["results"][0]["verdicts"]["view"] == "wrong-value"


def test_a_targets_name_cannot_steer_a_write(lf):
    lf.write("k.c", copier(read=IGNORES_LAST_STRIDE) + """
LF_ON_LOAD(odd) {
  static const lf_variant v = {"../v", copy};
  lf_register(&(lf_target){sizeof(lf_target), "../../$(x) y",
                           "x: f32[M, N] -> y: f32[M, N]", &v, 1});
}""")  # fmt: skip
    (finding,) = lf.json("fuzz", "k.c", "-t", "..*", "--cases", 300, "--out", "a/out", status=1)[
        "findings"
    ]
    assert (lf.folder / finding["case"]).resolve().is_relative_to(lf.folder / "a/out/findings")
    assert lf.shell(finding["next"]).stdout.startswith("../../$(x) y, variant ../v")


def test_values_follow_from_the_seed_as_the_format_says(lf):
    """Computes them from docs/case-files.md alone, so neither can change without the other."""
    assert "0xbf58476d1ce4e5b9" in (ROOT / "docs/case-files.md").read_text()

    def add(hash_, number):
        x = (hash_ * 0x9E3779B97F4A7C15 + number + 1) % 2**64
        x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
        return x ^ x >> 31

    def key(name):
        return add(add(0, ord(name)), 77)

    def point(name, i, bits):
        block = add(key(name), i >> bits)
        k = (i * (block | 1) + (block >> 20)) % 2**bits
        k = (k ^ k >> bits // 2) * (block >> 40 | 1) % 2**bits
        return k ^ k >> bits // 2

    lf.write("k.c", """#include <layoutfuzz.h>
static lf_status k(lf_call *call) { return LF_OK; }
LF_TARGET(k, "inout a: f32[300], b: bf16[300], c: i8[300], d: u8[300], e: i64[300], f: f64[300],"
             "g: bool[300] where e in -3..9, f in 1..5");""")  # fmt: skip
    lf.write("c.json", '{"target": "k", "seed": 77}')
    numbers = range(300)
    centred = [point("c", i, 7) - 64 for i in numbers]
    assert lf.json("replay", "k.c", "c.json", "--values")["results"][0]["inputs"] == {
        "a": [-2 + 4 * (point("a", i, 9) + 0.5) / 512 for i in numbers],
        "b": [-2 + 4 * (point("b", i, 7) + 0.5) / 128 for i in numbers],
        "c": [c + (c >= 0) for c in centred],
        "d": [1 + point("d", i, 8) % 255 for i in numbers],
        "e": [-3 + add(key("e"), i) % 13 for i in numbers],
        "f": [1 + 4 * (point("f", i, 9) + 0.5) / 512 for i in numbers],
        "g": [add(key("g"), i) % 2 for i in numbers],
    }
