"""The SOURCE that is a harvest's folder. Each function is a part, and each call an example."""

from __future__ import annotations

import collections
import contextlib
import dataclasses
import inspect
import json
import os
import pickle
import signal
import time
import traceback
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from .. import adapters
from .._emulation import emulate_gpu
from .._harvest.public import package_of, resolve
from .._harvest.store import ENDING, FORMAT, Record, Store
from .._targets import observe
from .._targets.by_definition import reason_to_leave
from .._targets.by_example import ExampleTarget
from .._targets.declare import CAN_VARY
from .._targets.example import Example
from .._targets.example_runner import ExampleRunner
from .._targets.isolated import OUT_OF_TIME
from .._targets.overwrite import is_told_not_to_copy
from .._targets.runner import Settings, refusal_text
from .._targets.stated_limits import states_its_own_limit

CALL_SECONDS, OBSERVING_SECONDS = 30, 8  # for one call: its whole turn, and its first runs


class Unusable(Exception):
    """Says why a call gives no target."""


def loaded_call(name: str, record: Record, timeout: float) -> tuple[Any, Any, Any]:
    """The function, and its arguments."""
    signal.alarm(int(timeout) + 60)  # a hang then ends this process, which serves only this part
    try:
        args, kwargs = pickle.loads(record.pickle())
        method = record.header["method"]
        if not method:
            return resolve(name), args, kwargs
        bound = getattr(args[0], method)
        if getattr(bound, "__self__", None) is args[0] or not adapters.owner_of(type(args[0])):
            return bound, args[1:], kwargs
        return getattr(type(args[0]), method), args, kwargs  # or the tensor would be hidden
    except (Exception, SystemExit) as error:
        raise Unusable(f"it no longer loads ({refusal_text(error)}); harvest again") from None
    finally:
        signal.alarm(0)


def settings_of(name: str, function: Any) -> Settings:
    settings = Settings(name, may_refuse=states_its_own_limit, seconds=CALL_SECONDS)
    settings.vary = frozenset(CAN_VARY)
    settings.deadline = time.monotonic() + OBSERVING_SECONDS
    with contextlib.suppress(AttributeError, ValueError):
        code = inspect.unwrap(function).__code__
        settings.file, settings.line = code.co_filename, code.co_firstlineno
    return settings


@dataclasses.dataclass
class HarvestedFunction:
    name: str
    files: list[str]
    known: list[str]  # the files of those calls that the cases to be run refer to
    stage: str  # "first" for one call, "calls" for all, or "" for variations too; see sweep.c
    is_alone: bool  # the only part that is loaded, so it may fail

    def runners_of(self, record: Record, timeout: float) -> list[ExampleRunner]:
        function, args, kwargs = loaded_call(self.name, record, timeout)
        if reason := reason_to_leave(function, args, kwargs):
            raise Unusable(reason)

        def runners_with(may_differentiate: bool) -> list[ExampleRunner]:
            settings = settings_of(f"{self.name}/{record.id}", function)
            # Only the library decides which layouts its own objects hold.
            example = Example(function, args, kwargs, None).with_objects_as_given()
            if not example.slots:
                raise TypeError("its only tensors are inside objects")
            for slot in example.slots if is_told_not_to_copy(function, args, kwargs) else ():
                slot.is_scratch = True
            if may_differentiate and any(
                s.requires_grad and s.resident is None for s in example.slots
            ):
                settings.grad = True
                example.choose_tracked()
            return ExampleTarget(settings, example).runners(timeout)

        try:
            runners = runners_with(True)
            if runners[0].facts.failed and runners[0].settings.grad:
                why, runners = runners[0].facts.error[:200], runners_with(False)
                runners[0].warnings.append(
                    f"The backward pass was not checked, as it fails ({why})."
                )
            if runners[0].facts.error == "a crash" and observe.stop_filling_heap():
                runners = runners_with(True)
                runners[0].warnings.append(
                    "The call crashes if new heap memory holds junk, so it may read uninitialised "
                    "memory. That memory was left as it is."
                )
        except (TypeError, ValueError) as error:
            raise Unusable(str(error)) from None
        facts = runners[0].facts
        if facts.error == OUT_OF_TIME:
            raise Unusable(f"a few calls take over {OBSERVING_SECONDS} seconds")
        if facts.failed:
            raise Unusable(f"it fails here on contiguous copies ({facts.error[:200]})")
        return runners

    def records(self, reasons: list[str]) -> list[Record]:
        """The best first. A case needs the very call that it was stored with."""
        by_id = {}
        for file in [*self.files, *self.known]:
            try:
                record = Store.record_in(file)
                by_id[record.id] = record.worth(), record
            except (OSError, ValueError, LookupError, TypeError):
                reasons.append(f"{file} is damaged; harvest again")
        return [record for _, record in sorted(by_id.values())]

    def runners(self, timeout: float) -> Iterator[ExampleRunner]:
        made: list[ExampleRunner] = []
        reasons: list[str] = []
        for record in self.records(reasons):
            is_known = record.file in self.known
            if self.stage == "first" and made and not is_known:
                continue
            try:
                runners = self.runners_of(record, timeout)
            except Unusable as why:
                reasons.append(str(why))
                continue
            # The other calls would mostly come to the same variations.
            runners[0].explores &= not (made or self.stage)
            # A module with many parameters has many parts, and the first has the arguments.
            made += runners[:1] if self.stage and not is_known else runners
        if not made and self.is_alone:
            raise ValueError(reasons[0])
        if made and reasons:
            made[0].warnings.append(
                f"{len(reasons)} of this function's recorded calls could not be run: {reasons[0]}."
            )
        yield from made


