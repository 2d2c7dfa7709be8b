"""From an example and what its runs have shown to its runners, one for each part."""

from __future__ import annotations

import dataclasses
import functools
import math
from collections.abc import Iterator, Sequence

from .._core import LIMITS, MAX_ELEMENTS
from .contract import idle_clauses, is_about_values, named_in, set_plainest
from .example import Example
from .example_runner import ExampleRunner, plan_outputs
from .observe import Facts
from .parts import in_turns, pairing_parts
from .runner import Call, Settings
from .warning_text import listed, sentences


def is_within(name: str, whole: str) -> bool:
    """Whether it is `whole` or a part of it. An operand's gradient is no part of the operand."""
    is_gradient = name == f"{whole}.grad" and not whole.startswith("result")
    return name == whole or (name.startswith(f"{whole}.") and not is_gradient)


def uncompared(facts: Facts, ignore: Sequence[str]) -> list[str]:
    """Warnings about the results that are not compared, other than those in `ignore`."""
    reasons = {}
    for k, (name, form) in enumerate(zip(facts.names, facts.forms)):
        if any(is_within(name, whole) for whole in ignore):
            continue
        if form.opaque:
            reasons[name] = form.opaque
        elif k in facts.varying and not facts.unjudgeable:  # which has a warning of its own
            reasons[name] = "it differs from call to call, so it is random or uninitialised"
    return sentences("The value of {} cannot be compared", reasons)


def mark_scratch(example: Example, ignore: Sequence[str]) -> None:
    for slot in example.slots:
        slot.is_scratch |= any(is_within(slot.name, whole) for whole in ignore)


def check_ignore(example: Example, facts: Facts, ignore: Sequence[str]) -> None:
    names = [*facts.names, *[slot.name for slot in example.slots + facts.cotangents(example.slots)]]
    for whole in ignore:
        if not facts.failed and not any(is_within(name, whole) for name in names):
            raise ValueError(f"ignore: there is no {whole!r}; choose from: {', '.join(names)}")


def without_effect(runners: Sequence[ExampleRunner], settings: Settings) -> list[str]:
    """Warnings about the clauses that change no case."""
    shapes_vary = "shapes" in settings.vary and runners[0].can_vary
    draws_values = runners[0].can_vary and bool(settings.vary - {"dtypes"})
    inputs = [slot for slot in runners[0].call.slots if slot.role != "output"]

    @functools.cache
    def reach(clauses: tuple[str, ...]) -> object:
        on_values = [
            c for c in clauses if is_about_values(c) and (named_in(c, inputs) or "all" in c.split())
        ]
        return [runner.reach(clauses, shapes_vary) for runner in runners], on_values * draws_values

    idle = (
        []
        if runners[0].facts.failed
        else idle_clauses(settings.where, lambda some: reach(tuple(some)))
    )
    return [
        f"The clause '{clause}' has no effect: the cases are the same without it."
        for clause in idle
    ]


def runners_for(settings: Settings, example: Example, facts: Facts) -> Iterator[ExampleRunner]:
    """If one signature cannot hold all tensors, there are further targets: NAME#2 and so on."""
    slots, outside = example.slots, example.outside
    facts.ignored |= {
        k
        for k, name in enumerate(facts.names)
        if any(is_within(name, whole) for whole in settings.ignore)
    }
    facts.apply(slots)
    every = slots + facts.cotangents(slots)
    set_plainest(every, settings.where)
    call = Call(example.node, slots)
    reference = settings.reference and Call(example.call_of(settings.reference), slots)
    # Stored cases name parts and results. So that those names do not depend on the operands inside
    # objects, these come last and only take the room that is left.
    ordered = [*slots[:outside], *every[len(slots) :], *slots[outside:]]
    reserved = max(len(every) - len(slots[outside:]), min(len(every), LIMITS.MAX_TENSORS // 4))
    outputs = plan_outputs(facts, LIMITS.MAX_TENSORS - reserved, {slot.name for slot in every})
    for output in outputs:
        if math.prod(output.shape) > MAX_ELEMENTS:
            raise ValueError(f"{output.name} has over 2^24 elements; give a smaller example")
    room = LIMITS.MAX_TENSORS - len(outputs)
    parts = in_turns(range(len(ordered)), room)
    written = [i for i, s in enumerate(ordered) if s.role != "input" and not s.is_scratch]
    further, apart = pairing_parts(len(ordered), room, parts, written)
    workspaces = {
        slots[i].name: "that pass uses it as scratch space"
        for i in facts.unused
        if not slots[i].is_scratch
    }
    warnings = uncompared(facts, settings.ignore) + example.warnings + facts.usage.warnings()
    warnings += sentences("What the backward pass leaves in {} is not compared", workspaces)
    for number, part in enumerate(parts if facts.failed else parts + further, 1):
        named = dataclasses.replace(settings, name=settings.name + f"#{number}" * (number > 1))
        runner = ExampleRunner(
            named, call, facts, every, [ordered[i] for i in part], outputs, reference
        )
        runner.warnings = list(warnings)
        if apart and number == 1:
            pairs = listed([f"({ordered[i].name}, {ordered[j].name})" for i, j in apart])
            runner.warnings.append(
                f"{len(apart)} pairs of operands never vary together, as the example has too many "
                f"tensors: {pairs}."
            )
        yield runner
