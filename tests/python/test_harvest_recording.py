"""What `layoutfuzz harvest` records, and that the recorded program does not notice."""

import json
import os
import pickle
import sys
import zlib

import pytest
from harvested import ENVIRONMENT, PYTEST, calls_in, write_library

CALLED = {
    f"lib.{name}"
    for name in "Filter Filter.apply Filter.negated doubled flat_plus_one flat_times_two halves "
    "lazy.tripled other_fault own_fault wants_contiguous warns".split()
}


@pytest.fixture(autouse=True)
def library(lf):
    write_library(lf.folder)


def harvest(lf, program, *options, module="lib", status=0):
    command = [sys.executable, "-c", f"import lib, os, numpy as np\n{program}"]
    done = lf(
        "harvest", module, "-o", "h", *options, "--", *command, status=status, env=ENVIRONMENT
    )
    return calls_in(lf.folder / "h") if status == 0 else done.stderr


def arguments(file):
    return pickle.loads(zlib.decompress(file.read_bytes().partition(b"\n")[2]))


@pytest.mark.parametrize("workers", [[], ["-n", "2"]], ids=["one process", "xdist"])
def test_a_suite_passes_and_its_public_calls_are_kept(lf, workers):
    done = lf("harvest", "lib", "-o", "h", "--", *PYTEST, *workers, env=ENVIRONMENT)
    assert "6 passed" in done.stdout and "12 of 14 public functions" in done.stdout
    assert "trust it as you would a test file" in done.stdout
    calls, index = calls_in(lf.folder / "h"), lf.read("h/harvest.json")
    assert set(calls) == CALLED and len(calls["lib.wants_contiguous"]) == 1
    assert set(index["unreached"]) == {"lib.never_called", "lib.writes_a_file"}
    assert "path" in index["unreached"]["lib.writes_a_file"] and index["versions"] == {"lib": "1.2"}


def test_private_functions_are_recorded_when_asked_for(lf):
    assert set(harvest(lf, "lib.flat_plus_one(np.eye(2))", "--private")) == {
        "lib.flat_plus_one",
        "lib._core._flat",
    }


def test_compiled_functions_are_recorded_and_stay_what_they_are(lf):
    program = """
import pickle, scipy.linalg.blas, scipy.special
x = np.eye(3)
assert isinstance(np.hypot, np.ufunc) and pickle.loads(pickle.dumps(np.hypot)) is np.hypot
np.hypot(x, x), x.cumsum(), np.add.outer(x, x), np.bincount(np.arange(3))
scipy.special.erf(x), scipy.linalg.blas.ddot(x[0], x[1])
"""
    names = set(harvest(lf, program, "scipy.special", "scipy.linalg._fblas", "numpy.linalg"))
    assert {"scipy.special.erf", "scipy.linalg._fblas.ddot"} <= names and "numpy.hypot" not in names
    names = set(harvest(lf, program, module="numpy"))
    assert {"numpy.hypot", "numpy.ndarray.cumsum", "numpy.ufunc.outer", "numpy.bincount"} <= names


def test_a_module_of_pytorch_is_recorded_without_its_graph(lf):
    source = "import torch\nclass Net(torch.nn.Linear):\n  def forward(self, x): return x.view(-1)"
    write_library(lf.folder, **{"lib/nets.py": source})
    program = """
import torch, lib.nets
lib.nets.Net(2, 2)(torch.ones(9999, 3, requires_grad=True).exp()[:2])
"""
    (file,) = harvest(lf, program)["lib.nets.Net.forward"]
    assert len(zlib.decompress(file.read_bytes().partition(b"\n")[2])) < 9999
    done = lf("fuzz", "h", "--json", "--cases", 30, status=1, env=ENVIRONMENT)
    assert "view size" in json.loads(done.stdout)["findings"][0]["detail"]


def test_the_arguments_are_stored_as_they_were_before_the_call(lf):
    (file,) = harvest(lf, "lib.halves(np.full(3, 8.0))")["lib.halves"]
    assert arguments(file)[0][0].tolist() == [8, 8, 8]


