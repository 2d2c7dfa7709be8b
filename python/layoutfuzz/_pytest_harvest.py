"""`pytest --layoutfuzz-harvest MODULE`: records the suite's calls, and then fuzzes them."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from collections.abc import Generator
from typing import Any

import pytest

from . import _core
from ._harvest import recorder
from ._harvest.command import HOOKS_LIBRARY, MOST_MEGABYTES, Harvest, HarvestError, summary_text
from ._harvest.orders import Orders

NAME, FOLDER = "layoutfuzz-harvest", "layoutfuzz-out/harvest"


class HarvestPlugin:
    """In pytest's first process. Its subprocesses and xdist workers record by their environment."""

    def __init__(self, config: Any, modules: list[str]) -> None:
        self.config, self.directory = config, str(config.invocation_params.dir)
        library = str(_core.prefix() / HOOKS_LIBRARY)
        orders = Orders(f"{self.directory}/{FOLDER}", modules, False, MOST_MEGABYTES << 20, library)
        try:
            self.harvest = Harvest(orders)
        except HarvestError as error:
            raise pytest.UsageError(f"--layoutfuzz-harvest: {error}") from None
        self.patch = pytest.MonkeyPatch()
        for name, value in orders.environment().items():
            self.patch.setenv(name, value)
        self.recorder = recorder.start()
        self.output: list[str] = []
        self.has_failed = False

    def fuzz_command(self) -> list[str]:
        option = self.config.getoption
        corpus = self.config.rootpath / self.config.getini("layoutfuzz_corpus")
        given = {
            "--seed": option("--layoutfuzz-seed"),
            "--cases": option("--layoutfuzz-cases"),
            "--time": option("--layoutfuzz-time"),
            "--corpus": option("--layoutfuzz-corpus") or (corpus if corpus.is_dir() else None),
            "-j": min(option("numprocesses", None) or len(os.sched_getaffinity(0)), 256),
        }
        flags = [f"{flag}={value}" for flag, value in given.items() if value is not None]
        return [str(_core.program()), "fuzz", FOLDER, *flags]

    def fuzz(self) -> int:
        """Gives the status of `layoutfuzz fuzz`."""
        self.harvest.take_census()
        try:
            self.output.append(summary_text(self.harvest.finish(), FOLDER).partition("\n")[0])
        except HarvestError as error:
            self.output.append(str(error))
            return 2
        done = subprocess.run(
            self.fuzz_command(),
            cwd=self.directory,
            env={"LAYOUTFUZZ_PYTHON": sys.executable, **os.environ},
            capture_output=True,
            text=True,
            errors="replace",
        )
        self.output.append(done.stdout + done.stderr * (done.returncode not in (0, 1)))
        return done.returncode

    def stop_recording(self) -> None:
        if self.recorder:
            self.recorder.hooks.stop()
        self.patch.undo()

    @pytest.hookimpl(hookwrapper=True)  # type: ignore[untyped-decorator]
    def pytest_runtestloop(self, session: Any) -> Generator[None, Any, None]:
        """The fuzzing counts as one more test, unless the suite was stopped."""
        was_stopped = (yield).excinfo
        self.stop_recording()
        if was_stopped:
            return
        began, self.has_failed = time.time(), self.fuzz() != 0
        session.testscollected += 1
        for phase in ("setup", "call", "teardown"):
            fails = self.has_failed and phase == "call"
            outcome, text = ("failed", "\n".join(self.output)) if fails else ("passed", None)
            seconds = (time.time() - began) * (phase == "call")
            place = (NAME, None, NAME)
            report = pytest.TestReport(NAME, place, {}, outcome, text, phase, duration=seconds)
            self.config.hook.pytest_runtest_logreport(report=report)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self.output and not self.has_failed:
            terminalreporter.section(NAME)
            terminalreporter.write_line("\n".join(self.output).rstrip())

    def pytest_unconfigure(self) -> None:
        if not self.output:
            self.stop_recording()
            self.harvest.discard()
