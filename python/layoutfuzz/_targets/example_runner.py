"""Makes the calls of one example, or of one part or variation of it."""

from __future__ import annotations

import contextlib
import dataclasses
import math
import re
import struct
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from .._core import (
    DTYPES,
    EIGHT_BIT_FLOATS,
    FIRST_ADDRESS,
    LIMITS,
    MEMORY,
    OK,
    ROUNDOFF,
    Layout,
    answer,
    ask,
    byte_count,
    encode,
    pack,
    unpack,
)
from ..adapters import owner_of, signed_name
from .call import Slot, unique_name
from .contract import clauses_for_part, declaration
from .copies import Copy
from .given_layouts import is_huge, is_in_place, own_layouts
from .observe import Facts, run_example
from .results import Form, read
from .runner import Call, Outline, Runner, Settings, answer_other_form

# A function is slow if a call takes so long, or if its time allows only so many.
SLOW_SECONDS, FEW_CALLS = 0.05, 1500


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
    # Stored cases name these, and have wide unsigned results among the signed ones.
    for dtype in dict.fromkeys(signed_name(form.dtype) for form in forms.values()):
        leaves = [k for k, form in forms.items() if signed_name(form.dtype) == dtype]
        count = sum(math.prod(forms[k].shape) for k in leaves)
        outputs.append(Output(unique_name(f"results.{dtype}", taken), dtype, (count,), leaves))
    return outputs


class Converted(NamedTuple):
    """A reference's leaf, as read() would give the function's own."""

    form: Form
    data: bytes


def as_results(leaves: list[Any], facts: Facts) -> list[Any]:
    """A reference may work in another framework or a wider dtype. Raises if its results cannot
    stand for the function's."""
    if len(leaves) != len(facts.forms) and not facts.failed:
        raise ValueError(f"it gives {len(leaves)} results, not {len(facts.forms)}")
    results = list(leaves)
    for k, (leaf, usual) in enumerate(zip(leaves, facts.forms)):
        form, data = read(leaf)
        if usual.dtype and leaf is None and k not in facts.ignored:
            raise ValueError(f"its {facts.names[k]} is None, not {usual}")
        if not (form.dtype and usual.dtype) or k in facts.ignored:
            continue
        if form.dtype != usual.dtype:
            numbers = unpack(form.dtype, data)
            if DTYPES[usual.dtype].parts == 1 and not any(number.imag for number in numbers):
                numbers = [number.real for number in numbers]
            if usual.dtype not in ROUNDOFF and all(not n.imag and n.real % 1 == 0 for n in numbers):
                numbers = list(map(int, numbers))
            try:
                data = pack(usual.dtype, numbers)
            except (TypeError, struct.error):
                raise ValueError(f"its {facts.names[k]} is {form}, not {usual}") from None
        results[k] = Converted(dataclasses.replace(usual, shape=form.shape), data)
    return results


def is_widened(forms: list[Form], usual: list[Form]) -> bool:
    """Whether they differ only in that some have a floating dtype that holds more, or are a scalar
    of the operand's dtype in place of a Python number."""

    def holds_more(new: Form, old: Form) -> bool:
        is_scalar = new.shape == old.shape == () and old.dtype in ("f64", "i64") and new.dtype
        if is_scalar and (new.dtype in ROUNDOFF) == (old.dtype in ROUNDOFF):
            return True
        if not (new.dtype in ROUNDOFF and old.dtype) or new.shape != old.shape:
            return False
        is_finer = ROUNDOFF[new.dtype] < ROUNDOFF.get(old.dtype, 1)
        return bool(is_finer and DTYPES[new.dtype].parts == DTYPES[old.dtype].parts)

    changed = [(new, old) for new, old in zip(forms, usual) if new != old]
    return len(forms) == len(usual) and bool(changed) and all(holds_more(*pair) for pair in changed)


def declared(tensor: Slot | Output) -> str:
    return declaration(tensor.name, tensor.dtype, tensor.shape)


