"""device="cuda". `tests/run --gpu` runs these on a GPU, and test_scripted_device.py without one.

Importing the kernels starts this process's driver, so each check needs a new interpreter.
"""

import json
import os
import sys
from pathlib import Path

import device_kernels as kernels
import pytest
import torch
from helpers import run_script
from support import Program

import layoutfuzz

HERE = Path(__file__).parent
X = torch.randn(40, 6, generator=torch.Generator().manual_seed(0))
ON_PATH = {"PYTHONPATH": os.pathsep.join([str(HERE), os.environ.get("PYTHONPATH", "")])}

TARGETS = """
import device_kernels as k, layoutfuzz, torch
x = torch.randn(40, 6, generator=torch.Generator().manual_seed(0))
for f in [k.writes_past_gaps, k.reads_past_gaps, k.breaks_the_device_or_errs, k.atomic_sums,
          k.atomic_sums_as_if_dense, k.seeded_noise]:
    layoutfuzz.example(f, x, device="cuda", vary=())
layoutfuzz.example(k.rectified, x.abs(), device="cuda", vary=())
layoutfuzz.example(k.product, (x, x.T * 2), device="cuda", vary=())
layoutfuzz.example(k.doubled, x, device="cuda", vary=(), grad=True)
layoutfuzz.example(torch.exp, x, vary=(), grad=True, name="on_the_cpu")
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    lf = Program(tmp_path_factory.mktemp("device"))
    (lf.folder / "targets.py").write_text(TARGETS)
    environment = ON_PATH | {"LAYOUTFUZZ_PYTHON": sys.executable}
    done = lf("fuzz", "targets.py", "--cases", 60, "--seed", 1, "--json", status=1, env=environment)
    return json.loads(done.stdout)


def verdicts(run, name):
    return {finding["verdict"] for finding in run["findings"] if finding["target"] == name}


def entry(run, name):
    return next(target for target in run["targets"] if target["name"] == name)


@pytest.mark.parametrize("name", ["atomic_sums", "rectified", "product", "doubled", "on_the_cpu"])
def test_a_correct_function_is_judged_and_not_accused(run, name):
    counts = entry(run, name)
    assert not verdicts(run, name) and not counts["warnings"]
    assert counts["skipped"] + counts["unstable"] < counts["cases"] / 10


def test_varying_atomics_hide_no_fault(run):
    assert verdicts(run, "atomic_sums_as_if_dense") == {"wrong-value"}


def test_the_devices_random_numbers_are_not_blamed_on_a_layout(run):
    assert not verdicts(run, "seeded_noise") and entry(run, "seeded_noise")["unstable"]


def test_the_guards_of_the_devices_copy_show_strays(run):
    assert verdicts(run, "writes_past_gaps") == {"stray-write"}
    assert verdicts(run, "reads_past_gaps") == {"stray-read"}


def test_a_sticky_error_is_a_finding_and_the_run_goes_on(run):
    assert verdicts(run, "breaks_the_device_or_errs") == {"crash", "wrong-value"}
    (crash,) = [finding for finding in run["findings"] if finding["verdict"] == "crash"]
    assert "CUDA error" in crash["detail"] and crash["traits"] == ["broadcast"]


def test_a_reproducer_runs_on_the_device(run, tmp_path):
    (found,) = [f for f in run["findings"] if f["target"] == "atomic_sums_as_if_dense"]
    assert "'cuda'" in found["reproducer"] and "allow_tf32" in found["reproducer"]
    assert "not close" in run_script(found["reproducer"], tmp_path, **os.environ | ON_PATH).stderr


def test_check_works_in_a_process_that_has_started_the_driver():
    with pytest.raises(layoutfuzz.LayoutError, match="x permuted"):
        layoutfuzz.check(kernels.atomic_sums_as_if_dense, X[:3], device="cuda", cases=20)


def test_a_module_that_uses_the_device_on_import_gets_a_clear_error(lf):
    early = "import layoutfuzz, torch\ntorch.ones(1).to('cuda')\n"
    (lf.folder / "early.py").write_text(
        early + "layoutfuzz.example(abs, torch.ones(2), device='cuda')"
    )
    done = lf("fuzz", "early.py", status=2, env=ON_PATH | {"LAYOUTFUZZ_PYTHON": sys.executable})
    assert "Put tensors on the device in the function" in done.stderr
