"""Targets whose shapes are drawn from a signature."""

from __future__ import annotations

import contextlib
import dataclasses
import inspect
import math
import re
import struct
from typing import Any, NamedTuple

from .._core import (
    DTYPES,
    FIRST_ADDRESS,
    MEMORY,
    OK,
    OPAQUE,
    ROUNDOFF,
    SYMBOLS,
    Layout,
    ask,
    byte_count,
    encode,
    pack,
)
from .._emulation.state import EMULATION
from ..adapters import Adapter, loaded, owner_of, signed_name
from . import compiling
from .call import Constant, Node, Slot, call_node, parameters_of
from .results import NUMBER_DTYPES, Form, holds_tensor, leaves_of, read_as
from .runner import Call, Outline, Runner, Settings, answer_other_form

INTEGERS, REALS = SYMBOLS.cast("q"), SYMBOLS.cast("d")


class Entry(NamedTuple):
    """A tensor or a scalar of a signature."""

    kind: str  # input, inout, output or scalar
    number: int  # its index among the tensors, or among the symbols
    column: int
    name: str
    is_floating: bool  # it can be real or complex
    is_bool: bool  # a scalar that was declared so
    is_optional: bool

    def value(self) -> Any:
        """Of a scalar, in the current call."""
        number = (REALS if self.is_floating else INTEGERS)[self.number]
        return bool(number) if self.is_bool else number


def parse(signature: str) -> list[Entry]:
    """In the order of the text."""
    entries = [Entry(**entry) for entry in ask("lfpy_describe", encode(signature))]
    return sorted(entries, key=lambda entry: entry.column)


def with_gradients(signature: str) -> str:
    """Adds grad.K for each floating tensor that is written, and NAME.grad for each that is read.

    Both are always there, and have their full shapes, whatever '?' and '#' say of their tensors.
    """
    floating = [e for e in parse(signature) if e.kind != "scalar" and e.is_floating]
    ends = {e: signature.index("]", e.column) + 1 for e in floating}
    types = {e: re.sub("[?#]", "", signature[e.column + len(e.name) : ends[e]]) for e in floating}
    written = [e for e in floating if e.kind != "input"]
    inputs = "".join(f", grad.{k}{types[e]}" for k, e in enumerate(written))
    outputs = ", ".join(f"{e.name}.grad{types[e]}" for e in floating if e.kind != "output")
    if not inputs or not outputs:
        raise ValueError("grad=True needs a real or complex input, and such an output")
    head, _, clauses = re.split(r"(\bwhere\b|$)", signature, maxsplit=1)
    left, arrow, right = head.partition("->")
    where = f" where{clauses}" if clauses else ""
    return f"{left.strip()}{inputs} -> {right.strip()}{', ' if arrow else ''}{outputs}{where}"


