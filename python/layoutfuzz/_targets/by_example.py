"""Targets whose shapes and values come from example arguments."""

from __future__ import annotations

import contextlib
import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from .. import _core
from .._core import FIRST_ADDRESS, ITEM_BYTES, MAX_ELEMENTS, MAX_RANK, MAX_TENSORS, MEMORY
from ..adapters import owner_of
from .call import Slot, unique_name
from .example import Example
from .parts import MOST_PAIRING_PARTS, in_turns, pairing_parts
from .probe import Copy, Facts, probe_apart, run_example
from .results import read
from .runner import Call, Outline, Runner, Settings, say, say_other_form
from .warnings import listed, sentences

HUNG_IN_A_FORK = "the example hangs in a forked process"


class Sink(NamedTuple):
    """An output of the signature, and the leaves that fill it one after another."""

    name: str
    dtype: str
    shape: tuple[int, ...]
    leaves: list[int]


def plan_sinks(facts: Facts, room: int, taken: set[str]) -> list[Sink]:
    """One for each leaf if there is room for that, and else one for each dtype."""
    forms = {k: f for k, f in enumerate(facts.forms) if f.dtype and k not in facts.ignored}
    if len(forms) <= room and all(len(form.shape) <= MAX_RANK for form in forms.values()):
        return [
            Sink(unique_name(facts.names[k], taken), form.dtype, form.shape, [k])
            for k, form in forms.items()
        ]
    sinks = []
    for dtype in dict.fromkeys(form.dtype for form in forms.values()):
        leaves = [k for k, form in forms.items() if form.dtype == dtype]
        count = sum(math.prod(forms[k].shape) for k in leaves)
        sinks.append(Sink(unique_name(f"results.{dtype}", taken), dtype, (count,), leaves))
    return sinks


def is_within(name: str, whole: str) -> bool:
    """A gradient is no part of its operand."""
    is_gradient = name == f"{whole}.grad" and not whole.startswith("result")
    return name == whole or (name.startswith(f"{whole}.") and not is_gradient)


def uncompared(facts: Facts, ignore: Sequence[str]) -> list[str]:
    """Warnings of the results that go unchecked, though the user did not ask for that."""
    reasons = {}
    for k, (name, form) in enumerate(zip(facts.names, facts.forms)):
        if any(is_within(name, whole) for whole in ignore):
            continue
        if form.opaque:
            reasons[name] = form.opaque
        elif k in facts.varying and not facts.unjudgeable:  # which has a warning of its own
            reasons[name] = "it differs from call to call, so it is random or uninitialised"
    return sentences("The value of {} cannot be compared", reasons)


def declaration(name: str, dtype: str, shape: tuple[int, ...]) -> str:
    return f"{name}: {dtype}[{', '.join(map(str, shape))}]"


