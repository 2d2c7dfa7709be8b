"""A kernel that aborts outside its contract is left in peace, and its faulty twin is found.

ZOO_CASES raises the number of cases for each correct kernel.
"""

import json
import os

import pytest
from support import ZOO, copier

SOURCES = pytest.mark.parametrize(
    "source", sorted((ZOO / "contracts").glob("*.c")), ids=lambda path: path.name
)


def twins(lf, source, faulty):
    names = [target["name"] for target in lf.json("list", source)["targets"]]
    return [word for name in names if name.endswith("_faulty") == faulty for word in ("-t", name)]


@SOURCES
def test_every_case_keeps_to_the_contract_and_is_judged(lf, source):
    cases = int(os.environ.get("ZOO_CASES", "2000"))
    options = [*twins(lf, source, faulty=False), "--cases", cases, "--seed", 1, "--strict"]
    for target in lf.json("fuzz", source, *options)["targets"]:
        assert target["cases"] == cases
        unjudged = target["skipped"] + target["unstable"] + target["empty"]
        assert unjudged <= cases / 20, target["name"]


@SOURCES
def test_a_fault_inside_the_contract_is_found_and_explained(lf, source):
    options = [*twins(lf, source, faulty=True), "--cases", 1500, "--seed", 1]
    run = lf.json("fuzz", source, *options, status=1)
    assert {f["target"] for f in run["findings"]} == {t["name"] for t in run["targets"]}
    # A crash would be the kernel's own check of its contract.
    assert not [f for f in run["findings"] if f["verdict"] == "crash"]
    for finding in run["findings"]:
        assert finding["explanation"]["fix"] and finding["explanation"]["tensors"]
    cases = [finding["case"] for finding in run["findings"]]
    replayed = lf.json("replay", source, *cases, status=1)["results"]
    assert [r["verdicts"]["kernel"] for r in replayed] == [f["verdict"] for f in run["findings"]]


@SOURCES
def test_the_exhaustive_engine_keeps_to_it_too(lf, source):
    options = [*twins(lf, source, faulty=False), "--engine", "exhaustive", "--cases", 1500]
    assert all(target["cases"] > 20 for target in lf.json("fuzz", source, *options)["targets"])


def test_a_span_can_be_copied_and_a_fault_on_the_copy_is_found(lf):
    def staged(read, name):
        before = """void *first; size_t bytes; lf_span(x, &first, &bytes);
  char *copy = lf_scratch(call, bytes < 1 << 20 ? bytes : 1 << 20);
  for (size_t n = 0; n < bytes / 4; n++) ((float *)copy)[n % (1 << 18)] = ((float *)first)[n];
  if (bytes < 1 << 20) from = (float *)(copy + ((char *)from - (char *)first));"""
        return copier(read=read, before=before, name=name)

    lf.write("k.c", staged("from[i * xs[0] + j * xs[1]]", "right"))
    (target,) = lf.json("fuzz", "k.c", "--cases", 1000, "--seed", 1)["targets"]
    assert target["traits"]["x"]["gapped"] > 100
    assert all("not huge" in reason for reason in target["skipped_because"])

    lf.write("k.c", staged("from[i * xs[0] + j * (xs[1] == 2 ? 1 : xs[1])]", "wrong"))
    findings = lf.json("fuzz", "k.c", "--cases", 1000, "--seed", 1, status=1)["findings"]
    assert {tuple(finding["operands"]) for finding in findings} == {("x",)}


def test_a_sum_of_opaque_blocks_may_round_in_another_order(lf):
    x = {"shape": [2, 4], "strides": [1, 2]}
    case = lf.write(
        "case.json", json.dumps({"target": "block_sum", "seed": 9920, "tensors": {"x": x}})
    )
    (result,) = lf.json("replay", ZOO / "contracts/values.c", case)["results"]
    assert result["verdicts"] == {"kernel": "ok"}
