"""A harvest as a SOURCE: its findings, their groups, and the gate for CI."""

import json
import shutil
import subprocess
import sys

import pytest
from harvested import (
    ENVIRONMENT,
    PYTEST,
    calls_in,
    function_of,
    groups_of,
    with_plugin,
    write_library,
)
from helpers import run_script
from support import Program

GROUPS = [["lib.flat_plus_one", "lib.flat_times_two"], ["lib.other_fault"], ["lib.own_fault"]]


def fuzz(lf, *options, status=1):
    done = lf("fuzz", "h", "--json", "--seed", 1, *options, status=status, env=ENVIRONMENT)
    return json.loads(done.stdout) if done.stdout else done.stderr


def record(lf, program):
    command = [sys.executable, "-c", f"import lib, numpy as np\n{program}"]
    lf("harvest", "lib", "-o", "h", "--", *command, env=ENVIRONMENT)


@pytest.fixture(scope="module")
def fuzzed(tmp_path_factory):
    lf = Program(tmp_path_factory.mktemp("harvest"))
    write_library(lf.folder)
    lf("harvest", "lib", "-o", "h", "--", *PYTEST, env=ENVIRONMENT)
    screen = lf("fuzz", "h", "--seed", 1, "--cases", 100, status=1, env=ENVIRONMENT).stdout
    return lf, lf.read("layoutfuzz-out/report.json"), screen


def test_one_cause_is_one_group_and_a_harmless_shared_helper_makes_none(fuzzed):
    _, run, screen = fuzzed
    assert groups_of(run) == GROUPS
    assert screen.count("NEW:") == 3 and "4 new findings in 3 groups" in screen
    assert screen.count("\ndef run(") == 3 and "same cause lib.flat_" in screen


def test_the_summary_names_the_functions_that_were_not_reached(fuzzed):
    _, run, screen = fuzzed
    assert (run["harvest"]["reached"], run["harvest"]["public"]) == (12, 14)
    assert "12 of 14 public functions reached" in screen and "lib.never_called" in screen
    (strict,) = [t for t in run["targets"] if "wants_contiguous" in t["name"]]
    assert "ValueError: x must be contiguous" in strict["skipped_because"]


def test_the_reports_show_each_group_once_with_a_reproducer_that_works(fuzzed, tmp_path):
    lf, run, _ = fuzzed
    lf("report", "layoutfuzz-out", "--html", "r.html", "--markdown", "r.md")
    page, markdown = ((lf.folder / name).read_text() for name in ("r.html", "r.md"))
    assert page.count("<article") == page.count("def run(") == markdown.count("def run(") == 3
    assert "lib.never_called" in page and "lib.never_called" in markdown
    assert "AssertionError" in run_script(run["findings"][0]["short_reproducer"], tmp_path).stderr


def test_every_command_takes_a_harvest(fuzzed):
    lf, run, _ = fuzzed
    case = run["findings"][0]["case"]
    assert len(lf("list", "h", env=ENVIRONMENT).stdout.split()) == 12
    assert "x: f64[3, 3]" in lf("list", "h", "-t", "lib.doubled", env=ENVIRONMENT).stdout
    assert "permuted" in lf("explain", "h", case, env=ENVIRONMENT).stdout
    assert "def run(" in lf("repro", "h", case, env=ENVIRONMENT).stdout
    lf("shrink", "h", case, "-o", "small.json", env=ENVIRONMENT)
    lf("replay", "h", "small.json", status=1, env=ENVIRONMENT)
    assert "ok" in lf("survey", "h", "-t", "lib.doubled", "--cases", 50, env=ENVIRONMENT).stdout