class ExampleRunner(Runner):
    """Lays out `varied`, and keeps the other slots contiguous."""

    def __init__(
        self,
        settings: Settings,
        call: Call,
        facts: Facts,
        every: list[Slot],
        varied: list[Slot],
        sinks: list[Sink],
    ) -> None:
        varied = sorted(varied, key=lambda slot: slot.role == "output")
        super().__init__(settings, call, [*varied, *[None] * len(sinks)])
        self.facts, self.every, self.varied, self.sinks = facts, every, varied, sinks
        self.seeds_itself, self.steady = facts.seeds_itself, {every[i] for i in facts.steady}
        self.order = [varied.index(slot) if slot in varied else -1 for slot in every]
        self.fixed = {slot: Copy(slot, slot.values) for slot in every if slot not in varied}
        self.moves = []  # for each leaf: its place, its operand, and where in that it goes
        for operand, sink in enumerate(sinks, len(varied)):
            start = -FIRST_ADDRESS
            for k in sink.leaves:
                size = math.prod(facts.forms[k].shape) * ITEM_BYTES[sink.dtype]
                self.moves.append((k, operand, start, size))
                start += size
        # What a leaf looked like when it last had the declared form, which is quicker to test.
        self.usual: dict[int, tuple[Any, Any, Callable[[Any], bytes]]] = {}

    def signature(self) -> str:
        def text(slot: Slot) -> str:
            return "inout " * (slot.role == "inout") + declaration(
                slot.name, slot.dtype, slot.shape
            )

        inputs = [text(slot) for slot in self.varied if slot.role != "output"]
        outputs = [text(slot) for slot in self.varied if slot.role == "output"]
        outputs += [declaration(*sink[:3]) for sink in self.sinks]
        # A clause on an operand that another part varies is none of this part's business.
        others = {slot.name for slot in self.fixed}
        clauses = [c for c in self.settings.where.split(",") if others.isdisjoint(c.split())]
        where = ",".join(clauses).strip()
        arrow = f" -> {', '.join(outputs)}" if outputs else ""
        return f"{', '.join(inputs)}{arrow}{' where ' if where else ''}{where}".strip()

    def _fresh(self, slot: Slot) -> Any:
        copy = self.fixed[slot]
        if slot.role != "input":
            copy.own[:] = slot.values
        return copy.make()

    def values(self, views: list[Any]) -> list[Any]:
        if not self.fixed:
            return [views[i] for i in self.order]
        return [views[i] if i >= 0 else self._fresh(s) for i, s in zip(self.order, self.every)]

    def run(self, views: list[Any]) -> list[Any]:
        return run_example(self.call, self.facts, self.values(views))

    def deliver(self, leaves: list[Any], views: list[Any]) -> int:
        if self.facts.unjudgeable:
            return say(_core.CALL_UNSTABLE, self.facts.unjudgeable)
        if len(leaves) == len(self.usual) == len(self.facts.forms):
            for k, operand, start, size in self.moves:
                leaf, (kind, look, to_bytes) = leaves[k], self.usual[k]
                if type(leaf) is not kind or (leaf.shape, leaf.dtype) != look:
                    break
                start += views[operand].storage
                MEMORY[start : start + size] = to_bytes(leaf)
            else:
                return _core.CALL_OK
        return self._deliver_any(leaves, views)

    def _deliver_any(self, leaves: list[Any], views: list[Any]) -> int:
        """Results of another form than declared are cut or padded, so that values still count."""
        facts, ignored = self.facts, self.facts.ignored
        got = [
            (facts.forms[k], b"") if k in ignored else read(leaf) for k, leaf in enumerate(leaves)
        ]
        for k, operand, start, size in self.moves:
            data = got[k][1] if k < len(got) and got[k][0].dtype == facts.forms[k].dtype else b""
            start += views[operand].storage
            MEMORY[start : start + size] = data[:size].ljust(size, b"\0")
        forms = [form for form, _ in got]
        if forms == facts.forms:
            self._note_usual(leaves)
            return _core.CALL_OK
        for name, form, declared in zip(facts.names, forms, facts.forms):
            if form != declared:
                return say_other_form(forms, f"{name} is {form}, not {declared}")
        return say_other_form(forms, f"there are {len(forms)} results, not {len(facts.forms)}")

    def _note_usual(self, leaves: list[Any]) -> None:
        for k, leaf in enumerate(leaves):
            adapter = owner_of(type(leaf))
            with contextlib.suppress(Exception):
                if adapter and adapter.describe(leaf):
                    self.usual[k] = type(leaf), (leaf.shape, leaf.dtype), adapter.to_bytes

    def gradient_operands(self) -> dict[int, int]:
        first = len(self.facts.forms) - len(self.facts.tracked)
        leaves = {first + n: self.order[i] for n, i in enumerate(self.facts.tracked)}
        return {
            leaves[sink.leaves[0]]: operand
            for operand, sink in enumerate(self.sinks, len(self.varied))
            if len(sink.leaves) == 1 and leaves.get(sink.leaves[0], -1) >= 0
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
            [sink.dtype for sink in self.sinks],
            [
                access
                for k, (access, form) in enumerate(zip(facts.accesses, facts.forms))
                if not (form.dtype or form.opaque or k in facts.ignored)
                if form.tells or access != "result"
            ],
        )


