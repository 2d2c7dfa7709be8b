"""Targets whose shapes and values come from example arguments.

observe.py learns what the function writes and returns, and from that a signature with fixed shapes
is written. An example with more tensors than a signature holds becomes several targets.
"""

from __future__ import annotations

import contextlib
import dataclasses
import math
import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from .._core import (
    EIGHT_BIT_FLOATS,
    FIRST_ADDRESS,
    LIMITS,
    MAX_ELEMENTS,
    MEMORY,
    OK,
    answer,
    byte_count,
)
from ..adapters import owner_of, signed_name
from .call import Slot, unique_name
from .contract import clauses_for_part, declaration, set_plainest
from .copies import Copy
from .example import Example
from .observe import Facts, observe_in_child, run_example
from .parts import MOST_PAIRING_PARTS, in_turns, pairing_parts
from .results import read
from .runner import Call, Outline, Runner, Settings, answer_other_form
from .warning_text import listed, sentences

HUNG_IN_A_FORK = "the example hangs in a forked process"


class HangsInFork(ValueError):
    """The example may only be waiting for its caller's threads, which a fork lacks."""


class Output(NamedTuple):
    """A returned tensor of the signature, and the leaves that fill it one after another."""

    name: str
    dtype: str
    shape: tuple[int, ...]
    leaves: list[int]


def plan_outputs(facts: Facts, room: int, taken: set[str]) -> list[Output]:
    """One for each leaf if there is room for that, and else one for each dtype."""
    forms = {k: f for k, f in enumerate(facts.forms) if f.dtype and k not in facts.ignored}
    if len(forms) <= room and all(len(form.shape) <= LIMITS.MAX_RANK for form in forms.values()):
        return [
            Output(unique_name(facts.names[k], taken), form.dtype, form.shape, [k])
            for k, form in forms.items()
        ]
    outputs = []
    for dtype in dict.fromkeys(signed_name(form.dtype) for form in forms.values()):
        leaves = [k for k, form in forms.items() if signed_name(form.dtype) == dtype]
        count = sum(math.prod(forms[k].shape) for k in leaves)
        outputs.append(Output(unique_name(f"results.{dtype}", taken), dtype, (count,), leaves))
    return outputs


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


def declared(tensor: Slot | Output) -> str:
    return declaration(tensor.name, tensor.dtype, tensor.shape)


