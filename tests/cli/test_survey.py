"""survey, on kernels whose contracts need more than a list of traits."""

import json
import re
import time

import pytest
from support import ZOO, copier

OPTIONS = ["--cases", 2000, "--seed", 1]
MATRIX = "x: f32[M, N] -> y: f32[M, N]"
REFUSE = 'return lf_refuse(call, "no")'


def source(signature, body):
    return f"""
#include "{ZOO}/contracts/twins.h"
static lf_status kernel(lf_call *call) {{
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  const int64_t *xs = x->strides, *ys = y->strides;
  const int64_t M = x->shape[0], N = x->shape[x->ndim - 1], K = y->shape[y->ndim - 1];
  {body}
  return LF_OK;
}}
LF_TARGET(kernel, "{signature}");
"""


def checks(condition, otherwise=REFUSE):
    return f"if (!({condition})) {otherwise}; copy_f32(x, y, false);"


OVERREAD = """
  REQUIRE(xs[1] == 1);
  EACH(i, M) for (int64_t j = 0; j < N; j += 4) {
    float lanes[4];
    memcpy(lanes, f32_at2(x, i, j), sizeof lanes);
    EACH(lane, min_i64(4, N - j)) *f32_at2(y, i, j + lane) = lanes[lane];
  }"""
CONTRACTS = {
    "x is column_major, y is aligned(128), N <= 40": (
        MATRIX,
        checks("is_column_major(x) && (uintptr_t)lf_data(y) % 128 == 0 && N <= 40", "abort()"),
    ),
    "x is channels_last": (
        "x: f32[N, C, H, W] -> y: f32[N, C, H, W]",
        checks("is_channels_last(x)"),
    ),
    "x is blas": (MATRIX, checks("(xs[1] == 1 && xs[0] >= N) || (xs[0] == 1 && xs[1] >= M)")),
    "stride(x, 0) == 1, stride(x, 1) >= M, M % 3 == 0": (
        MATRIX,
        checks("xs[0] == 1 && xs[1] >= M && M % 3 == 0", "return LF_SKIP"),
    ),
    "x is inner_contiguous, stride(x, 0) % 8 == 0": (
        MATRIX,
        checks("xs[1] == 1 && xs[0] % 8 == 0"),
    ),
    "y is like x, N in {32, 64}": (MATRIX, checks("same_strides(x, y) && (N == 32 || N == 64)")),
    # Every layout with `stride(x, 0) == 1` passes too, but that would rule out row-major.
    "x is not gapped": (MATRIX, checks("xs[1] != 1 || xs[0] <= N || M == 1 || N == 1")),
    "x is inner_contiguous, x may be overread(16)": (MATRIX, OVERREAD),
    "y is not aliased, y may be x": (
        MATRIX + " where y may alias x",
        "EACH(i, M * N) *f32_at(y, i) = *f32_at(x, i) / 2;",
    ),
    "x is sorted, N % 4 == 0, K <= N": (
        "x: f32[N] -> y: f32[K]",
        f"EACH(i, N - 1) if (*f32_at(x, i) > *f32_at(x, i + 1)) {REFUSE};"
        + checks("K <= N && N % 4 == 0"),
    ),
}


def one_source(kernels):
    """One source for several kernels, so that it is compiled once."""
    parts = [source(*parts) for parts in kernels]
    return "".join(re.sub(r"\bkernel\b", f"kernel{n}", part) for n, part in enumerate(parts))


@pytest.fixture(scope="module")
def all_kernels():
    return one_source(CONTRACTS.values())


def survey(lf, text, *options):
    (found,) = lf.json("survey", lf.write("k.c", text), *(options or OPTIONS))["surveys"]
    return found


@pytest.mark.slow
def test_it_finds_each_contract_and_nothing_more(lf, all_kernels):
    surveys = lf.json("survey", lf.write("k.c", all_kernels), *OPTIONS)["surveys"]
    assert [found["where"] for found in surveys] == list(CONTRACTS)
    for found in surveys:
        assert (found["holds"], found["fails_when_contiguous"]) == (True, False)
        assert (found["checked_on"], found["skipped"] <= 20) == (2000, True)
        assert bool(found["notes"]) == ("overread" in found["where"]), json.dumps(found)


def test_the_proposal_narrows_a_declared_alias_when_it_is_appended(lf):
    proposal = "y is not aliased, y may be x"
    signature, body = CONTRACTS[proposal]
    lf.write("k.c", source(f"{signature}, {proposal}", body))
    (target,) = lf.json("fuzz", "k.c", *OPTIONS)["targets"]
    assert target["survey"]["kernel"]["y"]["aliased"] == "ok"


def test_it_says_when_a_limit_may_be_a_bug(lf):
    lf.write("k.c", source(MATRIX, "EACH(i, M) EACH(j, N / 4 * 4) *f32_at2(y, i, j) = 1;"))
    screen = lf("survey", "k.c", *OPTIONS).stdout
    assert "where N % 4 == 0\n" in screen
    assert "Outside `N % 4 == 0` it goes wrong and does not refuse" in screen


def test_tiny_shapes_are_no_contract(lf):
    found = survey(lf, source(MATRIX, "EACH(i, M) EACH(j, min_i64(N, 4)) *f32_at2(y, i, j) = 1;"))
    assert (found["where"], found["holds"], found["fails_when_contiguous"]) == ("", False, True)
    assert "`N <= 4`, but that leaves only tiny shapes" in found["notes"][0]


MASKED_TAIL = """
  REQUIRE(xs[1] == 1);
  EACH(i, M) {
    float sum = 0;
    EACH(j, (N + 3) / 4 * 4) sum += *f32_at2(x, i, j) * (float)(j < N);
    *f32_at(y, i) = sum;
  }"""


def test_the_shape_that_the_search_starts_from_is_not_proposed(lf):
    kernels = [
        (MATRIX, checks("M != 3", "return LF_SKIP")),
        (
            "x: f32[M, N] -> y: f32[M] where x is inner_contiguous, x may be overread(12)",
            MASKED_TAIL,
        ),
        (MATRIX, checks("N == 64")),
        (MATRIX, checks("M % 5 != 3", "return LF_SKIP")),
    ]
    lf.write("k.c", one_source(kernels))
    surveys = lf.json("survey", "k.c", "--cases", 1000, "--seed", 2)["surveys"]
    assert [found["where"] for found in surveys] == ["M != 3", "N % 4 == 0", "N == 64", ""]
    assert "only some values of M" in surveys[-1]["notes"][0]


def test_a_search_that_runs_out_of_cases_proposes_nothing(lf):
    found = survey(lf, source(MATRIX, checks("N % 8 == 0")), "--cases", 20, "--seed", 1)
    assert not found["holds"]
    assert "did not finish" in found["notes"][0]


def test_it_keeps_to_its_time(lf):
    lf.write("k.c", copier(before=f"usleep(20000); if (N % 8) {REFUSE};"))
    lf("list", "k.c")
    began = time.monotonic()
    (found,) = lf.json("survey", "k.c", "--time", 2)["surveys"]
    assert "did not finish" in found["notes"][0]
    # The whole search would take minutes. The first finding is still shrunk to the end.
    assert time.monotonic() - began < 20


def test_assertions_that_count_as_refusals_lead_to_a_proposal(lf):
    text = source(MATRIX, "REQUIRE(is_column_major(x)); copy_f32(x, y, false);")
    found = survey(lf, text, *OPTIONS, "--refusal", "outside the contract")
    assert (found["where"], found["holds"], found["skipped"]) == ("x is column_major", True, 0)