@pytest.mark.slow
def test_an_accepted_group_stays_known_in_a_new_harvest_of_other_calls(lf):
    write_library(lf.folder)
    record(lf, "lib.flat_plus_one(np.random.random((3, 4)))")
    (found,) = fuzz(lf, "--cases", 100)["findings"]
    assert "has no group" in lf("accept", "h", "0" * 16, status=2, env=ENVIRONMENT).stderr
    lf("accept", "h", found["group"], env=ENVIRONMENT)
    record(lf, "x = np.random.random((2, 3, 5)); lib.flat_times_two(x)")
    run = fuzz(lf, "--cases", 100, status=0)
    assert groups_of(run) == GROUPS[:1] and all(f["known"] for f in run["findings"])
    assert fuzz(lf, "--cases", 100, "-t", "lib.flat_times_two", status=0)["findings"][0]["known"]
    lf("replay", "h", env=ENVIRONMENT)
    record(lf, "x = np.random.random((2, 5)); lib.flat_plus_one(x), lib.own_fault(x)")
    new = [f for f in fuzz(lf, "--cases", 100)["findings"] if not f["known"]]
    assert list(map(function_of, new)) == ["lib.own_fault"]
    lf("accept", "h", "--group", new[0]["group"], env=ENVIRONMENT)
    core = lf.folder / "lib/_core.py"
    core.write_text(core.read_text().replace('"K"', '"C"'))
    assert fuzz(lf, "--cases", 10, status=0)["accept_fixed"]


TROUBLE = """
import os, time
def hangs(x): return x + (os.environ.get("LAYOUTFUZZ_HARVEST") is None and time.sleep(99) or 0)
def crashes(x): return x + (os.environ.get("LAYOUTFUZZ_HARVEST") is None and os.abort() or 0)
def saves(name, x): open(name, "w").write("spoilt"); return x
def vanishes(x): return x
"""


@pytest.mark.slow
def test_a_function_in_trouble_costs_only_itself(lf):
    write_library(lf.folder, **{"lib/bad.py": TROUBLE})
    calls = (
        "b.hangs(x), b.crashes(x), b.vanishes(x), b.saves('f', x), lib.halves(x), lib.own_fault(x)"
    )
    record(lf, f"import lib.bad as b; x = np.random.random((2, 3)); {calls}")
    lf.write("lib/bad.py", TROUBLE.replace("vanishes", "renamed"))
    lf.write("f", "mine")
    calls_in(lf.folder / "h")["lib.halves"][0].write_bytes(b"{")
    run = fuzz(lf, "--cases", 50, "--timeout", 1, "-j", 2)
    assert groups_of(run) == [["lib.own_fault"]] and (lf.folder / "f").read_text() == "mine"
    why = run["harvest"]["unreached"]
    assert "a hang" in why["lib.bad.hangs"] and "a crash" in why["lib.bad.crashes"]
    assert "no longer loads" in why["lib.bad.vanishes"] and "damaged" in why["lib.halves"]


CALLABLES = """
import functools, typing, numpy as np, torch
class timed:
    def __init__(self, f): functools.update_wrapper(self, f)
    def __call__(self, *args): return self.__wrapped__(*args)
@timed
def decorated(x): return x.ravel("K")
def _scaled(x, k): return x.flatten("K") * k
partial = functools.partial(_scaled, k=2)
squared = np.vectorize(lambda v: v * v, otypes=[float])
Vector = typing.List[float]
class Twice(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x): return x * 2
    @staticmethod
    def backward(ctx, g): return g.view(-1).view(g.shape) * 2
"""


@pytest.mark.slow
def test_other_callables_and_backward_passes_are_fuzzed_too(lf):
    write_library(lf.folder, **{"lib/more.py": CALLABLES})
    calls = "m.decorated(x), m.partial(x), m.squared(x)"
    calls += ", m.Twice.apply(torch.tensor(x).requires_grad_())"
    record(lf, f"import torch, lib.more as m; x = np.random.random((2, 3)); {calls}")
    run = fuzz(lf, "--cases", 60, "--exclude", "*squared")
    names = {"lib.more.decorated", "lib.more.partial", "lib.more.Twice.apply"}
    assert set(map(function_of, run["findings"])) == names
    assert run["harvest"]["unreached"]["lib.more.squared"] == "it was excluded"
    assert not any("Vector" in name for name in run["harvest"]["unreached"])
    assert not any("FILL IN" in finding["reproducer"] for finding in run["findings"])
    assert "never called" in fuzz(lf, "-t", "lib.doubled", status=2)


def test_a_harvest_that_no_longer_loads_says_so(lf):
    write_library(lf.folder)
    record(lf, "lib.doubled(np.eye(2))")
    shutil.rmtree(lf.folder / "lib")
    message = fuzz(lf, status=2)
    assert "no longer loads" in message and "lib 1.2" in message and "Traceback" not in message
    lf.write("h/harvest.json", "{")
    assert "damaged" in fuzz(lf, status=2)


