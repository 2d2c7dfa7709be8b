"""Keeps torch.compile and numba within a budget.

Both compile again for layouts that they have not met. That time is no hang, so the clock stops for
it. Once a process has spent its budget, a call that needs more code is skipped. It never runs
uncompiled, which is what torch.compile would do after a few compilations, as that would test
other code than the user's.
"""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import importlib
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

from .._core import library

MOST_SECONDS = 15.0
ALWAYS_ALLOWED = 3  # compilations; triage needs one for the plain copy and one for the case
REASON = "it would have to be compiled again, and the budget for compiling is spent"


class OverBudget(Exception):
    """Ends a compilation before it starts."""


@dataclasses.dataclass
class Clock:
    """Of this process. A compilation may start others, and only the outermost counts."""

    budget: float = MOST_SECONDS
    spent: float = 0
    count: int = 0
    depth: int = 0
    began: float = 0
    pause: Callable[[bool], object] = library().lfpy_pause_clock

    @property
    def is_spent(self) -> bool:
        return self.spent > self.budget and self.count >= ALWAYS_ALLOWED

    def start(self, *unused: Any) -> None:
        self.depth += 1
        if self.depth == 1:
            self.began = time.monotonic()
            self.pause(True)

    def end(self, *unused: Any) -> None:
        self.depth = max(self.depth - 1, 0)
        if self.depth == 0:
            self.spent += time.monotonic() - self.began
            self.count += 1
            self.pause(False)
            self.enforce()

    def enforce(self) -> None:
        if "torch._dynamo" in sys.modules:
            sys.modules["torch._dynamo"].config.error_on_recompile = self.is_spent

    def renew(self, budget: float) -> None:
        self.budget, self.spent, self.count = min(budget, MOST_SECONDS), 0, 0
        self.enforce()


CLOCK = Clock()


@functools.cache
def watch_dynamo() -> None:
    dynamo = sys.modules["torch._dynamo"]
    # Under their names in every version that has them.
    for limit in ("recompile_limit", "cache_size_limit"):
        for name in (limit, f"accumulated_{limit}"):
            if hasattr(dynamo.config, name):
                setattr(dynamo.config, name, 1 << 20)
    # A pool of compilers does not survive a fork.
    inductor: Any = importlib.import_module("torch._inductor.config")
    inductor.compile_threads = 1
    if hasattr(dynamo, "on_compile_start"):
        dynamo.on_compile_start(CLOCK.start)
        dynamo.on_compile_end(CLOCK.end)


@functools.cache
def watch_numba() -> None:
    events = importlib.import_module("numba.core.event")

    def on_start(listener: Any, event: Any) -> None:
        if CLOCK.depth == 0 and CLOCK.is_spent:
            raise OverBudget(REASON)
        CLOCK.start()

    members = {"on_start": on_start, "on_end": staticmethod(CLOCK.end)}
    events.register("numba:compile", type("Timer", (events.Listener,), members)())


def watch() -> None:
    """Starts to watch the compilers that have been imported."""
    if "torch._dynamo" in sys.modules:
        watch_dynamo()
    if "numba" in sys.modules:
        watch_numba()


def is_over_budget(error: BaseException) -> bool:
    return isinstance(error, OverBudget) or (
        CLOCK.is_spent and type(error).__name__ == "RecompileError"
    )


@contextlib.contextmanager
def uncompiled() -> Iterator[None]:
    """For a call under a mode of ours, which torch.compile would compile with the function."""
    compiler = getattr(sys.modules.get("torch"), "compiler", None)
    can_switch = "torch._dynamo" in sys.modules and hasattr(compiler, "set_stance")
    with (
        compiler.set_stance("force_eager") if compiler and can_switch else contextlib.nullcontext()
    ):
        yield
