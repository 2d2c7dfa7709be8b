"""Python SOURCEs under the commands, and under pytest."""

import math
import os
import subprocess
import sys

import pytest
from helpers import run_script
from support import ROOT, Program

TARGETS = """
import os
import numpy as np
import layoutfuzz

@layoutfuzz.target("x: float[*B, M, N], k: 1..4, s: 0.5..2.0 -> y: float[*B, M, N]")
def scale(x, k, s):
    if x.flags.f_contiguous and "FIXED" not in os.environ:
        x = x.T.reshape(x.shape)
    return x * x.dtype.type(k * s)

@layoutfuzz.target("x: i32[N], inout total: i32[N] -> y: i32[N], n: i64[] where N in 0..")
def test_accumulate(x, total, y):
    total += x
    y[...] = total
    return len(x)

layoutfuzz.example(np.cumsum, (np.arange(6.0).reshape(2, 3),), {"axis": 0}, name="cumsum")
"""
BACKWARD = """
import os
import torch
import layoutfuzz

class Twice(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x * 2

    @staticmethod
    def backward(ctx, g):
        return (g.reshape(-1) if "FIXED" in os.environ else g.view(-1)).view(g.shape) * 2

@layoutfuzz.target("x: f32[B, T], n: i64[T] -> y: f32[B, T]", framework="torch", grad=True)
def twice(x, n):
    return Twice.apply(x + n)
"""
QUICK = ["--cases", 600, "--seed", 1]


@pytest.fixture
def lf(tmp_path, monkeypatch):
    monkeypatch.setenv("LAYOUTFUZZ_PYTHON", sys.executable)
    program = Program(tmp_path)
    program.write("kernels.py", TARGETS)
    return program


def test_a_finding_goes_through_every_command(lf):
    listed = lf.json("list", "kernels.py")["targets"]
    assert [(t["name"], t["line"]) for t in listed] == [
        ("scale", 6),
        ("test_accumulate", 12),
        ("cumsum", 18),
    ]
    run = lf.json("fuzz", "kernels.py", *QUICK, "-j", 2, status=1)
    assert all(t["cases"] == 600 and t["skipped"] + t["unstable"] == 0 for t in run["targets"])
    (finding,) = run["findings"]
    assert (finding["target"], finding["operands"]) == ("scale", ["x"])
    case = finding["case"]
    assert math.prod(lf.read(case)["tensors"]["x"]["shape"]) == 4

    assert "--lang numpy" in lf("explain", "kernels.py", case).stdout
    assert "--lang numpy" in lf("repro", "kernels.py", case, "--lang", "c", status=2).stderr
    script = lf("repro", "kernels.py", case).stdout
    assert "AssertionError" in run_script(script, lf.folder).stderr
    assert run_script(script, lf.folder, FIXED="1").stdout == "ok\n"
    assert "x is not permuted" in lf("survey", "kernels.py", "-t", "scale", *QUICK).stdout
    lf("report", "layoutfuzz-out", "--sarif", "out.sarif")
    assert "kernels.py" in str(lf.read("out.sarif")["runs"][0]["results"][0]["locations"])

    lf("replay", "kernels.py", case, status=1)
    lf("accept", "kernels.py", "layoutfuzz-out/findings")
    lf("fuzz", "kernels.py", *QUICK)
    lf("replay", "kernels.py", "--strict", env={"FIXED": "1"}, status=1)


HANGS_WHEN_LARGE = """
import time
import layoutfuzz

@layoutfuzz.target("x: f32[N] -> y: f32[N] where N in 1..70000")
def copy(x):
    if len(x) > 65535 and {condition}:
        time.sleep(999)
    return x.copy()
"""


def test_a_layout_that_hangs_only_at_the_end_of_a_range_is_a_finding(lf):
    lf.write("k.py", HANGS_WHEN_LARGE.format(condition="x.strides[0] < 0"))
    run = lf.json("fuzz", "k.py", "--cases", 60, "--seed", 1, "--timeout", 0.3, status=1)
    assert [(f["verdict"], f["cause"]) for f in run["findings"]] == [("hang", "x reversed")]


def test_a_function_that_is_too_slow_at_the_end_of_a_range_is_not_accused(lf):
    lf.write("k.py", HANGS_WHEN_LARGE.format(condition="True"))
    (target,) = lf.json("fuzz", "k.py", "--cases", 60, "--seed", 1, "--timeout", 0.3)["targets"]
    assert any("longer than --timeout" in reason for reason in target["skipped_because"])
    assert any("N = 70000" in warning for warning in target["warnings"])


