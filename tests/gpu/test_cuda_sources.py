"""--device cuda. `tests/run --gpu` runs these on a GPU, and test_cuda_device.py without one."""

import json

import pytest
from test_cuda import CUDA, FAULTS

ON_GPU = ("--device", "cuda")

# A GPU does not report these. It may give the right result, or one that is wrong on every layout.
ONLY_THE_EMULATOR_SEES = {
    "transpose_SHORT_TILE",
    "block_max_SHARED_IN_ELEMENTS",
    "block_max_EARLY_RETURN",
    "block_max_BARRIER_IN_BRANCH",
    "warp_sums_SHUFFLE_IN_BRANCH",
    "gemm_NO_INNER_BOUND",
    "gelu_INT_OFFSET",  # it needs strides too wide to be copied
}


def test_guards_and_lasting_errors_are_findings_and_a_reference_runs_on_the_host(lf):
    run = lf.json("fuzz", CUDA / "device.cu", *ON_GPU, "--cases", 40, "--seed", 1, status=1)
    found = {f["target"].removeprefix("doubled_"): f for f in run["findings"]}
    assert {name: f["verdict"] for name, f in found.items()} == {
        "WRITES_BEFORE": "stray-write",
        "READS_AFTER": "stray-read",
        "BREAKS_THE_DEVICE": "crash",
    }
    assert "wrote to memory before y (storage element -500)" in found["WRITES_BEFORE"]["detail"]
    assert "CUDA error: an illegal memory access" in found["BREAKS_THE_DEVICE"]["detail"]
    assert found["BREAKS_THE_DEVICE"]["traits"] == ["broadcast"]
    assert all(t["cases"] == 40 and t["skipped"] < 4 for t in run["targets"])
    assert "--device cuda" in json.dumps(found["READS_AFTER"])


@pytest.mark.parametrize("name", FAULTS)
def test_the_gpu_accuses_the_kernels_that_the_emulator_does(lf, name):
    run = lf.json("fuzz", CUDA / name, *ON_GPU, "--cases", 150, "--seed", 1, status=1)
    accused, faulty = {f["target"] for f in run["findings"]}, set(FAULTS[name])
    assert faulty - ONLY_THE_EMULATOR_SEES <= accused <= faulty


def case_with_gaps(lf, name):
    """A case in which the first operand has gaps, and the dims end within a warp and a tile."""
    operand, shape = {
        "embedding": ("table", [5, 37]),
        "gemm": ("a", [7, 9]),
        **dict.fromkeys(["axpy", "copy", "histogram"], ("x", [150])),
    }.get(name, ("x", [5, 70]))
    strides = [2 * shape[-1] + 1, 2][-len(shape) :]
    return lf.case(name, f"{name}.json", **{operand: (shape, strides)})


@pytest.mark.parametrize("name", FAULTS)
def test_the_correct_kernels_give_the_emulators_values(lf, name):
    targets = {t["name"] for t in lf.json("list", CUDA / name)["targets"]} - set(FAULTS[name])
    cases = [case_with_gaps(lf, target) for target in sorted(targets)]
    emulated, real = (
        lf.json("replay", CUDA / name, *cases, "--values", *device)["results"]
        for device in [(), ON_GPU]
    )
    assert len(emulated) == len(real) == 8
    for ours, theirs in zip(emulated, real):
        rounding = 1e-2 if "square" in ours["target"] else 1e-4  # those are of 16 bits
        (expected,), (actual,) = (r["outputs"]["kernel"].values() for r in (ours, theirs))
        assert actual == pytest.approx(expected, rel=rounding, abs=1e-5), ours["target"]


def test_what_the_emulator_does_by_the_programming_guide_the_gpu_does_too(lf):
    run = lf.json("fuzz", CUDA / "language.cu", *ON_GPU, "--cases", 2, "--seed", 1)
    assert [t["cases"] - t["skipped"] for t in run["targets"]] == [2] * 5
