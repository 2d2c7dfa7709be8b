"""The command `harvest`, and the steps that the pytest plugin shares with it.

fuzz/cli/harvest.c has parsed the options.
"""

from __future__ import annotations

import collections
import contextlib
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import textwrap
import uuid
from typing import Any

from .orders import EMULATION_VARIABLE, Orders
from .store import CALLS, INDEX, Store

MOST_MEGABYTES, CENSUS_SECONDS, MOST_NAMED = 512, 300, 12
HOOKS_LIBRARY = "lib/layoutfuzz/call-hooks.so"
# The doctests run in forks, which would lack the threads of their parent.
FOR_DOCTESTS = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MPLBACKEND": "Agg"}


class HarvestError(Exception):
    """A message for the user."""


class Harvest:
    """Makes the folder ready. An earlier harvest there is replaced only once a call is recorded."""

    def __init__(self, orders: Orders, appends: bool = False) -> None:
        self.orders, self.store, folder = orders, Store(orders.folder), orders.folder
        for name in orders.modules:
            if not all(step.isidentifier() for step in name.split(".")) or name.endswith(".py"):
                raise HarvestError(f"'{name}' is no name of a module, such as scipy.ndimage")
        self.is_new = not os.path.exists(f"{folder}/{INDEX}")
        if self.is_new and os.path.exists(folder) and os.listdir(folder):
            raise HarvestError(f"{folder} is no harvest, and is not empty; name another folder")
        self.earlier, self.was_imported = f"{folder}/earlier", True
        modules = self.store.index()["modules"] if appends and not self.is_new else []
        if not (self.is_new or appends):
            shutil.rmtree(self.earlier, ignore_errors=True)
            self.move(folder, self.earlier)
        self.store.write_index(
            # The id keeps `fuzz` from resuming a run on an earlier harvest.
            {"modules": list(dict.fromkeys([*modules, *orders.modules])), "id": uuid.uuid4().hex}
        )

    def move(self, source: str, destination: str) -> None:
        os.makedirs(destination, exist_ok=True)
        for name in (CALLS, INDEX):
            with contextlib.suppress(FileNotFoundError):
                os.replace(f"{source}/{name}", f"{destination}/{name}")

    def run_module(self, python: str, module: str, *arguments: Any, **options: Any) -> None:
        """Runs main() of a module of this package in the given Python, which records."""
        program = f"from _layoutfuzz_harvest.{module} import main; main(*{arguments})"
        environment = os.environ | self.orders.environment() | FOR_DOCTESTS
        environment |= {EMULATION_VARIABLE: "1"} if self.store.was_emulated() else {}
        quiet = subprocess.DEVNULL
        subprocess.run(
            [python, "-c", program], env=environment, stdin=quiet, stdout=quiet, **options
        )

    def take_census(self) -> None:
        pythons = collections.Counter(facts["python"] for facts in self.store.pythons())
        self.was_imported = bool(pythons)
        python = pythons.most_common(1)[0][0] if pythons else sys.executable
        self.store.write_index(self.store.index() | {"python": python})
        with contextlib.suppress(subprocess.TimeoutExpired, OSError):
            self.run_module(python, "census", timeout=CENSUS_SECONDS, stderr=subprocess.DEVNULL)

    def why_empty(self) -> str:
        unreached = self.store.index().get("unreached", {})
        for name in self.orders.modules:
            if name in unreached:
                python = self.store.index()["python"]
                advice = f"This is {python}; LAYOUTFUZZ_PYTHON chooses another."
                return f"{name}: {unreached[name]}\n{advice}"
        if not self.was_imported:
            return (
                f"no Python process imported {' or '.join(self.orders.modules)}. It must be "
                "CPython 3.9 or later with the GIL, and must heed PYTHONPATH (so no -I, -E or -S)"
            )
        unfit = [f"{name}: {why}" for name in unreached if (why := self.store.why_unfit(name))]
        return unfit[0] if unfit else "no public function was called with a tensor"

    def discard(self) -> None:
        shutil.rmtree(self.store.calls, ignore_errors=True)
        os.unlink(f"{self.orders.folder}/{INDEX}")
        self.move(self.earlier, self.orders.folder)
        shutil.rmtree(self.earlier, ignore_errors=True)

    def finish(self) -> dict[str, Any]:
        """Gives the index. Raises HarvestError if there is no call."""
        functions = self.store.functions()
        if not functions:
            why = self.why_empty()
            self.discard()
            raise HarvestError(f"no call was recorded: {why}")
        shutil.rmtree(self.earlier, ignore_errors=True)
        files = [file for name in functions for file in self.store.files_of(name)]
        counts = {"recorded": len(functions), "calls": len(files)}
        self.store.write_index(
            self.store.index() | counts | {"bytes": sum(map(os.path.getsize, files))}
        )
        return self.store.index()


