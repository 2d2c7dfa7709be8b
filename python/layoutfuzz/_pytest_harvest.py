"""`pytest --layoutfuzz-harvest MODULE`: records the suite's calls, and then fuzzes them."""

from __future__ import annotations

import os
import subprocess
import sys
from typing import Any

import pytest

from . import _core
from ._harvest import recorder
from ._harvest.command import HOOKS_LIBRARY, MOST_MEGABYTES, Harvest, HarvestError, summary_text
from ._harvest.orders import Orders

FOLDER = "layoutfuzz-out/harvest"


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

    @pytest.hookimpl(trylast=True)  # type: ignore[untyped-decorator]
    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> None:
        if self.recorder:
            self.recorder.hooks.stop()
        self.patch.undo()
        if exitstatus not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
            self.harvest.discard()
        elif self.fuzz():
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self.output:
            terminalreporter.section("layoutfuzz harvest")
            terminalreporter.write_line("\n".join(self.output).rstrip())