class ExampleRunner(Runner):
    """Lays out the slots in `varied`, and keeps the rest of `every` in their plainest layouts."""

    by_example = True
    # Set by _variation/requests.py.
    variations: Any = None
    spec: Any = None

    def __init__(
        self,
        settings: Settings,
        call: Call,
        facts: Facts,
        every: list[Slot],
        varied: list[Slot],
        outputs: list[Output],
        reference: Call | None = None,
    ) -> None:
        varied = sorted(varied, key=lambda slot: slot.role == "output")
        super().__init__(settings, call, [*varied, *[None] * len(outputs)])
        self.facts, self.every, self.varied, self.outputs = facts, every, varied, outputs
        self.seeds_itself, self.reusable = facts.seeds_itself, {every[i] for i in facts.reusable}
        self.usage, slow = facts.usage, min(SLOW_SECONDS, settings.seconds / FEW_CALLS)
        self.is_slow = facts.seconds > slow or facts.usage.work > 0
        self.order = [varied.index(slot) if slot in varied else -1 for slot in every]
        self.fixed = {slot: Copy(slot, slot.values) for slot in every if slot not in varied}
        self.signature, self.reference = self._write_signature(settings.where), reference
        self.own_layouts = own_layouts(varied)
        self.reused = [i for i, slot in enumerate(varied) if slot.is_reused and slot in call.slots]
        self.after_forward: list[tuple[Layout, bytes]] = []  # of those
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

    def _write_signature(self, where: str) -> str:
        given = [slot for slot in self.varied if slot.role != "output"]
        inputs = ", ".join("inout " * (slot.role == "inout") + declared(slot) for slot in given)
        written: list[Slot | Output] = [*self.varied[len(given) :], *self.outputs]
        outputs = ", ".join(map(declared, written))
        where = clauses_for_part(where, self.varied, self.fixed)
        return f"{inputs}{outputs and ' -> '}{outputs}{where and ' where '}{where}".strip()

    def reach(self, clauses: Sequence[str], shapes_vary: bool) -> Any:
        """Equal for two lists of clauses if they give the same layouts. None if they are wrong."""
        self.add_tensors()
        try:
            return ask("lfpy_reach", encode(self._write_signature(",".join(clauses))), shapes_vary)
        except ValueError:
            return None

    def traits_of(self, slot: Slot) -> list[str]:
        return super().traits_of(slot) + ["huge"] * (slot in self.own_layouts and is_huge(slot))

    def aliases_of(self, index: int) -> tuple[int, int]:
        slot = self.operands[index]
        if not slot or slot.role == "input":
            return super().aliases_of(index)
        if slot.may_overlap:
            return sum(1 << i for i, other in enumerate(self.varied) if other.role == "input"), 0
        holder = self.own_layouts.get(slot, (None, None))[1]
        bit = 1 << self.varied.index(holder) if holder else 0
        return bit, bit if holder and is_in_place(slot, holder) else 0

    def can_trade_values(self, first: int, second: int) -> bool:
        """Integers may be indices, and those of one operand may be out of range for the other."""
        pair = self.varied[first], self.varied[second]
        if pair[0].dtype != pair[1].dtype or pair[0].dtype in ROUNDOFF:
            return pair[0].dtype == pair[1].dtype
        others = [slot for slot in self.every if slot not in pair and slot.role != "output"]
        numbers = [unpack(slot.dtype, slot.values[: 1 << 16]) or [0] for slot in pair]
        return not others or len({(min(some), max(some)) for some in numbers}) == 1

    def _fresh(self, slot: Slot) -> Any:
        copy = self.fixed[slot]
        if slot.role != "input" or slot.is_reused:
            copy.layout.scatter(slot.values)
        return copy.make()

    def values(self, views: list[Any]) -> list[Any]:
        if not self.fixed:
            return [views[i] for i in self.order]
        return [views[i] if i >= 0 else self._fresh(s) for i, s in zip(self.order, self.every)]

    def run(self, views: list[Any]) -> list[Any]:
        return run_example(self.call, self.facts, self.values(views), self._note_reused)

    def _note_reused(self) -> None:
        self.after_forward = [(each, each.gather()) for each in map(self.layout, self.reused)]

    def run_reference(self, views: list[Any]) -> list[Any]:
        assert self.reference
        leaves = run_example(self.reference, self.facts, self.values(views), self._note_reused)
        return as_results(leaves, self.facts)

    def deliver(self, leaves: list[Any], views: list[Any]) -> int:
        status = self._copy_results(leaves, views)
        # Only now, as a gradient may lie there. The core then sees what the forward pass left.
        while self.after_forward:
            layout, values = self.after_forward.pop()
            layout.scatter(values)
        return status

    def _copy_results(self, leaves: list[Any], views: list[Any]) -> int:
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
            (facts.forms[k], b"")
            if k in facts.ignored
            else x
            if isinstance(x, Converted)
            else read(x)
            for k, x in enumerate(leaves)
        ]
        if any(layout.swapped for layout in self.layouts()):
            if any(form.kind == "bytes" for form, _ in got):
                return answer("SKIP", "a result is raw bytes, which may follow the byte order")
            texts = [(new, old) for (new, _), old in zip(got, facts.forms) if not old.dtype]
            if any(new != old and re.search(r"[<>][a-z]\d", new.kind) for new, old in texts):
                return answer("SKIP", "a result is text that names the byte order")
            if is_widened([form for form, _ in got], facts.forms):
                return answer(
                    "SKIP", "in the other byte order, the function works in another dtype"
                )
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
            [
                pair
                for pair in zip(outputs, cotangents)
                if not getattr(pair[0], "is_scratch", False)
            ],
            [
                access
                for k, (access, form) in enumerate(zip(facts.accesses, facts.forms))
                if not (form.dtype or form.opaque or k in facts.ignored)
                if form.is_informative or access != "result"
            ],
            self.reference.node if self.reference else None,
        )
