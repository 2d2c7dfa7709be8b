"""Finds where inside a function a failing case goes wrong.

If the framework shows its operations, each is also run on plain copies, and the first that does
something else is at fault. Otherwise, or if none does, the user's own code is run line by line, on
the case and on plain copies. The line at fault is the one that last set the first variable to
differ. It all happens in a fork that tells how far it has come, since the case may crash.
"""

from __future__ import annotations

import contextlib
import itertools
import linecache
import sys
import traceback
from collections.abc import Iterable
from types import FrameType
from typing import Any

from .._emulation.state import EMULATION
from . import compiling
from .isolated import Died, Isolated
from .kernel_fault import locate_in_kernel
from .line_tracer import first_difference
from .objects import is_library
from .origin import find_origin
from .runner import Runner

TIMEOUT = 5

Line = tuple[str, int]
Place = tuple[str, "Line | None"]  # an operation or "", and the user's line


class Found(BaseException):
    """Leaves the function under test."""


def is_users_frame(frame: FrameType) -> bool:
    module = str(frame.f_globals.get("__name__", "layoutfuzz"))
    return module.partition(".")[0] != "layoutfuzz" and not is_library(module)


def innermost_line(steps: Iterable[tuple[FrameType, int]]) -> Line | None:
    return next(((f.f_code.co_filename, line) for f, line in steps if is_users_frame(f)), None)


def line_now(frame: FrameType | None) -> Line | None:
    """Beyond the runner's frames lie those of whoever called check()."""
    runners = Runner.run.__code__.co_filename
    steps = traceback.walk_stack(frame) if frame else []
    return innermost_line(
        itertools.takewhile(lambda step: step[0].f_code.co_filename != runners, steps)
    )


def by_operations(runner: Runner, child: Isolated) -> None:
    def report(operation: str, is_at_fault: bool) -> None:
        place = operation, line_now(sys._getframe())
        child.note(place)
        if is_at_fault:
            found.append(place)

    found: list[Place] = []
    with contextlib.suppress(Exception), compiling.uncompiled():
        views = runner.views()
        with runner.call.adapters[0].comparing_operations(report):
            runner.run(views)
    if found:
        raise Found(found[0])


def by_lines(runner: Runner, child: Isolated) -> None:
    step = first_difference(
        runner, is_users_frame, lambda at: child.note(("", innermost_line([at])))
    )
    raise Found(("", innermost_line([step] if step else [])))


def search(method: Any, runner: Runner) -> Place:
    def work() -> Place:
        try:
            method(runner, child)
        except Found as found:
            return found.args[0]  # type: ignore[no-any-return]
        return "", None

    child = Isolated(work, TIMEOUT)
    try:
        place: Place = child()
    except Died as how:
        place = child.last_note if child.last_note and str(how) == "a crash" else ("", None)
    child.close()
    return place


def locate(runner: Runner) -> dict[str, Any]:
    """For add_inner_operation() in fuzz/explain/circumstances.c. The case must be in place."""
    if EMULATION.is_on and (in_kernel := locate_in_kernel(runner)):
        return in_kernel
    operation, line = search(by_operations, runner)
    if not operation:
        line = search(by_lines, runner)[1]
    found: dict[str, Any] = {"operation": operation, "text": operation} if operation else {}
    if line:
        source = linecache.getline(*line).strip()[:200]
        text = f"{operation}, called at " * bool(operation) + f"{line[0]}:{line[1]}"
        found.update(
            file=line[0], line=line[1], source=source, text=text + f": {source}" * bool(source)
        )
    if origin := find_origin(runner):
        found.setdefault("text", origin["text"])
        found["origin"] = origin
    return found