@dataclasses.dataclass
class ExampleTarget:
    settings: Settings
    example: Example
    gives_up_on_hang: bool = False  # so that check() can try a fresh interpreter

    def default_cases(self) -> int:
        """Enough for each pair of traits on each operand, and fewer as the tensors grow."""
        slots = self.example.slots
        operands = min(len(slots) + self.settings.grad, MAX_TENSORS)
        turns = -(-len(slots) // MAX_TENSORS)
        parts = min(turns * turns, turns + MOST_PAIRING_PARTS)  # about
        elements = sum(math.prod(slot.shape) for slot in slots) * parts
        return max(30 * (operands + 1), min(500 + 250 * operands, (1 << 24) // (elements + 1)))

    def runners(self, timeout: float) -> list[tuple[Runner, str]]:
        example = self.example
        for adapter in {slot.adapter for slot in example.slots if slot.adapter}:
            adapter.prepare(self.settings.grad)
        facts = probe_apart(example.node, example.slots, timeout)
        if facts.hung and self.gives_up_on_hang:
            raise ValueError(HUNG_IN_A_FORK)
        if facts.failed and example.opens_objects and example.outside:
            # The function may need the very object, as a key for one, or the layouts that it has.
            other = example.with_objects_as_given("the call fails on a copy of the object")
            other_facts = probe_apart(other.node, other.slots, timeout)
            if not other_facts.failed:
                example, facts = other, other_facts
        runners = dataclasses.replace(self, example=example).runners_for(facts)
        # One call here spares each child the imports and set-up of a first call.
        call = runners[0][0].call
        if not (facts.failed or facts.starts_threads or call.finishers):
            with contextlib.suppress(Exception):
                every = [*example.slots, *facts.apply(example.slots)]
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

    def runners_for(self, facts: Facts) -> list[tuple[Runner, str]]:
        """A signature has room for 16 tensors, so more are varied in turns, as targets NAME#2..."""
        slots, outside = self.example.slots, self.example.outside
        self.apply_ignore(facts)
        every = [*slots, *facts.apply(slots)]
        call = Call(self.example.node, slots)
        # Stored cases name parts and results, so operands inside objects only take the room left.
        ordered = [*slots[:outside], *every[len(slots) :], *slots[outside:]]
        reserved = max(len(every) - len(slots[outside:]), min(len(every), MAX_TENSORS // 4))
        sinks = plan_sinks(facts, MAX_TENSORS - reserved, {slot.name for slot in every})
        for sink in sinks:
            if math.prod(sink.shape) > MAX_ELEMENTS:
                raise ValueError(f"{sink.name} has over 2^24 elements; give a smaller example")
        room = MAX_TENSORS - len(sinks)
        parts = in_turns(range(len(ordered)), room)
        written = [i for i, s in enumerate(ordered) if s.role != "input" and not s.is_scratch]
        further, apart = pairing_parts(len(ordered), room, parts, written)
        made: list[tuple[Runner, str]] = []
        for number, part in enumerate(parts if facts.failed else parts + further, 1):
            name = self.settings.name + f"#{number}" * (number > 1)
            settings = dataclasses.replace(self.settings, name=name)
            runner = ExampleRunner(settings, call, facts, every, [ordered[i] for i in part], sinks)
            runner.warnings = uncompared(facts, settings.ignore) + self.example.warnings
            made.append((runner, runner.signature()))
        if apart:
            pairs = listed([f"({ordered[i].name}, {ordered[j].name})" for i, j in apart])
            made[0][0].warnings.append(
                f"{len(apart)} pairs of operands never vary together, as the example has too many "
                f"tensors: {pairs}."
            )
        return made
