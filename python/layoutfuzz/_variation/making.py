"""Makes an example's call on other tensors."""

from __future__ import annotations

import dataclasses
import math
import random
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from .._core import (
    DTYPES,
    LIMITS,
    MAX_ELEMENTS,
    ROUNDOFF,
    Layout,
    byte_count,
    pack,
    row_major,
    unpack,
)
from .._targets.arguments import corner_of
from .._targets.call import Slot
from .._targets.contract import type_text, value_clauses
from .._targets.example import Example
from .nature import Nature, Shape, nature_of
from .values import Impossible, drawn, limits_of, tiled

OWN, NONFINITE = "own", "nonfinite"
ANY_INTEGER = 1 << 64


class Spec(NamedTuple):
    """A variation. Its tuples follow the example's slots."""

    shapes: tuple[Shape, ...]
    dtypes: tuple[str, ...]
    # OWN for the example's values wherever they fit; else a name, which seeds a draw.
    values: str = OWN
    kept: frozenset[int] = frozenset()  # slots whose values the function insists on

    @property
    def elements(self) -> int:
        return sum(map(math.prod, self.shapes))

    def with_shapes(self, changed: dict[int, Shape]) -> Spec:
        return self._replace(shapes=tuple(changed.get(i, old) for i, old in enumerate(self.shapes)))


def spec_of(slots: list[Slot]) -> Spec:
    return Spec(tuple(slot.shape for slot in slots), tuple(slot.dtype for slot in slots))


def parse_type(text: Any) -> tuple[str, Shape]:
    found = re.fullmatch(r"\s*(\w+)\s*\[([\d,\s]*)\]\s*", str(text))
    if not found or found[1] not in DTYPES:
        raise ValueError(f'expected a dtype and a shape, as in "f32[2, 3]", not {text!r:.60}')
    return found[1], tuple(map(int, re.findall(r"\d+", found[2])))


