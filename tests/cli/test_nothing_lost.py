"""However a run ends, and whatever shares its folder, what it has stored is whole."""

import contextlib
import json
import os
import random
import shutil
import signal
import subprocess
import time
import uuid
from pathlib import Path

import pytest
from support import ENGINES, copier

OUT = "layoutfuzz-out"
BAD_READ = copier(name="bad_read", read="from[i * xs[0] + j]")
BAD_WRITE = copier(name="bad_write", write="to[i * ys[0] + j]")


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def marked_processes(mark):
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if mark.encode() in (entry / "environ").read_bytes():
                found.append(int(entry.name))
    return found


@contextlib.contextmanager
def running(lf, *args):
    """Yields a run once it is fuzzing. When it has ended, so must all that it started."""
    mark = uuid.uuid4().hex
    with subprocess.Popen(
        [lf.path, "fuzz", "k.c", "--time", "600", *map(str, args)],
        cwd=lf.folder, env=os.environ | {"RUN_MARK": mark}, text=True,
        stdout=subprocess.PIPE, stderr=subprocess.PIPE,
    ) as run:  # fmt: skip
        try:
            assert any(line.startswith("fuzzing") for line in run.stderr)
            assert run.pid in marked_processes(mark)
            yield run
        finally:
            run.kill()
    try:
        wait_for(lambda: not marked_processes(mark))
    finally:
        for pid in marked_processes(mark):
            os.kill(pid, signal.SIGKILL)


def stored(lf, pattern):
    return [path for path in (lf.folder / OUT).glob(pattern) if path.is_file()]


def test_twenty_kills_leave_no_process_and_no_broken_file(lf):
    lf.write("k.c", BAD_READ + BAD_WRITE)
    moments = random.Random(6)
    for n in range(20):
        # Some runs are short, so that kills also fall between targets and on the summary.
        limit = ["--cases", 1500] if n % 4 == 3 else []
        with running(lf, "--engine", ENGINES[n % 3], "--seed", n, "-j", 1 + n % 2, *limit):
            time.sleep(moments.uniform(0, 1.2) ** 2)
        for path in stored(lf, "findings/**/*") + stored(lf, "runs/[!.]*") + stored(lf, "*.json"):
            assert json.loads(path.read_text())["layoutfuzz"] == 1
        assert all(path.stat().st_size for path in stored(lf, "inputs/*/*"))

    lf("fuzz", "k.c", "--cases", 1500, status=1)
    results = lf.json("replay", "k.c", OUT, status=1)["results"]
    assert len(results) == len(stored(lf, "findings/**/*.json"))
    assert all(result["unexpected"] for result in results)
    assert {f["target"] for f in lf.json("report", OUT)["findings"]} == {"bad_read", "bad_write"}
    assert not list((lf.folder / OUT).glob(".layoutfuzz-*/.lock"))


def test_a_kill_ends_a_worker_that_hangs(lf):
    hang = 'if (xs[0] < 0) { mknod("hanging", 0100600, 0); for (;;) {} }'
    lf.write("k.c", "#include <sys/stat.h>\n" + copier(before=hang))
    with running(lf, "--engine", "afl", "--no-opening", "--timeout", 600):
        wait_for((lf.folder / "hanging").exists)


def test_a_killed_run_leaves_the_report_of_the_targets_that_it_finished(lf):
    lf.write("k.c", BAD_READ + copier(name="endless", before="for (;;) pause();"))
    with running(lf, "--cases", 500, "--timeout", 600):
        wait_for(lambda: stored(lf, "runs/*.summary"))
    report = lf.json("report", OUT)
    assert report["interrupted"]
    assert [f["target"] for f in report["findings"]] == ["bad_read"]


