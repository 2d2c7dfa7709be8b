"""A green run is evidence: what is not judged is counted, and nothing hides behind a known bug."""

import pytest
from support import ZOO, copier

STRIDED = "(xs[1] != 1 && N > 1)"
PADDED = "(xs[1] == 1 && xs[0] > N && M > 1)"
RUN = ["--cases", 1500, "--seed", 1]


def target(body, signature="x: f32[N] -> y: f32[N]", item="float", fields=""):
    """A kernel over vectors. `body` gives y's element from `v`, x's, and `odd`, x's stride."""
    return f"""
#include <assert.h>
#include <layoutfuzz.h>
#include <math.h>
static lf_status k(lf_call *call) {{
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  const bool odd = x->strides[0] != 1;
  for (int64_t i = 0; i < x->shape[0]; i++) {{
    const {item} v = (({item} *)lf_data(x))[i * x->strides[0]];
    {item} out = v;
    {body};
    (({item} *)lf_data(y))[i * y->strides[0]] = out;
  }}
  return (void)odd, LF_OK;
}}
static lf_status within_two(lf_call *call) {{
  const DLTensor *x = lf_tensor(call, "x");
  for (int64_t i = 0; i < x->shape[0]; i++) assert(fabs((double)(({item} *)lf_data(x))[i]) <= 2);
  return k(call);
}}
LF_ON_LOAD(k) {{
  static const lf_variant variant = {{"kernel", k}};
  (void)within_two;
  lf_register(&(lf_target){{.size = sizeof(lf_target), .name = "k", .signature = "{signature}",
                           .variants = &variant, .variant_count = 1, {fields}}});
}}
"""


def fuzz(lf, source, *options, status=0):
    return lf.json("fuzz", lf.write("k.c", source), *RUN, *options, status=status)


def test_a_right_kernel_has_no_warning(lf):
    source = copier(where="M in 0..5, N in 1..300, x in -1.0..3.5")
    (entry,) = fuzz(lf, source, "--strict")["targets"]
    assert entry["warnings"] == []
    assert entry["skipped"] == entry["unstable"] == 0 < entry["empty"]
    assert entry["judged_by_variant"] == {"kernel": entry["cases"] - entry["empty"]}


def test_nan_against_nan_is_not_judged(lf):
    (entry,) = fuzz(lf, target("out = logf(-3 - fabsf(v))"), "--strict", status=2)["targets"]
    ((reason, count),) = entry["unstable_because"].items()
    assert "NaN" in reason and count == entry["cases"]
    assert "NaN" in entry["warnings"][0]


def test_skipped_cases_are_counted_by_reason(lf):
    before = """if (xs[0] < 0 || xs[1] < 0) return lf_skip(call, "a negative stride");
                if (N % 2 == 0) return lf_skip(call, "%d is even", (int)N);"""
    (entry,) = fuzz(lf, copier(before=before))["targets"]
    reasons = entry["skipped_because"]
    assert sum(reasons.values()) == entry["skipped"]
    assert {"a negative stride", "2 is even"} <= set(reasons) and len(reasons) <= 5
    assert entry["unjudged_traits"] == {"x": ["reversed"]}
    assert any("reversed" in warning for warning in entry["warnings"])


def test_a_broken_environment_is_status_2(lf):
    source = lf.write("k.c", copier(before='return lf_broken(call, "no device %d", 7);'))
    assert "no device 7" in lf("fuzz", source, *RUN, status=2).stderr


@pytest.mark.parametrize(
    ("where", "before", "unreached"),
    [
        ("M in 1..100000, N in 1..2", "", []),
        ("M in 1..9, N in 1..100000000", "", ["N = 100000000"]),
        ("M in 1..9, N in 1..9", "if (M == 9) return LF_SKIP;", ["M = 9"]),
        ("M in 1..1, N in 1..1, x in 0.0..1.0", "if (from[0] == 1) return LF_SKIP;", ["x = 1"]),
    ],
)
def test_the_ends_of_ranges_are_reached_or_named(lf, where, before, unreached):
    (entry,) = fuzz(lf, copier(where=where, before=before), "--no-sanitizers")["targets"]
    assert entry["unreached_ends"] == unreached


