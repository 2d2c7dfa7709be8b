"""Collects a test file's targets: a test that fuzzes each, and one for each of its corpus cases."""

from __future__ import annotations

import json
import re
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from ._check import fuzz
from ._emulation import emulate_gpu
from ._pytest_harvest import HarvestPlugin
from ._runtime import campaign
from ._targets.declare import DECLARED, Target

TIMEOUT = 10


def pytest_addoption(parser: Any) -> None:
    group = parser.getgroup("layoutfuzz")
    group.addoption("--layoutfuzz-cases", type=int, metavar="N", help="cases for each target")
    group.addoption("--layoutfuzz-seed", type=int, default=0, metavar="N", help="which cases (0)")
    group.addoption("--layoutfuzz-corpus", metavar="DIR", help="of known cases")
    group.addoption(
        "--layoutfuzz-harvest",
        action="append",
        metavar="MODULE",
        help="record the suite's calls to it, and fuzz them afterwards; may be repeated",
    )
    group.addoption("--layoutfuzz-time", metavar="SECONDS", help="for fuzzing that harvest")
    group.addoption(
        "--layoutfuzz-emulate-gpu", action="store_true", help="run Triton kernels on the CPU"
    )
    parser.addini("layoutfuzz_corpus", "of known cases, from the root folder", default="corpus")


def emulate_gpu_if(is_asked: bool) -> None:
    try:
        if is_asked:
            emulate_gpu()
    except ImportError as error:
        raise pytest.UsageError(f"--layoutfuzz-emulate-gpu: {error}") from None


def pytest_load_initial_conftests(early_config: Any) -> None:
    """A conftest.py may import the library under test."""
    emulate_gpu_if(early_config.known_args_namespace.layoutfuzz_emulate_gpu)


def pytest_configure(config: Any) -> None:
    # Again, since the hook above is not called if a conftest.py loads the plugin.
    emulate_gpu_if(config.getoption("--layoutfuzz-emulate-gpu"))
    config.addinivalue_line("markers", "layoutfuzz: fuzzes a target, or replays one of its cases")
    modules = config.getoption("--layoutfuzz-harvest")
    is_first_process = not hasattr(config, "workerinput")
    if modules and is_first_process and not (config.option.collectonly or config.option.help):
        config.pluginmanager.register(HarvestPlugin(config, modules))


def corpus_for(config: Any, file: Path) -> Path | None:
    given = config.getoption("--layoutfuzz-corpus")
    if given and not Path(given).is_dir():
        raise pytest.UsageError(f"there is no corpus folder {given}")
    bases = [config.rootpath, config.invocation_params.dir, file.parent]
    folders = [Path(given)] if given else [b / config.getini("layoutfuzz_corpus") for b in bases]
    return next((folder.resolve() for folder in folders if folder.is_dir()), None)


def target_of(case: Path) -> str:
    """Less the #N of an example that is varied in turns. The fuzzing test explains a bad file."""
    try:
        return re.sub(r"#\d+$", "", json.loads(case.read_text("utf-8-sig"))["target"])
    except (OSError, ValueError, LookupError, TypeError):
        return ""


class LayoutTest(pytest.Item):  # type: ignore[misc]
    def __init__(self, *, target: Target, corpus: Path | None, case: Path | None, **rest: Any):
        super().__init__(**rest)
        self.target, self.corpus, self.case = target, corpus, case
        self.add_marker("layoutfuzz")

    def runtest(self) -> None:
        if self.case:
            self.replay()
            return
        cases, seed = (self.config.getoption(f"--layoutfuzz-{key}") for key in ("cases", "seed"))
        report = fuzz(self.target, cases, seed, self.corpus, TIMEOUT)
        if report.new_findings:
            pytest.fail(str(report), pytrace=False)

    def replay(self) -> None:
        replayed, error, _ = campaign.run(self.target, campaign.Request(TIMEOUT, self.case))
        if error:
            pytest.fail(error, pytrace=False)
        result = replayed["results"][0]
        if result["unexpected"]:
            verdict, detail = result["verdicts"]["kernel"], result["details"].get("kernel", "")
            command = f"layoutfuzz explain {self.target.settings.file} {self.case}"
            pytest.fail(f"{verdict}: {detail}\nNext: {command}", pytrace=False)
        if result["fixed"]:
            self.warn(pytest.PytestWarning(f"{self.case} is fixed; `layoutfuzz accept` it again"))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, max(self.target.settings.line - 1, 0), self.name


def targets_in(module: Any, file: Path) -> list[Target]:
    """Those declared in the file, and the decorated functions that it imports."""
    members = {id(member) for member in vars(module).values()}
    return [
        target
        for target in DECLARED
        if Path(target.settings.file).resolve() == file.resolve()
        or id(getattr(target, "function", target)) in members
    ]


@pytest.hookimpl(tryfirst=True)  # type: ignore[untyped-decorator]
def pytest_pycollect_makeitem(obj: Any) -> list[Any] | None:
    """A target named test_* takes tensors, not fixtures."""
    return [] if any(getattr(target, "function", target) is obj for target in DECLARED) else None


@pytest.hookimpl(hookwrapper=True)  # type: ignore[untyped-decorator]
def pytest_make_collect_report(collector: Any) -> Generator[None, Any, None]:
    report = (yield).get_result()
    if not (DECLARED and report.passed and isinstance(collector, pytest.Module)):
        return
    targets = targets_in(collector.obj, collector.path) if hasattr(collector, "_obj") else []
    corpus = corpus_for(collector.config, collector.path) if targets else None
    cases = {case: target_of(case) for case in sorted(corpus.rglob("*.json"))} if corpus else {}
    for target in targets:
        name = target.settings.name
        for case in [*[case for case, owner in cases.items() if owner == name], None]:
            label = f"{name}[{case.stem if case else 'fuzz'}]"
            fields = {"name": label, "target": target, "corpus": corpus, "case": case}
            report.result.append(LayoutTest.from_parent(collector, **fields))
