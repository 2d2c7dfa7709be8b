"""Runs a case line by line, beside the same call on plain copies, to find where they part."""

from __future__ import annotations

import collections
import math
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from .._core import DTYPES, unpack
from ..adapters import owner_of
from . import compiling
from .observe import set_heap_byte
from .results import read
from .runner import Runner

MOST_ELEMENTS, MOST_STEPS = 1 << 14, 2000

Step = tuple[FrameType, int]  # and a line in it
Contents = tuple[Any, bytes]


def contents(value: Any) -> Contents | None:
    """Of a small tensor or a float."""
    is_small = owner_of(type(value)) and math.prod(value.shape) <= MOST_ELEMENTS
    return read(value) if is_small or type(value) in (float, complex) else None


def differ(a: Contents, b: Contents) -> bool:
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
    """Records the tensors before each line. Given such a record, it compares with that."""

    def __init__(
        self,
        is_traced: Callable[[FrameType], bool],
        note: Callable[[Step], object],
        expected: dict[Any, dict[str, Contents]],
    ) -> None:
        self.is_traced, self.note, self.expected = is_traced, note, expected
        self.steps: dict[Any, dict[str, Contents]] = {}
        self.visits: collections.Counter[Any] = collections.Counter()
        self.latest: Step | None = None
        self.difference: Step | None = None  # the line that last set the first variable to differ
        self.raised: tuple[Any, Step] | None = None  # the last exception, and its innermost line

    def __call__(self, frame: FrameType, event: str, arg: Any) -> Any:
        if not self.is_traced(frame):
            return None
        last = caller = self.latest
        known: dict[str, tuple[Contents, Step | None]] = {}  # each variable, and what set it

        def step(frame: FrameType, event: str, arg: Any) -> Any:
            nonlocal last
            if event == "exception" and not (self.raised and self.raised[0] is arg[1]):
                self.raised = arg[1], (frame, frame.f_lineno)
            if event == "exception" or len(self.steps) > MOST_STEPS:
                return step
            values = {**frame.f_locals, "return": arg}
            for name, now in ((name, contents(value)) for name, value in values.items()):
                if now and known.get(name, (None,))[0] != now:
                    known[name] = now, last
            place = frame.f_code, event == "line" and frame.f_lineno
            self.visits[place] += 1
            self.compare((place, self.visits[place]), known)
            last = frame, frame.f_lineno
            self.latest = last if event == "line" else caller
            self.note(self.latest or last)
            return step

        return step

    def compare(self, key: Any, known: dict[str, tuple[Contents, Step | None]]) -> None:
        self.steps[key] = {name: now for name, (now, _) in known.items()}
        for name, want in self.expected.get(key, {}).items():
            if not self.difference and name in known and is_other(name, known[name][0], want):
                self.difference = known[name][1]

    def run(self, runner: Runner, operands: list[Any]) -> Tracer:
        try:
            with compiling.uncompiled():
                sys.settrace(self)
                runner.run(operands)
        except Exception:
            self.difference = self.raised[1] if self.raised else None
        finally:
            sys.settrace(None)
        return self


def has_other_form(got: Contents, want: Contents) -> bool:
    return bool(got[0] != want[0])


def is_other(name: str, got: Contents, want: Contents) -> bool:
    return differ(got, want) or (name == "return" and has_other_form(got, want))


def first_difference(
    runner: Runner, is_traced: Callable[[FrameType], bool], note: Callable[[Step], object]
) -> Step | None:
    """The line that raises, or else the one that last set the first variable to differ. A variable
    that differs between two plain runs is uninitialised or random, and so is no clue. `note` gets
    each line of the case before it runs, in case that crashes. The case must be in place."""
    views = runner.views()
    first = Tracer(is_traced, id, {}).run(runner, runner.plain_views(views)).steps
    set_heap_byte(0xC3)
    second = Tracer(is_traced, id, {}).run(runner, runner.plain_views(views)).steps
    expected = {
        key: {name: was for name, was in known.items() if second.get(key, {}).get(name) == was}
        for key, known in first.items()
    }
    return Tracer(is_traced, note, expected).run(runner, views).difference
