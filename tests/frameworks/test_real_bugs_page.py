"""Runs the reproducers of docs/real-bugs.md whose libraries CI installs anyway."""

import subprocess

import pytest
from support import ROOT


@pytest.mark.parametrize("library", ["torch", "numpy", "scipy", "numba", "mlx"])
def test_each_fails_for_its_layout_alone(library):
    done = subprocess.run([ROOT / "examples/bugs/run", library], capture_output=True, text=True)
    scripts = list((ROOT / "examples/bugs" / library).glob("*.py"))
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count(": confirmed") == len(scripts) > 0