class Maker:
    def __init__(self, example: Example, where: str) -> None:
        self.example, self.where = example, where
        self.own = spec_of(example.slots)
        self.followers: set[int] = set()  # outputs whose shapes the function itself tells
        self.samples: dict[int, tuple[Shape, list[Any], Nature]] = {}
        self.made: dict[Any, bytes] = {}

    def sample(self, i: int) -> tuple[Shape, list[Any], Nature]:
        """A corner of a slot's values, and their nature as its clauses amend it."""
        if i not in self.samples:
            slot = self.example.slots[i]
            shape = slot.corner or corner_of(slot.shape)
            strides = row_major(slot.dtype, slot.corner or slot.shape)
            numbers = unpack(
                slot.dtype, Layout(0, 0, slot.dtype, shape, strides).gather(slot.values)
            )
            nature, clauses = nature_of(numbers, slot.dtype, shape), value_clauses(slot, self.where)
            if clauses.get("range"):
                nature.low, nature.high = map(
                    float if slot.dtype in ROUNDOFF else int, clauses["range"]
                )
            nature.order = 1 if clauses.get("sorted") else nature.order
            nature.distinct_along += (-1,) * bool(clauses.get("distinct"))
            self.samples[i] = shape, numbers, nature
        return self.samples[i]

    def extents_before_and_after(self, spec: Spec, i: int) -> Iterator[tuple[int, int]]:
        """Of all that slot i might index: each dim of the others, and each as a whole."""
        for k, (old, new) in enumerate(zip(self.own.shapes, spec.shapes)):
            if k != i and k not in self.followers and old:
                yield math.prod(old), math.prod(new)
                # With another rank, a dim's number may mean any of them.
                yield from zip(
                    old, new if len(old) == len(new) else [min(new, default=1)] * len(old)
                )

    def integer_nature(self, spec: Spec, i: int) -> tuple[Nature, int]:
        """And the greatest valid number. Any integers that could be indices or lengths are taken
        for such."""
        nature, slot = dataclasses.replace(self.sample(i)[2]), self.example.slots[i]
        clauses, count = value_clauses(slot, self.where), math.prod(spec.shapes[i])
        least, most = limits_of(spec.dtypes[i])
        if slot.dtype in ROUNDOFF:
            if (
                nature.total
                or nature.definite
                or nature.orthogonal
                or nature.nonfinite
                or clauses.get("range")
            ):
                raise Impossible("integers cannot have the nature of its values")
            nature.low, nature.high = (
                -40 if nature.low < 0 and least else 1,
                40 if nature.high >= 0 else -1,
            )
            return nature, ANY_INTEGER
        largest = max(nature.high, -nature.low - 1)
        extents = [
            (old, new)
            for old, new in self.extents_before_and_after(spec, i)
            if old >= max(largest, 1)
        ]
        room = min((new - (old > largest) for old, new in extents), default=ANY_INTEGER)
        if room < 0 < count:
            raise Impossible("there is nothing for its indices to point at")
        if clauses.get("range"):
            room = min(room, nature.high)
        elif nature.low == nature.high and count > 1:
            nature.low, nature.high = (
                min(nature.low, 1) if extents else nature.low,
                nature.high + count,
            )
        elif nature.order and any(old == largest for old, _ in extents):
            nature.high = room = min(new for old, new in extents if old == largest)
        nature.low, nature.high = (
            min(max(nature.low, -room - 1, least), most),
            min(nature.high, most),
        )
        return nature, room

    def numbers(self, spec: Spec, i: int, nature: Nature, room: int) -> list[Any]:
        slot, shape, dtype = self.example.slots[i], spec.shapes[i], spec.dtypes[i]
        corner, sample, _ = self.sample(i)
        is_rounded = slot.dtype in ROUNDOFF and dtype not in ROUNDOFF
        is_real = DTYPES[dtype].parts == 1
        stays = (spec.values == OWN or math.prod(shape) == 1) and shape == corner and not is_rounded
        if i in spec.kept or (
            stays
            and (dtype in ROUNDOFF or max(sample, default=0) <= room)
            and is_real == (DTYPES[slot.dtype].parts == 1)
        ):
            numbers = tiled(sample, corner, shape)
            numbers = [number.real for number in numbers] if is_real else numbers
            if dtype in ROUNDOFF or dtype == "bool":
                return numbers
            least, most = limits_of(dtype)
            return [round(max(min(number, room, most), least)) for number in numbers]
        if spec.values == NONFINITE and value_clauses(slot, self.where).get("nonfinite"):
            nature = dataclasses.replace(nature, nonfinite=(math.nan, math.inf, -math.inf))
        if nature.mirror and DTYPES[slot.dtype].parts == 1 and not is_real:
            dtype = "f64"  # only a real matrix is both symmetric and Hermitian
        return drawn(nature, shape, dtype, room, random.Random(f"{slot.name} {spec.values}"))

    def values(self, spec: Spec, i: int) -> bytes:
        slot, shape, dtype = self.example.slots[i], spec.shapes[i], spec.dtypes[i]
        if i in self.followers:
            return bytes(byte_count(dtype, shape))
        is_own = (shape, dtype) == (slot.shape, slot.dtype) and (
            spec.values == OWN or i in spec.kept
        )
        if is_own and (dtype in ROUNDOFF or spec.shapes == self.own.shapes):
            return slot.values
        is_integer = dtype not in ROUNDOFF and dtype != "bool"
        nature, room = self.integer_nature(spec, i) if is_integer else (self.sample(i)[2], 0)
        if is_own and room >= self.sample(i)[2].high:
            return slot.values
        key = i, shape, dtype, spec.values, i in spec.kept, room, nature.high
        if key not in self.made:
            self.made[key] = pack(dtype, self.numbers(spec, i, nature, room))
        return self.made[key]

    def example_for(self, spec: Spec, values: list[bytes] | None = None) -> Example:
        """Its slots are new, and know nothing of any run. Raises Impossible."""
        for shape in spec.shapes:
            if (
                len(shape) > LIMITS.MAX_RANK
                or math.prod(max(extent, 1) for extent in shape) > MAX_ELEMENTS
            ):
                raise Impossible("it is over the limits on rank and size")
        slots = []
        for i, (slot, shape, dtype) in enumerate(zip(self.example.slots, spec.shapes, spec.dtypes)):
            assert slot.adapter
            new = dataclasses.replace(slot, shape=shape, dtype=dtype, role="input", is_reused=False)
            new.native = slot.native if dtype == slot.dtype else slot.adapter.native(dtype)
            new.values = values[i] if values else self.values(spec, i)
            new.corner, new.plainest, new.given = (
                None,
                None,
                slot.given if spec == self.own else None,
            )
            slots.append(new)
        return self.example.with_slots(slots)

    # The key "variation" of a case file.

    def types(self, spec: Spec) -> dict[str, str]:
        return {
            s.name: type_text(dtype, shape)
            for s, dtype, shape in zip(self.example.slots, spec.dtypes, spec.shapes)
        }

    def origin(self, spec: Spec) -> dict[str, Any]:
        example = self.types(self.own)
        changed = {name: text for name, text in self.types(spec).items() if text != example[name]}
        kept = (
            {"kept": [self.example.slots[i].name for i in sorted(spec.kept)]} if spec.kept else {}
        )
        return {"example": example, "tensors": changed, "values": spec.values, **kept}

    def is_its_origin(self, origin: dict[str, Any]) -> bool:
        theirs = {name: parse_type(text) for name, text in origin["example"].items()}
        return theirs == {slot.name: (slot.dtype, slot.shape) for slot in self.example.slots}

    def spec_from(self, origin: dict[str, Any]) -> Spec:
        types = {**origin["example"], **origin.get("tensors", {})}
        names = [slot.name for slot in self.example.slots]
        dtypes, shapes = zip(*(parse_type(types[name]) for name in names))
        kept = frozenset(i for i, name in enumerate(names) if name in origin.get("kept", []))
        return Spec(shapes, dtypes, str(origin.get("values", OWN)), kept)
