"""The sweep of PyTorch's op_db, on a few operators. It runs on the old stack and the newest."""

import sys

import pytest
from helpers import run_script
from support import Program


@pytest.fixture
def lf(tmp_path, monkeypatch):
    monkeypatch.setenv("LAYOUTFUZZ_PYTHON", sys.executable)
    return Program(tmp_path)


@pytest.mark.long
def test_a_sweep_covers_each_mode_resumes_and_reports_a_bug_once(lf):
    chosen = ["-t", "kron", "-t", "ne?", "-t", "bernoulli", "-t", "empty_like", "--seed", 1]
    chosen += ["--cases", 100]  # which leaves none for variations
    first = lf.json("fuzz", "torch:opinfo", *chosen, "--time", 0.01)
    assert (first["sweep"]["done"], first["sweep"]["operators"]) == (1, 4)
    run = lf.json("fuzz", "torch:opinfo", *chosen, "-j", 2, status=1)
    assert run["sweep"] == {"operators": 4, "done": 4, "resumed": 1, "failed": {}}
    names = [t["name"] for t in run["targets"]]
    assert len(names) == len(set(names))
    modes = {name.split("/")[1] for name in names if name.startswith("neg/")}
    assert modes == {"forward", "backward", "inplace", "out"}

    assert {f["target"].split("/")[0] for f in run["findings"]} == {"kron"}
    (finding,) = [f for f in run["findings"] if f["operands"] == ["input"]]
    assert "view size" in run_script(finding["reproducer"], lf.folder).stderr
    lf("accept", "torch:opinfo", "layoutfuzz-out/findings")
    again = lf.json("fuzz", "torch:opinfo", "-t", "kron", "--seed", 1, "--cases", 100)
    assert again["sweep"]["resumed"] == 0 and again["findings"]
    varied = lf.json("fuzz", "torch:opinfo", "-t", "neg/inplace/f32*", "--seed", 1)
    assert varied["targets"][0]["variations"]["tried"]


def test_a_mistyped_operator_gets_the_nearest(lf):
    assert "did you mean 'kron'" in lf("fuzz", "torch:opinfo", "-t", "krom", status=2).stderr