def test_a_small_difference_names_the_rtol_that_accepts_it(lf):
    body = "if (odd) out *= 1.0003f"
    (finding,) = fuzz(lf, target(body), status=1)["findings"]
    rtol = float(finding["explanation"]["tolerance"].split("rtol = ")[1].split()[0])
    assert 3e-4 < rtol <= 1e-3
    fuzz(lf, target(body, fields=f".rtol = {rtol}"), "--out", "again")


@pytest.mark.parametrize(
    ("body", "item", "style"),
    [
        ("if (odd) out = (float)v", "double", "full"),
        ("if (odd) out = v * (1 + 0x1p-19f)", "float", None),
        ("if (odd) out = (int64_t)((double)(v / 2)) * 2 + v % 2", "int64_t", "full"),
    ],
)
def test_a_slight_fault_fails_its_reproducer_until_it_is_fixed(lf, body, item, style):
    dtype = {"double": "f64", "float": "f32", "int64_t": "i64"}[item]
    signature = f"x: {dtype}[N] -> y: {dtype}[N]"
    (finding,) = fuzz(lf, target(body, signature, item), status=1)["findings"]
    assert lf.read(finding["case"]).get("value_style") == style
    assert ("needs_values" in finding["explanation"]) == bool(style)
    lf("repro", "k.c", finding["case"], "--lang", "c", "-o", "repro.c")
    assert run_reproducer(lf).returncode != 0
    lf.write("k.c", target("", signature, item))
    assert run_reproducer(lf).returncode == 0


def run_reproducer(lf):
    lines = (lf.folder / "repro.c").read_text().splitlines()
    return lf.shell(lines[lines.index("// Build and run it with:") + 1].removeprefix("//"))


@pytest.mark.parametrize(
    ("body", "item", "fields", "count"),
    [
        ("assert(fabsf(v) <= 2)", "float", "", "skipped"),
        ("out = 1000 / v + v * v", "int32_t", "", "skipped"),
        ("", "float", ".reference = within_two", "skipped"),
        ("if (odd && v != 0) out = v * v / v", "float", "", "unstable"),
        ("if (odd) out = v * 4 / 4", "int32_t", "", "unstable"),
        ("if (odd && fabsf(v) < 1e-9f) out = 0", "float", "", "unstable"),
    ],
)
def test_values_beyond_the_default_range_accuse_nobody(lf, body, item, fields, count):
    dtype = {"float": "f32", "int32_t": "i32"}[item]
    source = target(body, f"x: {dtype}[N] -> y: {dtype}[N]", item, fields)
    (entry,) = fuzz(lf, source, "--strict")["targets"]
    assert entry[count] > 0
    assert any("default range" in reason for reason in entry[f"{count}_because"])


def test_a_declared_range_is_a_promise(lf):
    source = target("if (odd) out = v * v / v", "x: f32[N] -> y: f32[N] where x in 1e20..1e30")
    (finding,) = fuzz(lf, source, status=1)["findings"]
    assert finding["verdict"] == "wrong-value"


def test_a_kernel_that_takes_only_columns_is_compared_with_dense_ones(lf):
    skip = "if (xs[0] != 1 || xs[1] < M) return LF_SKIP;"
    right = copier(before=skip, where="M in 2..8, N in 2..8")
    assert fuzz(lf, right)["targets"][0]["traits"]["x"]["gapped"] > 0
    wrong = copier("from[i + j * M]", before=skip, where="M in 2..8, N in 2..8")
    (finding,) = fuzz(lf, wrong, status=1)["findings"]
    assert "x column-major" in finding["explanation"]["compared_with"]
    lf("repro", "k.c", finding["case"], "--lang", "c", "-o", "repro.c")
    assert run_reproducer(lf).returncode != 0
    lf.write("k.c", right)
    assert run_reproducer(lf).returncode == 0


