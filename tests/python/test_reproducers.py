"""Each script fails on the bug, passes once it is fixed, and needs no layoutfuzz."""

import importlib
import json
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import findings, run_script

from layoutfuzz import adapters
from layoutfuzz._repro import literals as _literals
from layoutfuzz._repro import script as _script

LIBRARY = """
import os
import numpy as np
import torch

BUGGY = "FIXED" not in os.environ

def misreads(x):
    return (x.T if BUGGY and x.flags.f_contiguous else x).reshape(x.shape)

def reads_gaps(x):
    return np.lib.stride_tricks.as_strided(x, (2,), (8,)).max() if BUGGY else x.max()

def spills(x, out):
    if BUGGY and out.strides == (16,):
        np.lib.stride_tricks.as_strided(out, (2,), (8,))[1] = 0
    out[...] = x

def forgets(x, out):
    if not BUGGY or out.flags.c_contiguous:
        out[...] = x > 0

def modifies(x):
    if BUGGY and x.strides == (16,):
        x[0] = 5
    return 1

def overwrites(x, out):
    for i, value in enumerate(x[::-1] if BUGGY else x[::-1].copy()):
        out[i] = value

def ignores_conj(x):
    return x.conj() * 1 if BUGGY and x.is_conj() else x * 1

def flips(x):
    return (x.T if BUGGY and x.T.is_contiguous() else x).reshape(x.shape) * 1

class Flips(torch.autograd.Function):
    forward = staticmethod(lambda ctx, x: x * 1)
    backward = staticmethod(lambda ctx, gradient: flips(gradient))

def in_place(x, y):
    return x.mul_(Flips.apply(y))

class Flipping(torch.nn.Module):
    def forward(self, x):
        return flips(x)

flipping = Flipping().forward

def applies(layer, x):
    return x @ flips(layer.weight).T + layer.bias
"""
X = np.arange(1.0, 7).reshape(2, 3)
T = torch.tensor(X, dtype=torch.float32)
CALLS = {
    "misreads": ((X.astype("c8"),), {}),
    "reads_gaps": ((X[0, :2],), {"where": "x is not reversed|field"}),
    "spills": ((X[0], X[1]), {}),
    "forgets": ((X, X > 9), {}),
    "modifies": ((X[0],), {}),
    "overwrites": ((X[0], X[1]), {"where": "out may alias x"}),
    "ignores_conj": ((T * 1j,), {}),
    "flips": ((torch.arange(9000.0).reshape(90, 100),), {"cases": 40}),
    "in_place": ((T, T + 1), {"grad": True}),
    "flipping": ((T,), {}),
    "applies": ((torch.nn.Linear(3, 2), T), {"grad": True}),
}


@pytest.fixture
def library(tmp_path, monkeypatch):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/library.py").write_text(LIBRARY)
    monkeypatch.syspath_prepend(tmp_path / "lib")
    yield importlib.import_module("library")
    del sys.modules["library"]


def assert_tells_the_bug_from_the_fix(script, folder):
    assert "AssertionError" in run_script(script, folder).stderr, script
    fixed = run_script(script, folder, FIXED="1")
    assert fixed.stdout == "ok\n", script + fixed.stderr


@pytest.mark.parametrize("name", CALLS)
def test_a_function_is_imported(name, library, tmp_path):
    args, options = CALLS[name]
    script = findings(getattr(library, name), args, **options)[0].reproducer
    assert "layoutfuzz" not in script.replace(str(tmp_path), "")
    assert_tells_the_bug_from_the_fix(script, tmp_path)


def test_a_closure_is_written_out_with_what_it_refers_to(library, tmp_path):
    x, note, ones = 3, "\"'\n# {text}", np.ones(3, np.float32)
    _, wanted = (lambda x: x), (lambda y: library.misreads(y) * x * len(note) + ones)
    script = findings(wanted, (X,), name='"""\'')[0].reproducer
    assert "FILL IN" not in script
    assert_tells_the_bug_from_the_fix(script, tmp_path)


def test_one_marked_line_is_left_for_what_cannot_be_spelt(library, tmp_path):
    opaque = object()
    script = findings(lambda x, k: opaque and library.misreads(x), (X, object()))[0].reproducer
    (line,) = [line for line in script.splitlines() if "FILL IN" in line]
    filled = (
        f"import sys; sys.path.append({str(tmp_path / 'lib')!r}); import library\n"
        "function, argument = lambda x, k: library.misreads(x), 0"
    )
    assert_tells_the_bug_from_the_fix(script.replace(line, filled), tmp_path)


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "c8", "c16", "u8", "i1", "?"])
def test_packed_values_are_exact(dtype):
    x = np.frombuffer(np.random.default_rng(0).bytes(5000 * 16), dtype)[:5000]
    x = x.view("u1") > 99 if dtype == "?" else x
    adapter, scope = adapters.named("numpy"), {"np": np}
    values = _literals.values_text(adapter.to_list(x), adapter.dtypes[x.dtype])
    exec(_literals.UNPACKER_IMPORTS + _literals.UNPACKER, scope)
    np.testing.assert_array_equal(eval(_literals.tensor_text(adapter, x, values), scope), x)


LARGE = np.random.default_rng(0).random((80, 90))
LARGE[-1, -1] = 9


def test_a_large_tensor_keeps_all_its_values(tmp_path):
    scale = np.ma.array(LARGE)

    def function(x):
        return x[0, 0] + (x.flags.f_contiguous and x[-1, -1] > 8 * scale[40, 3])

    (finding,) = findings(function, (LARGE,), cases=60)
    assert "Not equal to tolerance" in run_script(finding.reproducer, tmp_path).stderr
    assert len(str(finding)) < 5000 and finding["reproducer_file"] in str(finding)
    assert Path(finding["reproducer_file"]).read_text() == finding.reproducer


def test_values_that_are_too_many_are_said_to_be_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr(_literals, "MOST_PACKED", 1000)
    (finding,) = findings(lambda x: x[0, 1] + x.flags.f_contiguous, (LARGE,), cases=60)
    assert "Left out: the 7200 values of x" in run_script(finding.reproducer, tmp_path).stdout


def test_a_script_that_could_not_be_finished_does_not_pass(tmp_path, monkeypatch):
    monkeypatch.setattr(_script.Script, "write_comparison", lambda *_: 1 / 0)
    (finding,) = findings(lambda x: x + x.flags.f_contiguous, (X,), cases=60)
    done = run_script(finding.reproducer, tmp_path)
    assert done.returncode and "could not be written: ZeroDivisionError" in done.stderr


def test_a_c_kernel_with_long_names_keeps_them_all(lf):
    names = [f"input_{i}_{'x' * 60}" for i in range(8)]
    signature = f"{', '.join(f'{name}: f32[N]' for name in names)} -> y: f32[N]"
    lf.write(
        "k.c",
        "#include <layoutfuzz.h>\nstatic lf_status k(lf_call *call) { return LF_OK; }\n"
        f'LF_TARGET(k, "{signature}");\n',
    )
    script = lf("repro", "k.c", lf.case("k", y=([2], [2])), "--lang", "numpy").stdout
    assert f"INPUTS = {json.dumps(names)}\n" in script
