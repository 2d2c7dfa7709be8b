"""shrink, explain and survey, and how findings are grouped."""

import math

import numpy as np
import pytest
import torch
from support import ROOT, copier

QUICK = ["--cases", 4000, "--seed", 1]
BATCHNORM = ([1, 2, 3, 1], [6, 1, 2, 1])
# Gaps at both levels and an offset, so that no two misreadings use the same addresses.
ROOMY = {"shape": [2, 3], "strides": [8, 2], "offset": 3}
HUGE = ([2, 2], [2**32 + 2, 1])

MISREADINGS = {
    "contiguous": ("from[i * N + j]", ROOMY),
    "no-offset": ("((float *)x->data)[i * xs[0] + j * xs[1]]", ROOMY),
    "unit-last-stride": ("from[i * xs[0] + j]", ROOMY),
    "packed-row-pitch": ("from[(i * N + j) * xs[1]]", ROOMY),
    "dim-order": ("from[xs[1] == 1 ? i * xs[0] + j : i * xs[1] + j * xs[0]]", ROOMY),
    "32-bit-index": ("from[(int)(i * xs[0] + j * xs[1])]", HUGE),
    "no-sign": ("from[i * xs[0] + j * labs(xs[1])]", ([2, 3], [9, -2])),
}


def explain(lf, source, **tensors):
    case = lf.case("copy", **tensors)
    return lf.json("explain", lf.write("k.c", source), case)["explanations"][0]


def diagnoses(explanation):
    return [d["id"] for d in explanation["diagnoses"]]


@pytest.mark.parametrize("name", MISREADINGS)
def test_a_diagnosis_fires_for_its_fault_and_no_other_does(lf, name):
    read, layout = MISREADINGS[name]
    assert diagnoses(explain(lf, copier(read=read), x=layout)) == [name]


@pytest.mark.parametrize("name", MISREADINGS)
def test_a_diagnosis_stays_silent_if_the_result_is_not_just_that(lf, name):
    read, layout = MISREADINGS[name]
    odd = "(xs[0] != N || xs[1] != 1 || x->byte_offset)"
    assert diagnoses(explain(lf, copier(read=f"{read} + {odd}"), x=layout)) == []


def test_an_output_is_diagnosed_and_its_stray_writes_are_drawn(lf):
    explanation = explain(lf, copier(write="to[i * ys[0] + j]"), y=([1, 4], [8, 2]))
    assert "unit-last-stride" in diagnoses(explanation)
    cells = explanation["pictures"][0]["cells"]
    assert [cell.get("mark") for cell in cells] == [
        None, "stray-write", "wrong", "stray-write", "unwritten", None, "unwritten",
    ]  # fmt: skip


def test_a_refusal_names_the_dims_that_cannot_merge_and_no_others(lf):
    case = lf.case("logits_loss", x=([2, 3, 4], [9, 20, 2]))
    (diagnosis,) = lf.json("explain", case)["explanations"][0]["diagnoses"]
    assert diagnosis["text"] == "dims 0 and 1 of x cannot merge: stride 9 is not 3 * 20"
    refuses = 'if (xs[1] < 0) return lf_refuse(call, "backwards");'
    assert diagnoses(explain(lf, copier(before=refuses), x=([2, 2], [2, -1]))) == []


def test_a_crash_shows_its_frames(lf):
    source = "#include <stdlib.h>\n"
    source += "static void spill(int n) { volatile char *p = malloc(4); p[n] = 1; }\n"
    explanation = explain(lf, source + copier(before="if (xs[1] > 1) spill(4);"), x=ROOMY)
    assert "heap-buffer-overflow" in explanation["detail"]
    assert "spill (k.c:2)" in explanation["frames"][0]
    assert "copy (k.c:13)" in " ".join(explanation["frames"])


def test_the_batchnorm_fault_is_explained_as_the_readme_shows(lf):
    screen = lf("explain", lf.case("batchnorm", x=BATCHNORM)).stdout
    assert "empty(1,3,2,1).permute(0,2,1,3)" in screen
    assert "channels-last data read as contiguous" in screen
    assert "passes as  x: f32 (1, 2, 3, 1), strides (6, 1, 2, 2)" in screen
    *lines, last = screen.splitlines()
    assert "\n".join(lines) in (ROOT / "README.md").read_text()
    assert lf.shell(last.removeprefix("  next")).returncode == 0


@pytest.mark.parametrize(
    ("target", "name", "layout", "most"),
    [
        ("batchnorm", "x", ([1, 16, 30, 1], [480, 1, 16, 1]), 6),
        ("lfilter_backward", "dy", ([32, 10, 1000], [10000, 1, 10]), 4),
    ],
)
def test_shrink(lf, target, name, layout, most):
    shrunk = lf.json("shrink", lf.case(target, **{name: layout}))
    assert math.prod(lf.read(shrunk["case"])["tensors"][name]["shape"]) <= most
    lf("replay", shrunk["case"], status=1)


@pytest.mark.parametrize("fault", ["abort()", "for (;;) {}"])
def test_shrink_works_on_crashes_and_hangs_and_clears_the_innocent(lf, fault):
    lf.write("k.c", copier(before=f"if (N > 2 && xs[1] > 1) {fault};"))
    lf.case(
        "copy", x={"shape": [9, 20], "strides": [-200, 7], "offset": 2000}, y=([9, 20], [1, 11])
    )
    lf("shrink", "k.c", "case.json", "--timeout", 0.3, "-o", "small.json")
    tensors = lf.read("small.json")["tensors"]
    assert (tensors["x"]["shape"], tensors["x"]["strides"][1], tensors["x"]["offset"]) == (
        [1, 3],
        2,
        0,
    )
    assert tensors["y"]["strides"] == [3, 1]
    assert "does not fail" in lf("shrink", "k.c", lf.case("copy"), status=2).stderr


