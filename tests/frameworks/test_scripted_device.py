"""The tests of a real GPU, on the scripted one."""

import os
import subprocess
import sys

import pytest
import torch
from support import ROOT

import layoutfuzz


def test_the_device_path_works_and_never_forks_beside_the_driver(tmp_path):
    scripted = {"PYTHONPATH": str(ROOT / "tests/gpu/scripted"), "SCRIPTED_DEVICE": str(tmp_path)}
    command = [sys.executable, "-m", "pytest", "-q", f"--basetemp={tmp_path}/inner"]
    command.append("tests/gpu/test_device.py")
    done = subprocess.run(command, cwd=ROOT, env=os.environ | scripted, capture_output=True)
    assert done.returncode == 0, done.stdout.decode()
    assert (tmp_path / "nvidia-uvm").exists() and not (tmp_path / "forks").exists()


def test_a_device_that_is_not_there_is_an_error_and_no_finding():
    with pytest.raises(ValueError, match="the device cannot be used"):
        layoutfuzz.check(torch.exp, torch.ones(2), device="cuda:99")


@pytest.mark.parametrize("x", [torch.ones(3, 4), torch.randn(3, 4)], ids=["unchanged", "changed"])
def test_an_operation_in_place_is_not_accused(x):
    assert not layoutfuzz.check(torch.relu_, x, device="cpu", cases=300).warnings
