"""Examples with more tensors than a signature holds."""

import itertools
import json

import numpy as np
import pytest
from helpers import findings

import layoutfuzz
from layoutfuzz._targets.parts import MOST_PAIRING_PARTS, in_turns, pairing_parts

XS = [np.arange(1.0, 5).reshape(2, 2) + i for i in range(21)]


def are_transposed(*xs):
    return all(x.flags.f_contiguous for x in xs)


@pytest.mark.parametrize("count, room", [(15, 15), (16, 15), (31, 15), (64, 15), (20, 8)])
def test_every_pair_shares_a_part_with_the_written_operand(count, room):
    earlier = in_turns(range(count), room)
    further, apart = pairing_parts(count, room, earlier, [3])
    parts = [part for part in earlier + further if 3 in part]
    met = {pair for part in parts for pair in itertools.combinations(part, 2)}
    assert apart == [] and len(met) == count * (count - 1) // 2
    assert all(len(part) <= room for part in further) and bool(further) == (count > room)


def test_a_fault_that_needs_operands_of_two_parts_is_found():
    def function(xs):
        return xs[0] + are_transposed(xs[1], xs[16])

    report = layoutfuzz.check(function, (XS[:18],), name="f", raise_exception=False, vary=())
    assert [finding.operands for finding in report.findings] == [["xs.1", "xs.16"]]
    # Stored cases refer to these.
    first = {t["name"]: list(t["traits"]) for t in report.json["targets"][:2]}
    names = [f"xs.{i}" for i in range(18)]
    assert first == {"f": names[:15], "f#2": names[15:]}


def test_a_wrong_output_is_seen_from_an_input_of_another_part():
    def function(xs, out):
        out[...] = sum(xs) + are_transposed(xs[0])

    assert [f.operands for f in findings(function, (XS[:18], XS[20]), cases=400)] == [["xs.0"]]


def test_a_fault_that_is_known_in_one_part_is_not_new_in_another(tmp_path):
    def function(xs):
        return sum(xs) + are_transposed(xs[16])

    (finding,) = findings(function, (XS[:18],), name="f", cases=400)
    assert finding.target == "f#2"
    with open(finding.case) as file:
        case = {**json.load(file), "expect": {"kernel": "wrong-value"}}
    (tmp_path / "known.json").write_text(json.dumps(case))
    report = layoutfuzz.check(function, (XS[:18],), name="f", cases=400, corpus=tmp_path)
    assert [finding.known for finding in report.findings] == [True]


@pytest.mark.filterwarnings("ignore:No case was judged in which")
def test_the_pairs_beyond_the_last_part_are_warned_of():
    xs = [np.full(2, float(i)) for i in range(105)]
    with pytest.warns(layoutfuzz.LayoutWarning, match=r"\d+ pairs .* never vary together.* \(xs"):
        report = layoutfuzz.check(lambda xs: xs[0] * 2, (xs,), cases=3)
    assert len(report.json["targets"]) == 7 + MOST_PAIRING_PARTS
