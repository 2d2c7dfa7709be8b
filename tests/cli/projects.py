"""What the tests of installation and of other people's builds share."""

import os
import shutil
import subprocess
from pathlib import Path

from support import ROOT, Program

# For the environment of a CMake that builds layoutfuzz again.
CACHED = {"CMAKE_C_COMPILER_LAUNCHER": str(ROOT / "tests/cached-compile")}


def run(*command, cwd=None, env=None, status=0):
    """The command's output. With a `status` of None, it must fail."""
    done = subprocess.run(
        [*map(str, command)],
        cwd=cwd,
        env={**os.environ, **(env or {})},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        timeout=1200,
        check=False,
    )
    as_wanted = done.returncode != 0 if status is None else done.returncode == status
    assert as_wanted, f"status {done.returncode}\n{done.stdout[-6000:]}"
    return done.stdout


def build_folder():
    return Path(os.environ["LAYOUTFUZZ"]).resolve().parents[1]


def install(prefix):
    """Installs the build under test elsewhere and moves it, as a prefix may be moved."""
    first = prefix.with_name("first")
    run("cmake", "--install", build_folder(), "--prefix", first)
    return first.rename(prefix)


def program_at(path, folder):
    program = Program(folder)
    program.path = path
    return program


def copy_checkout(to):
    names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in names.split("\0"):
        if (ROOT / name).is_file():
            (to / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, to / name)
    return to


def commit_all(folder):
    run("git", "init", "-q", "-b", "main", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", "-c", "user.name=test", "-c", "user.email=test", "commit", "-qm", "All", cwd=folder)


def libfuzzer(binary, *args, cwd, env=None, status=0):
    return run(binary, "-seed=1", "-verbosity=0", *args, cwd=cwd, env=env, status=status)


def afl(binary, folder, executions, env=None):
    """Runs afl-fuzz until the first crash, and returns the inputs that crashed."""
    (folder / "seeds").mkdir(parents=True)
    (folder / "seeds" / "zeros").write_bytes(bytes(512))
    settings = ["SKIP_CPUFREQ", "I_DONT_CARE_ABOUT_MISSING_CRASHES", "NO_AFFINITY", "NO_UI"]
    settings += ["DISABLE_TRIM", "BENCH_UNTIL_CRASH"]
    env = {**{f"AFL_{name}": "1" for name in settings}, **(env or {})}
    options = ["-i", "seeds", "-o", "out", "-t", 30000, "-s", 1, "-E", executions]
    run("afl-fuzz", *options, "--", binary, cwd=folder, env=env)
    assert len(list((folder / "out/default/queue").glob("id*"))) > 1, "no coverage reached AFL++"
    return sorted((folder / "out/default/crashes").glob("id*"))