def test_a_killed_run_with_many_findings_reports_each_once(lf):
    names = [f"bad_{n}" for n in range(19)]
    faulty = "".join(copier(name=name, read="from[i * xs[0] + j] + (xs[1] != 1)") for name in names)
    endless = copier(name="endless", before='mknod("waiting", 0100600, 0); for (;;) pause();')
    lf.write("k.c", "#include <sys/stat.h>\n" + faulty + endless)
    options = ["--cases", 20, "--seed", 1, "--engine", "random", "--no-sanitizers"]
    whole = lf.json("fuzz", "k.c", *options, "-t", "bad_*", "--out", "whole", status=1)
    with running(lf, *options, "--timeout", 600):
        wait_for((lf.folder / "waiting").exists)
    report = lf.json("report", OUT)
    assert len(report["runs"]) == 1
    assert sorted(f["id"] for f in report["findings"]) == sorted(f["id"] for f in whole["findings"])
    assert sorted((t["name"], t["cases"]) for t in report["targets"]) == sorted(
        (name, 20) for name in names
    )


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_run_with_its_summary(lf, engine, number):
    lf.write("k.c", BAD_READ)
    with running(lf, "--engine", engine, "--no-opening") as run:
        wait_for(lambda: stored(lf, "findings/**/*.json"))
        run.send_signal(number)
        assert "; interrupted" in run.communicate(timeout=120)[0]
        assert run.returncode == 1
    summary = lf.read(f"{OUT}/report.json")
    assert summary["interrupted"]
    assert summary["findings"]
    assert not list((lf.folder / OUT).glob(".*"))


def test_runs_share_a_folder_at_once(lf):
    lf.write("k.c", BAD_READ + BAD_WRITE)
    with (
        running(lf, "-t", "bad_read") as first,
        running(lf, "-t", "bad_read", "--engine", "afl") as second,
        running(lf, "-t", "bad_write") as third,
    ):
        wait_for(lambda: len(stored(lf, "inputs/bad_*/*")) and stored(lf, "inputs/bad_write/*"))
        wait_for(lambda: all(stored(lf, f"findings/bad_{t}/*/*") for t in ("read", "write")))
        runs = first, second, third
        for run in runs:
            run.terminate()
        assert all(run.communicate(timeout=120)[0] and run.returncode < 2 for run in runs)
    report = lf.json("report", OUT)
    assert len(report["runs"]) == 3
    assert {f["target"] for f in report["findings"]} == {"bad_read", "bad_write"}


def test_a_run_counts_once_though_another_began_and_ended_beside_it(lf):
    lf.write("k.c", BAD_READ + BAD_WRITE)
    with running(lf, "-t", "bad_write", "--engine", "random") as run:
        wait_for(lambda: stored(lf, "runs/*.summary"))
        run.send_signal(signal.SIGSTOP)  # so that its checkpoint stays as it is
        lf("fuzz", "k.c", "-t", "bad_read", "--engine", "random", "--cases", 300, status=1)
        assert "bad_write" in {f["target"] for f in lf.json("report", OUT)["findings"]}
        run.terminate()
        run.send_signal(signal.SIGCONT)
        run.communicate(timeout=120)
    report = lf.json("report", OUT)
    assert len(report["runs"]) == 2
    assert {f["target"] for f in report["findings"]} == {"bad_read", "bad_write"}


def test_a_later_run_keeps_earlier_findings_only_while_they_fail(lf):
    def reported_after(*args, status):
        lf("fuzz", "k.c", "--engine", "random", "--seed", 1, *args, status=status)
        return sorted(f["target"] for f in lf.json("report", OUT)["findings"])

    lf.write("k.c", BAD_READ + BAD_WRITE)
    assert reported_after("-t", "bad_read", "--cases", 300, status=1) == ["bad_read"]
    assert reported_after("-t", "bad_write", "--cases", 300, status=1) == ["bad_read", "bad_write"]
    assert reported_after("--cases", 1, status=0) == ["bad_read", "bad_write"]
    lf.write("k.c", copier(name="bad_read") + BAD_WRITE)
    assert reported_after("--cases", 300, status=1) == ["bad_write"]
    assert not stored(lf, "runs/*")