def test_a_signature_with_grad_lays_out_the_incoming_gradient(lf):
    lf.write("backward.py", BACKWARD)
    (finding,) = lf.json("fuzz", "backward.py", *QUICK, status=1)["findings"]
    assert (finding["verdict"], finding["operands"]) == ("refused", ["grad.0"])
    assert "view size" in run_script(finding["reproducer"], lf.folder).stderr
    assert run_script(finding["reproducer"], lf.folder, FIXED="1").stdout == "ok\n"
    lf("fuzz", "backward.py", *QUICK, env={"FIXED": "1"})


def test_typed_cases_take_byte_strides_and_lazy_bits_where_the_framework_has_them(lf):
    for framework, test in [("numpy", "x.strides[0]"), ("torch", "int(x.is_conj())")]:
        lf.write(
            f"in_{framework}.py",
            "import layoutfuzz\n"
            f"@layoutfuzz.target('x: c128[N] -> y: c128[N]', framework='{framework}')\n"
            f"def f(x): return x + {test}",
        )
    lf.case("f", "field.json", x={"shape": [2], "byte_strides": [24], "values": [[1, 2], 3]})
    lf.case("f", "conj.json", x={"shape": [2], "conj": True, "values": [[1, 2], 3]})
    for source, case, y in [("in_numpy.py", "field.json", 25), ("in_torch.py", "conj.json", 2)]:
        result = lf.json("replay", source, case, "--values", status=1)["results"][0]
        assert result["outputs"]["kernel"]["y"][0] == [y, 2]
    assert "cannot express" in lf("replay", "in_torch.py", "field.json", status=2).stderr


def test_a_result_that_breaks_the_signature_is_a_finding(lf):
    lf.write("k.py", "import layoutfuzz\nlayoutfuzz.target('x: f32[N] -> y: f64[N]')(abs)")
    (finding,) = lf.json("fuzz", "k.py", *QUICK, status=1)["findings"]
    assert finding["detail"] == "y is float32 of shape (1,), not f64 of shape (1,)"


@pytest.mark.parametrize(
    "text, arguments, message",
    [
        ("x = 1", [], "@layoutfuzz.target("),
        ("def (", [], "SyntaxError"),
        ("import no_such_module", [], "LAYOUTFUZZ_PYTHON"),
        ("import os; os.abort()", [], "died while it loaded"),
        ("import layoutfuzz; layoutfuzz.target('x: f33[N]')(abs)", [], "unknown dtype 'f33'"),
        ("import layoutfuzz; layoutfuzz.target('-> y: f32[]', framework='jax')", [], "numpy, "),
        ("import layoutfuzz as l; l.target('x: f32[] -> y: f32[]')(lambda: 0)", [], "cannot take"),
        ("import layoutfuzz as l; l.target('x: bf16[] -> y: f32[]')(abs)", [], "numpy lacks"),
        (TARGETS, ["--engine", "afl"], "no coverage"),
        (TARGETS, ["k.c"], "a command each"),
    ],
)
def test_bad_input_ends_with_its_cause(lf, text, arguments, message):
    assert message in lf("fuzz", lf.write("k.py", text), *arguments, status=2).stderr


def run_pytest(lf, *arguments, **environment):
    command = [sys.executable, "-m", "pytest", "-p", "layoutfuzz.pytest_plugin", "-v", *arguments]
    settings = {**os.environ, "PYTHONPATH": str(ROOT / "python"), **environment}
    done = subprocess.run(command, cwd=lf.folder, env=settings, capture_output=True, text=True)
    rows = [line.split() for line in done.stdout.splitlines() if line.startswith("kernels.py::")]
    return {row[0].split("::")[1]: row[1] for row in rows if len(row) > 1}, done.stdout


def test_pytest_fuzzes_each_target_and_replays_the_corpus_by_name(lf):
    results, output = run_pytest(lf, "kernels.py")
    passing = {"test_accumulate[fuzz]": "PASSED", "cumsum[fuzz]": "PASSED"}
    assert results == {"scale[fuzz]": "FAILED", **passing}
    assert "wrong-value with x permuted" in output and "Reproducer" in output

    lf.case("scale", "corpus/transposed.json", x=([2, 2], [1, 2]))
    assert run_pytest(lf, "kernels.py", "-k", "transposed")[0] == {"scale[transposed]": "FAILED"}
    lf("accept", "kernels.py", "corpus")
    results, output = run_pytest(lf, "kernels.py")
    assert results == {"scale[transposed]": "PASSED", "scale[fuzz]": "PASSED", **passing}
    assert "is fixed" in run_pytest(lf, "kernels.py", "-k", "transposed", FIXED="1")[1]
