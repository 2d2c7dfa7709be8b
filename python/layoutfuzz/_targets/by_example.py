"""Targets whose shapes and values come from example arguments.

observe.py learns what the function writes and returns, and from that a signature with fixed shapes
is written. An example with more tensors than a signature holds becomes several targets. One of real
size is made small first. _variation makes further targets from it when the core asks for them.
"""

from __future__ import annotations

import contextlib
import copy
import dataclasses
import math
import threading

from .._core import LIMITS
from .._variation.making import Maker, Spec
from .._variation.requests import Variations
from .._variation.small import LARGE, made_small
from ..adapters import Adapter
from . import compiling, forks
from .copies import Copy
from .example import Example
from .example_parts import check_ignore, mark_scratch, without_effect
from .example_runner import ExampleRunner
from .observe import Facts, observe_in_child, run_example
from .parts import MOST_PAIRING_PARTS
from .runner import Settings
from .state import with_fresh_state

HUNG_IN_A_FORK = "the example hangs in a forked process"


class HangsInFork(ValueError):
    """The example may only be waiting for its caller's threads, which a fork lacks."""


def check_size(example: Example, why: str) -> None:
    for slot in example.slots:
        if slot.corner:
            raise TypeError(
                f"layouts cannot be tried on {slot.name}: it is of shape {slot.shape}, over 2^24 "
                f"elements, and {why}"
            )


@dataclasses.dataclass
class ExampleTarget:
    settings: Settings
    example: Example
    gives_up_on_hang: bool = False  # raise HangsInFork, so that check() can try a new interpreter

    @property
    def adapters(self) -> set[Adapter]:
        return {slot.adapter for slot in self.example.slots if slot.adapter}

    def default_cases(self) -> int:
        """Enough for each pair of traits on each operand, and fewer as the tensors grow."""
        slots = self.example.slots
        operands = min(len(slots) + self.settings.grad, LIMITS.MAX_TENSORS)
        turns = -(-len(slots) // LIMITS.MAX_TENSORS)
        parts = min(turns * turns, turns + MOST_PAIRING_PARTS)  # an estimate
        elements = sum(math.prod(slot.shape) for slot in slots)
        if elements > LARGE and "shapes" in self.settings.vary:
            elements = 0  # for a small form; see runners() for an example that has none
        return max(
            30 * (operands + 1), min(500 + 250 * operands, (1 << 24) // (elements * parts + 1))
        )

    def observed(
        self, example: Example, small: Spec | None, timeout: float
    ) -> tuple[Example, Facts]:
        """The example, changed as its runs call for, and what they show."""
        settings = self.settings

        def facts_of(example: Example, watches_state: bool) -> Facts:
            run = Maker(example, settings.where).example_for(small) if small else example
            return observe_in_child(
                run.node, run.slots, settings.where, timeout, settings.deadline, watches_state
            )

        def with_state_kept(example: Example) -> tuple[Example, Facts]:
            facts = facts_of(example, True)
            if not facts.changed:
                return example, facts
            other = copy.copy(example)
            other.node = with_fresh_state(example.node, example.slots, facts.changed)
            facts = facts_of(other, False)
            if not facts.failed:
                return other, facts
            other.node = example.node
            other.warnings = [
                *example.warnings,
                "The call changes an object that cannot be copied, so each case starts from the "
                f"state that the last one left ({facts.error}).",
            ]
            return other, facts_of(other, False)

        example, facts = with_state_kept(example)
        if (
            facts.failed
            and not facts.hung
            and example.opens_objects
            and example.outside
            and not small
        ):
            # The function may need the object itself, say as a key, or its tensors' own layouts.
            other = with_state_kept(
                example.with_objects_as_given("the call fails on a copy of the object")
            )
            return (example, facts) if other[1].failed else other
        return example, facts

    def runners(self, timeout: float) -> list[ExampleRunner]:
        settings = self.settings
        for adapter in self.adapters:
            adapter.prepare(settings.grad)
        compiling.watch()
        mark_scratch(self.example, settings.ignore)
        small = made_small(self.example, settings, timeout) if "shapes" in settings.vary else None
        if not small:
            check_size(self.example, "the function takes no smaller one that was tried")
        example, facts = self.observed(self.example, small, timeout)
        if facts.hung and self.gives_up_on_hang:
            raise HangsInFork(HUNG_IN_A_FORK)
        if facts.hung and threading.active_count() > 1:
            raise ValueError(
                f"{settings.name}: {HUNG_IN_A_FORK}, which lacks the threads that were "
                "started on import. If it waits for one of those, start that on first use instead"
            )
        check_ignore(example, facts, settings.ignore)
        runners = Variations(settings, example, small, facts, timeout).listed_runners()
        runners[0].warnings += without_effect(runners, settings)
        # One call here spares each child the imports and set-up of a first call.
        first = runners[0]
        if not (facts.failed or facts.starts_threads or first.call.after_call or forks.HAS_DEVICE):
            with contextlib.suppress(Exception):
                run_example(
                    first.call, facts, [Copy(slot, slot.values).make() for slot in first.every]
                )
            first.call.adapters[0].broken_promise()
        compiling.watch()
        return runners