def test_a_read_only_folder_is_an_error_before_any_fuzzing(lf):
    (lf.folder / "locked").mkdir(mode=0o555)
    # Root writes anywhere until it gives that up.
    as_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    command = [*as_user, lf.path, "fuzz", "--out", "locked"]
    done = subprocess.run(command, cwd=lf.folder, capture_output=True, text=True, check=False)
    assert done.returncode == 2
    assert "the output folder locked: " in done.stderr
    assert "Permission denied" in done.stderr
    assert "fuzzing" not in done.stderr


FULL_DISK = r"""
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
/* A write below $FULL takes one byte, and then finds no room. */
ssize_t write(int file, const void *bytes, size_t size) {
  char link[64], name[4096] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  if (readlink(link, name, sizeof name - 1) < 0 || !strstr(name, getenv("FULL")))
    return syscall(SYS_write, file, bytes, size);
  if (lseek(file, 0, SEEK_CUR) == 0) return syscall(SYS_write, file, bytes, 1);
  errno = ENOSPC;
  return -1;
}
__attribute__((constructor)) static void spare_children(void) { unsetenv("LD_PRELOAD"); }
"""


@pytest.mark.parametrize("full", ["findings", "inputs", "runs"])
def test_a_full_disk_is_an_error_that_leaves_no_broken_file(lf, full):
    lf.write("k.c", BAD_READ)
    assert lf.shell(f"cc -shared -fPIC {lf.write('full.c', FULL_DISK)} -o full.so").returncode == 0
    env = {"LD_PRELOAD": str(lf.folder / "full.so"), "FULL": f"{OUT}/{full}"}
    message = lf("fuzz", "k.c", "--cases", 1500, env=env, status=2).stderr.splitlines()[-1]
    assert f"cannot write {OUT}/{full}/" in message
    assert "No space left on device" in message
    assert not stored(lf, f"{full}/**/*")


def test_a_missing_tool_is_named_with_its_package(lf):
    nothing = {"PATH": str(lf.folder)}
    done = lf("fuzz", "--engine", "afl", env=nothing, status=2)
    assert "afl-fuzz is missing; install the package afl++" in done.stderr

    # As it is when built on a machine without clang.
    library = lf.path.parents[1] / "lib/layoutfuzz"
    (lf.folder / "lib/layoutfuzz").mkdir(parents=True)
    (lf.folder / "bin").mkdir()
    for name in "worker-plain", "builtin-plain.so":
        (lf.folder / "lib/layoutfuzz" / name).symlink_to(library / name)
    lf.path = shutil.copy(lf.path, lf.folder / "bin")
    assert "packages clang" in lf("fuzz", "--engine", "libfuzzer", status=2).stderr
    assert "packages afl++, clang" in lf("fuzz", "--engine", "afl", status=2).stderr
    assert "packages clang" in lf("corpus", "coverage", status=2).stderr


def test_a_run_that_is_killed_in_its_first_target_still_reports_what_it_found(lf):
    lf("fuzz", lf.write("good.c", copier()), "--cases", 100)
    lf.write("k.c", BAD_READ)
    with running(lf) as run:
        wait_for(lambda: list((lf.folder / OUT).glob("runs/*.summary")))
        run.kill()
    report = lf.json("report", OUT, "--html", "r.html", "--junit", "r.xml", "--sarif", "r.sarif")
    assert report["interrupted"] and [f["target"] for f in report["findings"]] == ["bad_read"]


def test_an_interrupted_run_names_the_targets_that_it_did_not_reach(lf):
    lf.write("k.c", copier() + BAD_READ)
    with running(lf) as run:
        run.terminate()
        run.communicate()
    assert lf.read(f"{OUT}/report.json")["not_reached"] == ["bad_read"]
    assert "interrupted" in lf("report", OUT, "--strict", status=2).stderr


@pytest.mark.parametrize("command", ["repro", "shrink"])
def test_an_output_never_replaces_a_source(lf, command):
    lf.write("k.c", copier())
    case = lf.case("copy", x=([2, 2], [1, 2]))
    assert "would replace the source" in lf(command, "k.c", case, "-o", "./k.c", status=2).stderr
    assert (lf.folder / "k.c").read_text() == copier()