def test_shrink_does_not_slide_to_another_bug(lf):
    lf.write("k.c", copier(before="if (M == 1) return LF_OK;", read="from[i * xs[0] + j]"))
    shrunk = lf.json("shrink", "k.c", lf.case("copy", x=([5, 5], [20, 2])))
    assert (shrunk["operands"], shrunk["shrunk"]["tensors"]["x"]["shape"]) == (["x"], [2, 2])


def test_two_faults_of_one_key_are_told_apart_by_their_diagnoses(lf):
    lf.write(
        "k.c",
        copier(
            read="((float *)x->data + (from - (float *)x->data) * (xs[0] < 0 || xs[1] < 0))"
            "[i * xs[0] + j]"
        ),
    )
    found = lf.json("fuzz", "k.c", *QUICK, status=1)["findings"]
    assert [f["operands"] for f in found] == [["x"], ["x"]]
    assert {diagnoses(f["explanation"])[0] for f in found} == {"unit-last-stride", "no-offset"}


def test_refusals_are_grouped_by_their_text_less_numbers(lf):
    lf.write("k.c", copier(before="""
      if (N > 1 && xs[1] != 1) return lf_refuse(call, "stride %ld at %p", xs[1], (void *)from);
      if (x->byte_offset && xs[0] > 0)
        return lf_refuse(call, "offset %lu", x->byte_offset);"""))  # fmt: skip
    found = lf.json("fuzz", "k.c", *QUICK, status=1)["findings"]
    assert sorted(f["detail"].split()[0] for f in found) == ["offset", "stride"]


@pytest.mark.parametrize(
    ("shape", "strides", "offset"),
    [
        ([2, 3], [1, 2], 0), ([2, 3], [16, 2], 19), ([3, 2], [0, 1], 0), ([3, 2], [1, 1], 2),
        ([1, 3], [0, 1], 0), ([2, 1], [7, 7], 0), ([3, 3], [5, 2], 0), ([2, 3], [-4, 1], 5),
        ([2, 3], [3, -1], 2), ([4, 1], [1, 4], 0), ([2, 2], [2, 12], 1), ([2, 3], [0, 2], 1),
    ],
)  # fmt: skip
def test_a_recipe_gives_the_very_layout(lf, shape, strides, offset):
    layout = {"shape": shape, "strides": strides, "offset": offset}
    recipe = explain(lf, copier(before="return LF_OK;"), x=layout)["tensors"][0]["recipe"]
    if "::-1" in recipe:
        made = eval(
            recipe, {"empty": lambda *size: np.arange(math.prod(size), dtype="u1").reshape(size)}
        )
        assert (list(made.shape), list(made.strides), made.flat[0]) == (shape, strides, offset)
    else:
        made = eval(recipe, {"empty": torch.empty})
        assert (list(made.shape), list(made.stride()), made.storage_offset()) == (
            shape,
            strides,
            offset,
        )


@pytest.mark.parametrize(
    ("parts", "where"),
    [
        ({}, ""),
        ({"read": "from[i * N + j]"}, "x is contiguous"),
        ({"write": "to[i * ys[0] + j]"}, "y is inner_contiguous"),
        ({"read": "from[(int)(i * xs[0] + j * xs[1])]"}, "x is not huge"),
        ({"before": 'if (xs[0] < 0 && M > 1) return lf_refuse(call, "no");'}, "x is not reversed"),
    ],
)
def test_survey_finds_the_clause_that_the_kernel_satisfies(lf, parts, where):
    (survey,) = lf.json("survey", lf.write("k.c", copier(**parts)), "--cases", 5000)["surveys"]
    assert (survey["where"], survey["holds"]) == (where, True)
    lf("fuzz", lf.write("k.c", copier(**parts, where=where)), *QUICK)


def test_survey_tables_operands_against_traits(lf):
    lf.write(
        "k.c",
        copier(
            before='if (M > 1 && ys[0] < 0) return lf_refuse(call, "no");', read="from[i * N + j]"
        ),
    )
    table = lf.json("survey", "k.c", "--cases", 5000)["surveys"][0]["table"]
    assert (table["x"]["gapped"], table["x"]["offset"]) == ("wrong", "ok")
    assert (table["y"]["reversed"], table["y"]["gapped"]) == ("refused", "ok")
    assert "broadcast" not in table["y"]
    assert "where x is contiguous, y is not reversed" in lf("survey", "k.c", "--cases", 5000).stdout


def test_survey_calls_nothing_ok_that_never_passed(lf):
    lf.write("k.c", copier(before='if (M) return lf_refuse(call, "no");'))
    (survey,) = lf.json("survey", "k.c", "--cases", 500)["surveys"]
    assert set(survey["table"]["x"].values()) == {"refused"}
    assert (survey["holds"], survey["fails_when_contiguous"]) == (False, True)


def test_a_call_that_is_cut_short_has_no_unwritten_elements(lf):
    source = copier(read="from[(int)(i * xs[0] + j * xs[1])]")
    explanation = explain(lf, source, x=([2, 2], [2**31, 1]))
    assert (explanation["verdict"], explanation["values"]) == ("stray-read", [])