class SignatureRunner(Runner):
    """A tensor of the signature is passed in or returned. With grad=True there are two more kinds,
    which with_gradients() adds: cotangents, and the gradients that they give."""

    def __init__(self, settings: Settings, function: Any, adapter: Adapter, text: str) -> None:
        self.signature = with_gradients(text) if settings.grad else text
        entries, own = parse(self.signature), {entry.name for entry in parse(text)}
        self.scalars = [e for e in entries if e.kind == "scalar"]
        tensors = [e for e in entries if e not in self.scalars]
        self.names = names = [e.name for e in tensors]
        parameters = parameters_of(function)
        operands = [
            None
            if e.kind == "output" and e.name not in parameters
            else Slot(e.name, adapter, e.kind, f"{e.name}.grad" in set(names) - own, e.is_optional)
            for e in tensors
        ]
        for e, slot in zip(tensors, operands):
            if e.is_optional and not slot:
                raise TypeError(
                    f"the output '{e.name}' is optional, so the function needs a parameter of that "
                    "name, to be told when it is absent"
                )
        by_name = {slot.name: slot for slot in operands if slot and slot.name in own}
        by_name.update({e.name: Slot(e.name, None) for e in self.scalars})
        slots = list(by_name.values())
        inputs = [by_name[e.name] for e in entries if e.kind != "output" and e.name in own]
        node = bind(function, inputs, [s for s in slots if s.role == "output"])
        super().__init__(settings, Call(node, slots), operands)
        self.passed = [i for i, slot in enumerate(operands) if slot in slots]
        self.returned = [i for i, slot in enumerate(operands) if not slot and names[i] in own]
        self.gradients = [i for i, slot in enumerate(operands) if not slot and names[i] not in own]
        self.cotangents = [i for i, slot in enumerate(operands) if slot and slot not in slots]
        written = [e for e in tensors if e.kind != "input" and e.name in own]
        self.outputs = [e.number for e in written if e.is_floating]  # each has a cotangent
        self.has_run, self.is_slow = False, EMULATION.is_on and adapter.name == "torch"

    def values(self, views: list[Any]) -> list[Any]:
        return [views[i] for i in self.passed] + [e.value() for e in self.scalars]

    def run(self, views: list[Any]) -> list[Any]:
        # Only the first call is tested for random numbers, because reading the states is slow.
        states = None if self.has_run else [adapter.random_state() for adapter in loaded()]
        self.has_run = True
        values = self.values(views)
        result, collectors = self.call.forward(values)
        if states is not None:
            self.seeds_itself = states != [adapter.random_state() for adapter in loaded()]
        leaves = leaves_of(result, direct=True) if self.returned else []
        if any(not owner_of(type(leaf)) and holds_tensor(leaf) for leaf in leaves):  # deeper inside
            leaves = [leaf for leaf in leaves_of(result) if owner_of(type(leaf))]
        if len(leaves) > len(self.returned):  # it may return what it was given to write, too
            written = [v for v, slot in zip(values, self.call.slots) if slot.role != "input"]
            leaves = [leaf for leaf in leaves if not any(leaf is value for value in written)]
        if not collectors or len(leaves) != len(self.returned):
            return leaves + [None] * len(self.gradients)
        tensors = {**dict(zip(self.passed, values)), **dict(zip(self.returned, leaves))}
        outputs, cotangents = [tensors[i] for i in self.outputs], self.cotangents
        return leaves + self.call.backward(outputs, [views[i] for i in cotangents], collectors)

    def deliver(self, leaves: list[Any], views: list[Any]) -> int:
        places = self.returned + self.gradients
        if len(leaves) != len(places):
            count = len(leaves) - len(self.gradients)
            message = f"it returned {count} results, not {len(self.returned)}"
            return answer_other_form(count, message)
        for i, leaf in zip(places, leaves):
            layout = views[i]
            form, data = read_as(leaf, layout.dtype)
            accepted = form.dtype, signed_name(form.dtype)
            if i in self.gradients and (leaf is None or is_narrower(form, layout)):
                data = data.ljust(byte_count(layout.dtype, layout.shape), b"\0")
            elif type(leaf) in NUMBER_DTYPES and not layout.shape and fits(leaf, layout.dtype):
                data = pack(layout.dtype, [leaf])
            elif form.shape != layout.shape or layout.dtype not in accepted:
                declared = Form(layout.dtype, layout.shape, layout.dtype)
                return answer_other_form(form, f"{self.names[i]} is {form}, not {declared}")
            start = layout.storage - FIRST_ADDRESS
            MEMORY[start : start + len(data)] = data
        return OK

    def gradient_operands(self) -> dict[int, int]:
        return {self.names.index(self.names[i].removesuffix(".grad")): i for i in self.gradients}

    def outline(self, views: list[Any]) -> Outline:
        values = dict(zip(self.call.slots, self.values(views)))
        many = len(self.returned) > 1
        texts = {i: f"result[{k}]" if many else "result" for k, i in enumerate(self.returned)}
        backward = []
        for output, i in zip(self.outputs, self.cotangents):
            cotangent = self.operands[i]
            assert cotangent
            values[cotangent] = views[i]
            if self.layout(i).dtype in ROUNDOFF and views[output] is not None:
                backward.append((self.operands[output] or texts[output], cotangent))
        return Outline(values, list(texts.values()), backward)


def is_narrower(gradient: Form, full: Layout) -> bool:
    """Whether it is the gradient of an input that broadcasts. Zeros then fill the rest."""
    return gradient.dtype == full.dtype and math.prod(gradient.shape) <= math.prod(full.shape)


def fits(number: Any, dtype: str) -> bool:
    """A Python number has no width, so it stands for any dtype of its kind."""
    if dtype in OPAQUE:
        return False
    try:
        pack(dtype, [number])
    except (struct.error, OverflowError, TypeError):
        return False
    return kind_of(NUMBER_DTYPES[type(number)]) == kind_of(dtype)


def kind_of(dtype: str) -> tuple[bool, bool, int]:
    """Tells bool, integer, real and complex apart."""
    return dtype == "bool", dtype in ROUNDOFF, DTYPES[dtype].parts


def bind(function: Any, inputs: list[Slot], outputs: list[Slot]) -> Node:
    """Passes the inputs by name if the function has all their names, and else in order."""
    keywords = {n for n, p in parameters_of(function).items() if p.kind != p.POSITIONAL_ONLY}
    by_name = all(slot.name in keywords for slot in inputs)
    args, kwargs = [] if by_name else inputs, {s.name: s for s in inputs * by_name + outputs}
    try:
        with contextlib.suppress(ValueError):  # a built-in function has no signature
            inspect.signature(function).bind(*args, **kwargs)
    except TypeError as error:
        names = ", ".join(slot.name for slot in inputs + outputs)
        raise TypeError(f"the function cannot take the signature's ({names}): {error}") from None
    return call_node(Constant(function), args, kwargs)


@dataclasses.dataclass
class SignatureTarget:
    settings: Settings
    function: Any
    adapter: Adapter
    signature: str

    @property
    def adapters(self) -> set[Adapter]:
        return {self.adapter}

    def default_cases(self) -> int:
        return 2000

    def runners(self, timeout: float) -> list[Runner]:
        self.adapter.prepare(self.settings.grad)
        compiling.watch()
        return [SignatureRunner(self.settings, self.function, self.adapter, self.signature)]