def summary_text(index: dict[str, Any], folder: str) -> str:
    of_all = f" of {index['public']} public" if "public" in index else ""
    lines = [
        f"Recorded {index['calls']} calls of {index['recorded']}{of_all} functions in {folder} "
        f"({index['bytes'] / (1 << 20):.1f} MiB)."
    ]
    if "public" not in index:
        lines.append("The others are unknown, as importing all modules crashed or hung.")
    by_reason = collections.defaultdict(list)
    for name, why in index.get("unreached", {}).items():
        by_reason[why.partition(" (")[0]].append(name)
    for why, names in sorted(by_reason.items(), key=lambda item: -len(item[1])):
        rest = f" and {len(names) - MOST_NAMED} more" * (len(names) > MOST_NAMED)
        line = f"Not reached, as {why}: {', '.join(names[:MOST_NAMED])}{rest}"
        lines += textwrap.wrap(line, 100, subsequent_indent="  ")
    if any(len(names) > MOST_NAMED for names in by_reason.values()):
        lines.append(f"{os.path.join(folder, INDEX)} names them all.")
    lines.append("A harvest holds pickles, which are code: trust it as you would a test file.")
    return "\n".join(lines)


def run_command(harvest: Harvest, command: list[str], output: Any) -> int:
    try:
        environment = os.environ | harvest.orders.environment()
        process = subprocess.Popen(command, env=environment, stdout=output)
    except OSError as error:
        if not harvest.store.functions():
            harvest.discard()
        raise HarvestError(f"cannot run {command[0]}: {error.strerror}") from None
    # Ctrl-C reaches the command too, and what it has recorded so far is worth keeping.
    signal.signal(signal.SIGINT, lambda *_: None)
    signal.signal(signal.SIGTERM, lambda *_: process.terminate())
    status = process.wait()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    return status


def harvest_as_asked(asked: dict[str, Any]) -> None:
    folder, most_bytes = asked["folder"], (asked["megabytes"] or MOST_MEGABYTES) << 20
    orders = Orders(
        os.path.abspath(folder), asked["modules"], asked["private"], most_bytes, asked["hooks"]
    )
    harvest, status = Harvest(orders, asked["append"]), 0
    if asked["command"]:
        status = run_command(harvest, asked["command"], sys.stderr if asked["json"] else None)
    if status:
        how = f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"
        print(f"The command {how}. The calls that it made are kept.", file=sys.stderr)
    if asked["doctests"]:
        pythons = [facts["python"] for facts in harvest.store.pythons() if asked["command"]]
        python = next(iter(pythons), None) or python_that_has(orders.modules, asked["pythons"])
        harvest.run_module(python, "doctests", asked["jobs"], asked["timeout"])
    else:
        harvest.take_census()
    index = harvest.finish()
    if asked["json"]:
        print(json.dumps(index | {"folder": folder, "command_status": status}, indent=2))
    else:
        print(summary_text(index, folder))
        print(f"Next: {shlex.join([asked['program'], 'fuzz', folder])}")


def python_that_has(modules: list[str], pythons: list[str]) -> str:
    packages = [name.partition(".")[0] for name in modules]
    test = f"import importlib.util as u; raise SystemExit(not all(map(u.find_spec, {packages})))"
    able = (python for python in pythons if subprocess.run([python, "-c", test]).returncode == 0)
    return next(able, pythons[0])


def main(request: str, hooks: str, folder: str, *command: str) -> int:
    try:
        harvest_as_asked(
            json.loads(request) | {"hooks": hooks, "folder": folder, "command": command}
        )
    except (HarvestError, OSError, ValueError) as error:
        print(f"layoutfuzz: {error}", file=sys.stderr)
        return 2
    return 0