OVERREAD = f"if {PADDED} (void)*(volatile float *)&from[(M - 1) * xs[0] + N];"
UNDERREAD = f"if {PADDED} (void)*(volatile float *)&from[-1];"
NEGATED = f"({PADDED} ? -1 : 1) * from[i * xs[0] + j * xs[1]]"


@pytest.mark.parametrize(
    ("first", "later", "verdict"),
    [
        (
            copier(before=f"assert(!{STRIDED});"),
            copier(before=f"if {STRIDED} *(volatile int *)16 = 0;"),
            "crash",
        ),
        (copier(before=OVERREAD), copier(NEGATED, before=OVERREAD), "wrong-value"),
        (copier(before=UNDERREAD), copier(NEGATED, before=UNDERREAD), "wrong-value"),
        (copier(before=OVERREAD), copier(before=f"if {PADDED} from[N] = 1;"), "stray-write"),
        (copier(NEGATED), copier(before=f"if {PADDED} abort();"), "crash"),
    ],
    ids=["segfault", "over-read", "under-read", "stray write", "abort"],
)
def test_nothing_hides_behind_a_known_failure(lf, first, later, verdict):
    fuzz(lf, first, status=1)
    lf("accept", "k.c", "layoutfuzz-out/findings")
    assert all(finding["known"] for finding in fuzz(lf, first, "--seed", 2)["findings"])
    lf("replay", "k.c", "--strict")
    found = fuzz(lf, later, "--out", "later", status=1)["findings"]
    assert verdict in [finding["verdict"] for finding in found if not finding["known"]]
    lf("replay", "k.c", status=1)


def test_a_corpus_without_symptoms_means_what_it_meant(lf):
    case = '{"target": "copy", "expect": {"kernel": "stray-read"}, "tensors": {"x": %s}}'
    lf.write("corpus/copy/old.json", case % '{"shape": [2, 2], "strides": [3, 1]}')
    assert fuzz(lf, copier(NEGATED, before=OVERREAD))["findings"][0]["known"]
    lf("replay", "k.c", "--strict")


def test_an_unstable_case_is_never_fixed(lf):
    fuzz(lf, copier(NEGATED), status=1)
    lf("accept", "k.c", "layoutfuzz-out/findings")
    lf.write("k.c", copier("(float)rand()"))
    for result in lf.json("replay", "k.c", "--strict")["results"]:
        assert (result["fixed"], result["unjudged"]) == ([], ["kernel"])
    assert lf.json("accept", "k.c", "--fixed")["accepted"] == []


def test_the_operand_whose_gaps_are_read_is_named_despite_a_fill(lf):
    source = lf.write("k.c", copier("from[i * xs[0] + j * xs[1]] + (ys[0] > N ? to[N] : 0)"))
    padded = {"shape": [2, 2], "strides": [3, 1]}
    case = lf.case("copy", x={**padded, "fill": 5}, y={**padded, "fill": 7})
    (result,) = lf.json("replay", source, "--no-sanitizers", case, status=1)["results"]
    assert result["details"]["kernel"].endswith("the elements of y")


@pytest.mark.parametrize("source", sorted((ZOO / "subtle").glob("*.c")), ids=lambda path: path.name)
def test_each_subtle_fault_is_found_and_replayed(lf, source):
    run = lf.json("fuzz", source, "--no-sanitizers", "--cases", 1200, "--seed", 1, status=1)
    assert {f["target"] for f in run["findings"]} == {t["name"] for t in run["targets"]}
    cases = [finding["case"] for finding in run["findings"]]
    for result in lf.json("replay", source, "--no-sanitizers", *cases, status=1)["results"]:
        assert result["unexpected"] == ["kernel"]


def test_of_the_picky_kernels_just_the_faulty_twins_are_accused(lf):
    run = lf.json("fuzz", ZOO / "picky.c", "--cases", 5000, "--seed", 1, status=1)
    names = [entry["name"] for entry in run["targets"]]
    twins = {name for name in names if any(name.startswith(f"{other}_") for other in names)}
    assert {finding["target"] for finding in run["findings"]} == twins != set()
