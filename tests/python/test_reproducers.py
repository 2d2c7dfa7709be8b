"""Each script fails on the bug, passes once it is fixed, and needs no layoutfuzz."""

import importlib
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import findings, run_script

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


def run_here(script, **names):
    """Quicker than a new interpreter. Gives the script's variables."""
    exec(script.replace("kernel = None", "kernel = given"), names)
    return names


def script_for(lf, signature, lang, *form, **tensors):
    """Of a C target that does nothing."""
    lf.write(
        "k.c",
        "#include <layoutfuzz.h>\nstatic lf_status k(lf_call *call) { return LF_OK; }\n"
        f'LF_TARGET(k, "{signature}");\n',
    )
    case = lf.case("k", **tensors)
    return lf("repro", "k.c", case, "--lang", lang, "--no-sanitizers", *form).stdout


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize("count", [50, 5000])
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "c8", "c16", "u2", "u8", "i1", "?"])
def test_values_are_exact(dtype, count):
    x = np.frombuffer(np.random.default_rng(0).bytes(count * 16), dtype)[:count].copy()
    x = x.view("u1") > 99 if dtype == "?" else x
    if x.dtype.kind in "fc":
        x[:3] = -0.0, np.inf, np.nan
    (finding,) = findings(lambda x: x.strides[0] < 0, (x,), cases=20)
    made = run_here(finding.reproducer.partition("expected = run")[0])["x"]
    assert made.dtype == x.dtype
    np.testing.assert_array_equal(made, x)
    assert np.signbit(made[0].real) == np.signbit(x[0].real)


LAYOUTS = {
    "permuted": {"shape": [2, 3, 2], "strides": [1, 4, 2]},
    "gapped": {"shape": [2, 3], "strides": [8, 2], "offset": 1},
    "unit": {"shape": [1, 3], "strides": [7, 1]},
    "broadcast": {"shape": [2, 3], "strides": [1, 0]},
    "overlapping": {"shape": [2, 3], "strides": [1, 1], "offset": 2},
    "reversed": {"shape": [2, 3], "strides": [-3, 1], "offset": 3},
    "no dims": {"shape": [], "strides": [], "offset": 3},
}


@pytest.mark.parametrize("form", [[], ["--plain"]], ids=["default", "plain"])
@pytest.mark.parametrize("lang", ["numpy", "torch"])
def test_a_script_builds_the_very_layout(lf, lang, form):
    for name, layout in LAYOUTS.items():
        if (name, lang) == ("reversed", "torch"):
            continue
        script = script_for(lf, "in: i32[*D] -> y: i32[*D]", lang, *form, **{"in": layout})
        made = run_here(
            script, given=lambda x, y=None: x * 1 if y is None else y.__setitem__(..., x)
        )
        view = made["in__view"]
        strides = view.stride() if lang == "torch" else [s // 4 for s in view.strides]
        assert (list(view.shape), list(strides)) == (layout["shape"], layout["strides"]), script
        assert lang == "numpy" or view.storage_offset() == layout.get("offset", 0)
        assert view.tolist() == made["in_"].tolist()
        assert not form or len([line for line in script.splitlines() if line]) <= 17, script


TARGETS = """
import layoutfuzz, library
layoutfuzz.target("x: c64[2, 3] -> y: c64[2, 3]", name="misreads")(library.misreads)
layoutfuzz.target("x: f64[2] -> y: f64[] where x is not reversed|field", name="reads_gaps")(
    library.reads_gaps
)
layoutfuzz.target("x: f64[3] -> out: f64[3]", name="spills")(library.spills)
layoutfuzz.target("x: f64[2, 3] -> out: bool[2, 3]", name="forgets")(library.forgets)
layoutfuzz.target("x: f64[3] -> y: i64[]", name="modifies")(library.modifies)
layoutfuzz.target("x: c64[3] -> y: c64[3]", name="ignores_conj", framework="torch")(
    library.ignores_conj
)
"""
PLAIN_CASES = {
    "misreads": ({"x": ([2, 3], [1, 2])}, 19),
    "reads_gaps": ({"x": {"shape": [2], "strides": [2], "values": [-1, -2]}}, 25),
    "spills": ({"out": ([3], [2])}, 31),
    "forgets": ({"out": ([2, 3], [1, 2])}, 27),
    "modifies": ({"x": ([3], [2])}, 26),
    "ignores_conj": ({"x": {"shape": [3], "conj": True}}, 19),
}


@pytest.mark.parametrize("name", PLAIN_CASES)
def test_a_python_target_has_a_plain_script(name, lf, library, monkeypatch):
    tensors, most_lines = PLAIN_CASES[name]
    folder = Path(library.__file__).parent
    (folder / "targets.py").write_text(TARGETS)
    script = lf("repro", folder / "targets.py", lf.case(name, **tensors), "--plain").stdout
    assert len([line for line in script.splitlines() if line]) <= most_lines, script
    with pytest.raises(AssertionError):
        run_here(script)
    monkeypatch.setattr(library, "BUGGY", False)
    run_here(script)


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


def test_values_that_are_too_many_are_said_to_be_left_out(lf):
    signature = "x: i64[3500000] -> y: i64[] where x in 1000000000000000000..9000000000000000000"
    script = script_for(lf, signature, "numpy", "--plain")
    assert 'print("Left out: the 3500000 values of x' in script
    made = run_here(script.partition("expected = run")[0], given=None)["x"]
    assert made.shape == (3500000,) and made[-1] == made[3499999 % 251] != made[-2]


def test_a_script_that_could_not_be_finished_does_not_pass(tmp_path, monkeypatch):
    monkeypatch.setattr(_script.Script, "statements", lambda *_: 1 / 0)
    (finding,) = findings(lambda x: x + x.flags.f_contiguous, (X,), cases=60)
    done = run_script(finding.reproducer, tmp_path)
    assert done.returncode and "could not be written: ZeroDivisionError" in done.stderr


def test_a_c_kernel_with_long_names_keeps_them_all(lf):
    names = [f"input_{i}_{'x' * 60}" for i in range(8)]
    signature = f"{', '.join(f'{name}: f32[N]' for name in names)} -> y: f32[N]"
    assert f"taking ({', '.join(names)})\n" in script_for(lf, signature, "numpy", y=([2], [2]))