class ExampleRunner(Runner):
    """Lays out the slots in `varied`, and keeps the rest of `every` in their plainest layouts."""

    by_example = True

    def __init__(
        self,
        settings: Settings,
        call: Call,
        facts: Facts,
        every: list[Slot],
        varied: list[Slot],
        outputs: list[Output],
    ) -> None:
        varied = sorted(varied, key=lambda slot: slot.role == "output")
        super().__init__(settings, call, [*varied, *[None] * len(outputs)])
        self.facts, self.every, self.varied, self.outputs = facts, every, varied, outputs
        self.seeds_itself, self.reusable = facts.seeds_itself, {every[i] for i in facts.reusable}
        self.order = [varied.index(slot) if slot in varied else -1 for slot in every]
        self.fixed = {slot: Copy(slot, slot.values) for slot in every if slot not in varied}
        self.signature = self._write_signature()
        # For each compared leaf: its number, its output's index, its start in MEMORY less that
        # output's address, and its size.
        self.moves = []
        for operand, output in enumerate(outputs, len(varied)):
            start = -FIRST_ADDRESS
            for k in output.leaves:
                size = byte_count(output.dtype, facts.forms[k].shape)
                self.moves.append((k, operand, start, size))
                start += size
        # The class, shape and dtype that each leaf had when it last had the declared form. Testing
        # those is quicker than read().
        self.usual: dict[int, tuple[Any, Any, Callable[[Any], bytes]]] = {}

    def _write_signature(self) -> str:
        given = [slot for slot in self.varied if slot.role != "output"]
        inputs = ", ".join("inout " * (slot.role == "inout") + declared(slot) for slot in given)
        written: list[Slot | Output] = [*self.varied[len(given) :], *self.outputs]
        outputs = ", ".join(map(declared, written))
        where = clauses_for_part(self.settings.where, self.varied, self.fixed)
        return f"{inputs}{outputs and ' -> '}{outputs}{where and ' where '}{where}".strip()

    def _fresh(self, slot: Slot) -> Any:
        copy = self.fixed[slot]
        if slot.role != "input":
            copy.layout.scatter(slot.values)
        return copy.make()

    def values(self, views: list[Any]) -> list[Any]:
        if not self.fixed:
            return [views[i] for i in self.order]
        return [views[i] if i >= 0 else self._fresh(s) for i, s in zip(self.order, self.every)]

    def run(self, views: list[Any]) -> list[Any]:
        return run_example(self.call, self.facts, self.values(views))

    def deliver(self, leaves: list[Any], views: list[Any]) -> int:
        if self.facts.unjudgeable:
            return answer("UNSTABLE", self.facts.unjudgeable)
        if len(leaves) == len(self.usual) == len(self.facts.forms):
            for k, operand, start, size in self.moves:
                leaf, (kind, shape_and_dtype, to_bytes) = leaves[k], self.usual[k]
                if type(leaf) is not kind or (leaf.shape, leaf.dtype) != shape_and_dtype:
                    break
                start += views[operand].storage
                MEMORY[start : start + size] = to_bytes(leaf)
            else:
                return OK
        return self._deliver_any(leaves, views)

    def _deliver_any(self, leaves: list[Any], views: list[Any]) -> int:
        """A leaf of another form than declared is cut or padded, so that its values count."""
        facts = self.facts
        got = [
            (facts.forms[k], b"") if k in facts.ignored else read(x) for k, x in enumerate(leaves)
        ]
        for k, operand, start, size in self.moves:
            data = got[k][1] if k < len(got) and got[k][0].dtype == facts.forms[k].dtype else b""
            start += views[operand].storage
            MEMORY[start : start + size] = data[:size].ljust(size, b"\0")
        forms = [form for form, _ in got]
        if forms == facts.forms:
            self._note_usual(leaves)
            return OK
        for name, form, usual in zip(facts.names, forms, facts.forms):
            if form != usual:
                return answer_other_form(forms, f"{name} is {form}, not {usual}")
        return answer_other_form(forms, f"there are {len(forms)} results, not {len(facts.forms)}")

    def _note_usual(self, leaves: list[Any]) -> None:
        for k, leaf in enumerate(leaves):
            adapter = owner_of(type(leaf))
            with contextlib.suppress(Exception):
                if adapter and adapter.describe(leaf) not in EIGHT_BIT_FLOATS:
                    self.usual[k] = type(leaf), (leaf.shape, leaf.dtype), adapter.to_bytes

    def gradient_operands(self) -> dict[int, int]:
        first = len(self.facts.forms) - len(self.facts.tracked)
        alone = {o.leaves[0]: n for n, o in enumerate(self.outputs) if len(o.leaves) == 1}
        return {
            self.order[i]: len(self.varied) + alone[k]
            for k, i in enumerate(self.facts.tracked, first)
            if k in alone and self.order[i] >= 0
        }

    def outline(self, views: list[Any]) -> Outline:
        facts, cotangents = self.facts, self.every[len(self.call.slots) :]
        compared = [k for k, *_ in self.moves if k < len(facts.accesses)]
        outputs = [
            self.every[i] if is_slot else facts.accesses[i] for is_slot, i, _ in facts.outputs
        ]
        return Outline(
            dict(zip(self.every, self.values(views))),
            [facts.accesses[k] for k in sorted(compared)],
            list(zip(outputs, cotangents)),
            [
                access
                for k, (access, form) in enumerate(zip(facts.accesses, facts.forms))
                if not (form.dtype or form.opaque or k in facts.ignored)
                if form.is_informative or access != "result"
            ],
        )