def test_the_calls_that_differ_most_are_kept(lf):
    program = """
lib.doubled(np.ones(1))
for n in range(2, 300): lib.doubled(np.ones((n % 5 + 2, 3)))
for mode in "abcd": lib.doubled(np.ones((2, 3)), mode)
lib.doubled(np.ones((2, 3, 4), "c8"), "e")
"""
    kept = [arguments(file)[0][0] for file in harvest(lf, program)["lib.doubled"]]
    assert len(kept) == 4 and min(x.size for x in kept) > 1 and any(x.ndim == 3 for x in kept)


def test_the_limits_of_disk_hold_and_are_named(lf):
    program = """
lib.doubled(np.ones(1 << 21))
for f in (lib.flat_plus_one, lib.flat_times_two, lib.own_fault): f(np.random.random(60000))
"""
    calls = harvest(lf, program, "--max-mb", 1)
    assert len(calls) == 2 and sum(files[0].stat().st_size for files in calls.values()) < 1 << 20
    unreached = lf.read("h/harvest.json")["unreached"]
    assert "over 8 MiB" in unreached["lib.doubled"] and "disk" in unreached["lib.own_fault"]


def test_a_crash_loses_nothing(lf):
    assert set(harvest(lf, "lib.doubled(np.eye(2)); os.abort()")) == {"lib.doubled"}


def test_the_programs_own_sitecustomize_still_runs(lf):
    lf.write("site/sitecustomize.py", "MARK = 7")
    program = "import lib, numpy, sitecustomize as s; assert s.MARK == 7; lib.doubled(numpy.eye(2))"
    environment = ENVIRONMENT | {"PYTHONPATH": str(lf.folder / "site")}
    lf("harvest", "lib", "-o", "h", "--", sys.executable, "-c", program, env=environment)


def test_doctests_go_on_after_an_error_or_a_crash(lf):
    done = lf("harvest", "lib", "-o", "h", "--doctests", "--json", env=ENVIRONMENT)
    assert set(calls_in(lf.folder / "h")) == {"lib.flat_plus_one"}
    assert (json.loads(done.stdout)["recorded"], json.loads(done.stdout)["public"]) == (1, 14)


def test_a_harvest_is_replaced_or_added_to_but_never_lost(lf):
    harvest(lf, "lib.doubled(np.eye(2))")
    assert set(harvest(lf, "lib.halves(np.eye(2))")) == {"lib.halves"}
    assert len(harvest(lf, "lib.doubled(np.eye(2))", "--append")) == 2
    assert "no public function was called with a tensor" in harvest(lf, "pass", status=2)
    assert "No module named 'lob'" in harvest(lf, "pass", module="lob", status=2)
    lf("harvest", "lib", "-o", "h", "--", "no-such-program", status=2, env=ENVIRONMENT)
    assert len(calls_in(lf.folder / "h")) == 2
    assert sorted(os.listdir(lf.folder / "h")) == ["calls", "harvest.json"]


@pytest.mark.parametrize(
    "words, message",
    [
        (["-o", "h", "--doctests"], "name a MODULE"),
        (["lib", "--doctests"], "-o DIR"),
        (["lib", "-o", "h"], "give --doctests, or the command"),
        (["lib/", "-o", "h", "--doctests"], "no name of a module"),
        (["lib", "-o", "lib", "--doctests"], "is no harvest, and is not empty"),
        (["lib", "-o", "h", "--", "true"], "no Python process imported lib"),
    ],
)
def test_bad_usage_is_explained(lf, words, message):
    assert message in lf("harvest", *words, status=2, env=ENVIRONMENT).stderr


def test_a_function_that_its_package_hides_is_recorded_only_if_a_user_calls_it(lf):
    files = {
        "kit/__init__.py": "__all__ = ['front']\nfrom .core import front",
        "kit/core.py": "from . import steps\ndef front(x): return steps.shown(steps.inner(x))",
        "kit/steps.py": "def inner(x): return x + 1\ndef shown(x): return x * 2",
    }
    write_library(lf.folder, **files)
    program = "import kit; kit.front(np.eye(2)); kit.steps.shown(np.eye(2))"
    assert set(harvest(lf, program, module="kit")) == {"kit.front", "kit.steps.shown"}
    assert "--private" in lf.read("h/harvest.json")["unreached"]["kit.steps.inner"]
    assert "kit.steps.inner" in harvest(lf, program, "--private", module="kit")