@pytest.mark.slow
def test_short_runs_go_for_breadth_and_resume(lf):
    write_library(lf.folder)
    record(lf, "x = np.eye(3); lib.doubled(x), lib.doubled(x[0]), lib.halves(x), lib.warns(x)")
    runs = [fuzz(lf, "--time", 0.001, "--cases", 110, status=0) for _ in range(9)]
    assert [run["harvest"]["reached"] for run in runs[:3]] == [1, 2, 3]
    assert "time was up" in runs[0]["harvest"]["unreached"]["lib.warns"]
    assert [len(run["targets"]) for run in runs[2:4]] == [3, 4]
    assert [run["sweep"]["done"] for run in runs[5:]] == [0, 1, 2, 3]
    assert all("variations" not in t for t in runs[5]["targets"])
    assert sum("variations" in t for t in runs[8]["targets"]) == 3


def test_shards_divide_the_functions(lf):
    write_library(lf.folder)
    record(lf, "x = np.random.random((2, 3)); lib.flat_plus_one(x), lib.flat_times_two(x)")
    for shard in ("0/2", "1/2"):
        assert len(fuzz(lf, "--shard", shard, "--cases", 50)["targets"]) == 1
    merged = lf.json("report", "layoutfuzz-out")
    assert groups_of(merged) == GROUPS[:1] and merged["harvest"]["reached"] == 2


@pytest.mark.parametrize("workers", [[], ["-n", "2"]], ids=["one process", "xdist"])
def test_pytest_does_both_steps(tmp_path, workers):
    write_library(tmp_path)
    options = ["-p", "layoutfuzz.pytest_plugin", "--layoutfuzz-harvest", "lib", *workers]

    def run(test):
        command = [*PYTEST, *options, "--layoutfuzz-cases", "50", "-k", test]
        return subprocess.run(
            command, cwd=tmp_path, env=with_plugin(), capture_output=True, text=True
        )

    done = run("faulty")
    assert done.returncode == 1 and "4 new findings in 3 groups" in done.stdout, done.stdout
    assert "1 failed, 1 passed" in done.stdout.splitlines()[-1]
    done = run("subprocess")
    assert done.returncode == 0 and "1 of 14 public functions reached" in done.stdout, done.stdout


SOURCE = """
import numpy as np, layoutfuzz
def by_name(name):
    kernel = getattr(np.ndarray, name)
    def wrapper(x): return kernel(x, "K")
    return wrapper
def shared(x):
    if x.flags.f_contiguous:
        return x.ravel("K")
    return x.ravel()
def a(x): return shared(x) + 1
def b(x): return shared(x * 1) * 2
for name, f in dict(a=a, b=b, ravel=by_name("ravel"), flatten=by_name("flatten")).items():
    layoutfuzz.example(f, (np.random.random((2, 3)),), name=name, vary=())
"""


def test_the_targets_of_a_file_are_grouped_too_but_not_for_sharing_a_wrapper(lf):
    done = lf("fuzz", lf.write("k.py", SOURCE), "--json", "--cases", 60, status=1, env=ENVIRONMENT)
    assert groups_of(json.loads(done.stdout)) == [["a", "b"], ["flatten"], ["ravel"]]


def test_the_limit_of_an_inner_compiled_function_is_not_the_functions_own(lf):
    source = "import zlib\ndef summed(x): return zlib.crc32(memoryview(x).cast('B')) * 0 + x"
    write_library(lf.folder, **{"lib/inner.py": source})
    record(lf, "import lib.inner; lib.inner.summed(np.eye(2) + np.arange(2))")
    assert "restricted to C-contiguous" in fuzz(lf, "--cases", 30)["findings"][0]["detail"]


IN_PLACE = """
import numpy as np
def scaled(x, copy=True):
    y = np.array(x, order="C") if copy else np.ascontiguousarray(x)
    y = y if y.flags.writeable else y.copy()
    y *= 2
    return y
"""


def test_copy_false_lets_a_function_destroy_its_argument(lf):
    write_library(lf.folder, **{"lib/inplace.py": IN_PLACE})
    record(lf, "import lib.inplace as m; m.scaled(np.random.random((2, 3)), False)")
    assert fuzz(lf, "--cases", 100, status=0)["harvest"]["reached"] == 1
