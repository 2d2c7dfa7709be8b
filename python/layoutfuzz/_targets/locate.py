"""Finds where inside a function a failing case goes wrong.

If the framework shows its operations, each is also run on plain copies, and the first that does
something else is at fault. Otherwise, or if none does, the user's own code is run line by line, on
the case and on plain copies. The line at fault is the one that last set the first variable to
differ. It all happens in a fork that tells how far it has come, since the case may crash.
"""

from __future__ import annotations

import collections
import contextlib
import itertools
import linecache
import math
import sys
import traceback
from collections.abc import Iterable
from types import FrameType
from typing import Any

from .._core import DTYPES, unpack
from ..adapters import owner_of
from . import compiling
from .isolated import Died, Isolated
from .objects import is_library
from .observe import set_heap_byte
from .results import read
from .runner import Runner

TIMEOUT = 5
MOST_ELEMENTS, MOST_STEPS = 1 << 14, 2000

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


def contents(value: Any) -> tuple[Any, bytes] | None:
    is_small = owner_of(type(value)) and math.prod(value.shape) <= MOST_ELEMENTS
    return read(value) if is_small else None


def differ(a: tuple[Any, bytes], b: tuple[Any, bytes]) -> bool:
    """Two paths may well give a variable different shapes, so only values count."""
    if a == b or a[0] != b[0] or not a[0].dtype:
        return False
    got, want = unpack(a[0].dtype, a[1]), unpack(b[0].dtype, b[1])
    scale = max((abs(number) for number in want if math.isfinite(abs(number))), default=0)
    allowed = math.sqrt(DTYPES[a[0].dtype].spacing) * scale
    return any(
        x != y and not abs(x - y) <= allowed and (x == x or y == y) for x, y in zip(got, want)
    )


class Tracer:
    """Records the user's tensors before each line. Given such a record, it compares with that."""

    def __init__(self, child: Isolated, expected: dict[Any, Any] | None = None) -> None:
        self.child, self.expected = child, expected
        self.steps: dict[Any, Any] = {}
        self.first_difference: Line | None = None
        self.visits: collections.Counter[Any] = collections.Counter()

    def __call__(self, frame: FrameType, event: str, arg: Any) -> Any:
        if not is_users_frame(frame):
            return None
        last = line_now(frame.f_back)
        known: dict[str, tuple[Any, Line | None]] = {}  # each variable, and the line that set it

        def step(frame: FrameType, event: str, arg: Any) -> Any:
            nonlocal last
            if event == "exception" or len(self.steps) > MOST_STEPS:
                return step
            values = {**frame.f_locals, "return": arg}
            for name, now in ((name, contents(value)) for name, value in values.items()):
                if now and known.get(name, (None,))[0] != now:
                    known[name] = now, last
            place = frame.f_code, event == "line" and frame.f_lineno
            self.visits[place] += 1
            self.compare((place, self.visits[place]), dict(known))
            last = frame.f_code.co_filename, frame.f_lineno
            self.child.note(("", last))
            return step

        return step

    def compare(self, key: Any, known: dict[str, tuple[Any, Line | None]]) -> None:
        self.steps[key] = known
        for name, (want, _) in (self.expected or {}).get(key, {}).items():
            if not self.first_difference and name in known and differ(known[name][0], want):
                self.first_difference = known[name][1]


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


def traced(runner: Runner, operands: list[Any], tracer: Tracer) -> Tracer:
    try:
        with compiling.uncompiled():
            sys.settrace(tracer)
            runner.run(operands)
    except Exception as error:
        steps = list(traceback.walk_tb(error.__traceback__))[::-1]
        raise Found(("", innermost_line(steps))) from None
    finally:
        sys.settrace(None)
    return tracer


def by_lines(runner: Runner, child: Isolated) -> None:
    """A variable that differs between two plain runs is uninitialised or random, and so no clue."""
    views = runner.views()
    first = traced(runner, runner.plain_views(views), Tracer(child)).steps
    set_heap_byte(0xC3)
    second = traced(runner, runner.plain_views(views), Tracer(child)).steps
    expected = {
        key: {name: was for name, was in known.items() if second.get(key, {}).get(name) == was}
        for key, known in first.items()
    }
    tracer = traced(runner, views, Tracer(child, expected))  # an exception's own line comes first
    if tracer.first_difference:
        raise Found(("", tracer.first_difference))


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
    return found