def calls_beside_cases() -> dict[str, list[str]]:
    """`accept` stores a call with its cases, so that they outlast the harvest."""
    found = collections.defaultdict(list)
    for given in map(Path, json.loads(os.environ.get("LAYOUTFUZZ_CASES", "[]"))):
        files = given.rglob(f"*{ENDING}") if given.is_dir() else given.parent.glob(f"*{ENDING}")
        for file in sorted(map(os.path.abspath, files)):
            try:
                found[Store.record_in(file).header["function"]].append(file)
            except (ValueError, LookupError, TypeError):
                raise ValueError(f"{file} is no call of a harvest") from None
    return found


class Source:
    def __init__(self, folder: str) -> None:
        self.folder, self.store = folder, Store(os.path.abspath(folder))
        self.known: dict[str, list[str]] = {}

    def import_functions(self, names: list[str]) -> None:
        """Once, before the forks. One that fails will do so again in its own turn."""
        failures = []
        for name in names:
            try:
                resolve(name)
            except (Exception, SystemExit) as error:
                failures.append(error)
        if len(failures) == len(names):
            last_line = traceback.format_exception_only(type(failures[0]), failures[0])[-1].strip()
            raise ValueError(
                f"the harvest {self.folder} no longer loads: {last_line}\n"
                f"It was made with {self.versions_text()}. Harvest again, or set LAYOUTFUZZ_PYTHON "
                "to a Python that has them."
            )

    def versions_text(self) -> str:
        index = self.store.index()
        versions = index.get("versions", dict.fromkeys(map(package_of, index["modules"]), ""))
        return ", ".join(f"{name} {version}".strip() for name, version in versions.items())

    def names(self) -> list[str]:
        """Those with known cases come first, so that a short run still knows their groups."""
        if self.store.index()["layoutfuzz"] != FORMAT:
            raise ValueError(f"{self.folder} is a harvest of a newer layoutfuzz")
        self.store.restore_path()
        if self.store.was_emulated():
            emulate_gpu()
        self.known = calls_beside_cases()
        packages = set(map(package_of, self.store.index()["modules"]))
        recorded = self.store.functions()
        if not recorded:
            raise ValueError(f"the harvest {self.folder} has no call; harvest again")
        known = sorted(name for name in self.known if package_of(name) in packages)
        names = list(dict.fromkeys([*known, *recorded]))
        self.import_functions(names)
        return names

    def __call__(self, parts: Sequence[str] | None) -> tuple[list[HarvestedFunction], list[str]]:
        if parts is None:
            names = self.names()
            for adapter in adapters.loaded():
                adapter.prepare(False)
            return [], names
        os.chdir("/proc")  # a function that writes a file then fails, and overwrites nothing
        functions = []
        for part in parts:
            name, _, stage = part.partition("/")
            files, known = self.store.files_of(name), self.known.get(name, [])
            functions.append(HarvestedFunction(name, files, known, stage, len(parts) == 1))
        return functions, []