@dataclasses.dataclass
class ExampleTarget:
    settings: Settings
    example: Example
    gives_up_on_hang: bool = False  # raise HangsInFork, so that check() can try a new interpreter

    def default_cases(self) -> int:
        """Enough for each pair of traits on each operand, and fewer as the tensors grow."""
        slots = self.example.slots
        operands = min(len(slots) + self.settings.grad, LIMITS.MAX_TENSORS)
        turns = -(-len(slots) // LIMITS.MAX_TENSORS)
        parts = min(turns * turns, turns + MOST_PAIRING_PARTS)  # an estimate
        elements = sum(math.prod(slot.shape) for slot in slots) * parts
        return max(30 * (operands + 1), min(500 + 250 * operands, (1 << 24) // (elements + 1)))

    def runners(self, timeout: float) -> list[Runner]:
        example = self.example
        for adapter in {slot.adapter for slot in example.slots if slot.adapter}:
            adapter.prepare(self.settings.grad)
        facts = observe_in_child(example.node, example.slots, self.settings.where, timeout)
        if facts.hung and self.gives_up_on_hang:
            raise HangsInFork(HUNG_IN_A_FORK)
        if facts.hung and threading.active_count() > 1:
            raise ValueError(
                f"{self.settings.name}: {HUNG_IN_A_FORK}, which lacks the threads that were "
                "started on import. If it waits for one of those, start that on first use instead"
            )
        if facts.failed and example.opens_objects and example.outside:
            # The function may need the object itself, say as a key, or its tensors' own layouts.
            other = example.with_objects_as_given("the call fails on a copy of the object")
            other_facts = observe_in_child(other.node, other.slots, self.settings.where, timeout)
            if not other_facts.failed:
                example, facts = other, other_facts
        runners = dataclasses.replace(self, example=example).runners_for(facts)
        # One call here spares each child the imports and set-up of a first call.
        call = runners[0].call
        if not (facts.failed or facts.starts_threads or call.after_call):
            with contextlib.suppress(Exception):
                every = example.slots + facts.cotangents(example.slots)
                set_plainest(every, self.settings.where)
                run_example(call, facts, [Copy(slot, slot.values).make() for slot in every])
        return runners

    def apply_ignore(self, facts: Facts) -> None:
        names = [*facts.names, *[slot.name for slot in self.example.slots]]
        for whole in self.settings.ignore:
            if not facts.failed and not any(is_within(name, whole) for name in names):
                raise ValueError(f"ignore: there is no {whole!r}; choose from: {', '.join(names)}")
            facts.ignored |= {k for k, name in enumerate(facts.names) if is_within(name, whole)}
            for slot in self.example.slots:
                slot.is_scratch |= is_within(slot.name, whole)

    def runners_for(self, facts: Facts) -> list[Runner]:
        """If one signature cannot hold all tensors, there are further targets: NAME#2 and so on."""
        slots, outside = self.example.slots, self.example.outside
        self.apply_ignore(facts)
        facts.apply(slots)
        every = slots + facts.cotangents(slots)
        set_plainest(every, self.settings.where)
        call = Call(self.example.node, slots)
        # Stored cases name parts and results. So that those names do not depend on the operands
        # inside objects, these come last and only take the room that is left.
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
        made: list[Runner] = []
        for number, part in enumerate(parts if facts.failed else parts + further, 1):
            name = self.settings.name + f"#{number}" * (number > 1)
            settings = dataclasses.replace(self.settings, name=name)
            varied = [ordered[i] for i in part]
            made.append(ExampleRunner(settings, call, facts, every, varied, outputs))
            made[-1].warnings = uncompared(facts, settings.ignore) + self.example.warnings
        if apart:
            pairs = listed([f"({ordered[i].name}, {ordered[j].name})" for i, j in apart])
            made[0].warnings.append(
                f"{len(apart)} pairs of operands never vary together, as the example has too many "
                f"tensors: {pairs}."
            )
        return made
