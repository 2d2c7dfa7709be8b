"""Released Triton libraries run, and their known faults are found from everyday examples."""

import os
import subprocess
import sys
import warnings

import pytest
import torch
from support import ROOT

import layoutfuzz

sys.path.append(str(ROOT / "bench/triton_emulator"))
from calls import LIBRARIES  # noqa: E402
from operators import run  # noqa: E402

FAULTY = {
    "liger": {"liger_cross_entropy": "input"},
    "fla": {"causal_conv1d_update": "cache"},
    "flag_gems": {"prod": "inp", "topk": "x", "dot": "x"},
}


@pytest.mark.parametrize("library", LIBRARIES)
def test_thirty_operators_run_and_the_faulty_ones_are_found(library):
    torch.manual_seed(0)
    calls = {call.name.rpartition(".")[2]: call for call in LIBRARIES[library]()}
    assert len([run(call) for call in calls.values()]) >= 30
    for name, operand in FAULTY[library].items():
        _, function, args, kwargs, _ = calls[name]
        options = {"grad": args[0].requires_grad, "cases": 16, "raise_exception": False}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            findings = layoutfuzz.check(function, args, kwargs, **options).findings
        assert [operand] in [f.operands for f in findings if f.verdict != "refused"], name


@pytest.mark.parametrize("library", ["liger_kernel", "fla", "flag_gems"])
def test_the_reproducers_of_the_real_bugs_page_fail_for_their_layouts(library):
    scripts = sorted((ROOT / "examples/bugs" / library).glob("*.py"))
    command = [sys.executable, ROOT / "examples/bugs/confirm.py", *scripts]
    environment = os.environ | {"PYTHONPATH": str(ROOT / "python")}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert done.stdout.count(": confirmed") == len(scripts) > 0, done.stdout + done.stderr
