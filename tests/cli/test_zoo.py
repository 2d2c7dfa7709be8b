"""Every faulty kernel is found, blamed and reproduced, and no correct one is accused.

ZOO_CASES raises the number of cases for each correct kernel.
"""

import json
import math
import os

import pytest
from support import ENGINES, ZOO

EXPECTED = json.loads((ZOO / "faulty/expected.json").read_text())
FAULTY = sorted((ZOO / "faulty").glob("*.c*"))
CORRECT = sorted((ZOO / "correct").glob("*.c*"))

# The elements that a tensor needs before these faults show. For all others 12 are enough.
LARGE = {
    "decay_peels_one_twice": 16,
    "transpose_second_tile": 34,
    "dot_tail_after_blocks": 65,
    "is_negative_vector_store": 32,
    "logical_not_flushes_short": 32,
    "panel_sums_int32_rows": 640,
}

# One fault, but each way of overlapping needs another operand's layout, or the state varies.
MAY_SPLIT = {
    "difference_compares_pointers",
    "matmul_into_factor",
    "move_overlap_off_by_one",
    "plan_cached_by_shape",
    "total_span_equals_size",
}


def test_the_zoo_is_listed_in_full(lf):
    listed = lf.json("list", *FAULTY, "--", "-O0")  # compiles sooner, and nothing is run
    assert {t["name"] for t in listed["targets"]} == set(EXPECTED)
    assert len(EXPECTED) >= 40
    assert len(MAY_SPLIT) <= len(EXPECTED) / 10


@pytest.mark.parametrize("source", FAULTY, ids=lambda path: path.name)
def test_each_fault_is_found_blamed_shrunk_and_replayed(lf, source):
    # One needs overlaps and gaps that cancel exactly, which takes 900 cases in the median.
    cases = 4000 if source.name == "overlapping.c" else 1200
    run = lf.json("fuzz", source, "--cases", cases, "--seed", 1, "--timeout", 1, status=1)
    for name in [t["name"] for t in run["targets"]]:
        found = [f for f in run["findings"] if f["target"] == name]
        assert 1 <= len(found) <= (3 if name in MAY_SPLIT else 1), name
        blamed = [f for f in found if sorted(f["operands"]) == sorted(EXPECTED[name]["operands"])]
        assert blamed, name
        traits = {trait for f in blamed for w in f["witnesses"] for trait in w["traits"]}
        assert not EXPECTED[name]["traits"] or traits & set(EXPECTED[name]["traits"]), name
        for finding in found:
            tensors = lf.read(finding["case"])["tensors"].values()
            assert max(math.prod(t["shape"]) for t in tensors) <= LARGE.get(name, 12), name

    witnesses = [w for f in run["findings"] for w in f["witnesses"]]
    replayed = lf.json("replay", source, "--timeout", 1, *[w["case"] for w in witnesses], status=1)
    assert [r["verdicts"]["kernel"] for r in replayed["results"]] == [
        w["verdict"] for w in witnesses
    ]


@pytest.mark.parametrize("source", CORRECT, ids=lambda path: path.name)
def test_no_correct_kernel_is_accused(lf, source):
    cases = int(os.environ.get("ZOO_CASES", "2000"))
    for target in lf.json("fuzz", source, "--cases", cases, "--seed", 1)["targets"]:
        assert target["cases"] == cases
        all_nan = sum(n for reason, n in target["unstable_because"].items() if "is NaN" in reason)
        assert target["skipped"] + target["unstable"] - all_nan <= cases / 20, target["name"]
        assert target["unconfirmed"] == 0, target["name"]


@pytest.mark.parametrize("engine", ENGINES)
def test_a_crash_that_leaves_a_lock_held_hides_no_later_fault(lf, engine):
    options = ["--engine", engine, "--cases", 2000, "--seed", 1, "--timeout", 1]
    run = lf.json("fuzz", ZOO / "locked.c", *options, status=1)
    findings = sorted(run["findings"], key=lambda finding: finding["found_after"])
    assert [(f["verdict"], f["cause"]) for f in findings] == [
        ("crash", "x reversed"),
        ("wrong-value", "y permuted"),
    ]
    assert run["targets"][0]["cases"] == 2000


def test_a_case_is_shrunk_together_with_the_one_that_it_needs_before_it(lf):
    earlier = lf.read(lf.case("plan_cached_by_shape", x=([8, 6], [9, 1])))
    case = lf.case("plan_cached_by_shape", x=([8, 6], [1, 8]))
    lf.write(case, json.dumps({**lf.read(case), "before": [earlier]}))
    lf("shrink", ZOO / "faulty/stateful.c", case, "-o", "small.json")
    small = lf.read("small.json")
    assert [c["tensors"]["x"]["shape"] for c in (small, *small["before"])] == [[2, 2]] * 2


def test_a_product_that_overflows_in_one_order_is_unstable(lf):
    x = {"shape": [128, 2], "strides": [0, 1], "values": [2.5, 0.4] * 128}
    case = lf.case("long_product_in_memory_order", x=x)
    (result,) = lf.json("replay", ZOO / "correct/precision.c", case)["results"]
    assert result["verdicts"] == {"kernel": "unstable"}
    assert "overflows" in result["details"]["kernel"]


def test_an_output_is_aliased_with_an_input_of_another_dtype(lf):
    options = ["-t", "widen_copies_if_needed", "--cases", 500, "--seed", 1]
    (target,) = lf.json("fuzz", ZOO / "correct/aliasing.c", *options)["targets"]
    assert target["traits"]["y"]["aliased"] > 0


def test_a_half_precision_sum_of_repeated_terms_that_cancel_is_not_accused(lf):
    (result,) = lf.json("replay", ZOO / "correct/precision.c", ZOO / "repeated_terms.json")[
        "results"
    ]
    assert result["verdicts"] == {"kernel": "ok"}


def test_equal_inputs_do_not_make_two_formulas_look_identical(lf):
    """With this seed, the two formulas round alike on the first 13 ordinary values."""
    x = {"shape": [5, 15], "strides": [1, 5], "values": [-12] * 75}
    case = lf.case("gelu_tail", x=x)
    lf.write(case, json.dumps({**lf.read(case), "seed": 55122}))
    (result,) = lf.json("replay", ZOO / "correct/cancellation.c", case)["results"]
    assert result["verdicts"]["kernel"] in ("ok", "unstable")
