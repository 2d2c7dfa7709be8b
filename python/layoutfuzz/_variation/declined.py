"""Stands in for the variation of a stored case, if the function no longer takes it.

To decline a shape is one way to mend a function, and the case must still open then. Nothing can be
learnt from a call, so the signature is written from the case, and every call is skipped.
"""

from __future__ import annotations

import dataclasses
import math
from typing import Any

from .._core import MAX_ELEMENTS, answer, byte_count
from .._targets.call import Slot
from .._targets.contract import declaration
from .._targets.example_runner import ExampleRunner
from .._targets.runner import Runner
from .making import parse_type


class DeclinedRunner(Runner):
    by_example = True

    def __init__(self, listed: ExampleRunner, tensors: dict[str, Any], reason: str) -> None:
        """`tensors` has the "dtype" and the "shape" of each, and whether it "has_values"."""
        adapter, roles = listed.call.adapters[0], {slot.name: slot.role for slot in listed.every}
        slots, texts = [], dict[bool, list[str]]({False: [], True: []})
        for name, tensor in sorted(tensors.items(), key=lambda item: not item[1]["has_values"]):
            is_inout = tensor["has_values"] and roles.get(name) == "inout"
            slots.append(
                Slot(
                    name,
                    adapter,
                    "inout" if is_inout else "input" if tensor["has_values"] else "output",
                )
            )
            dtype, shape = parse_type(f"{tensor['dtype']}{tensor['shape']}")
            slots[-1].values = bytes(byte_count(dtype, [min(math.prod(shape), MAX_ELEMENTS)]))
            text = declaration(name, dtype, shape)
            texts[tensor["has_values"]].append("inout " * is_inout + text)
        super().__init__(dataclasses.replace(listed.settings, reference=None), listed.call, slots)
        self.signature = (
            ", ".join(texts[True]) + " -> " * bool(texts[False]) + ", ".join(texts[False])
        )
        self.reason = reason

    def traits_of(self, slot: Slot) -> list[str]:
        return [*super().traits_of(slot), "huge"]

    def aliases_of(self, index: int) -> tuple[int, int]:
        return (1 << len(self.operands)) - 1 - (1 << index), 0

    def gradient_operands(self) -> dict[int, int]:
        return {}

    def __call__(self, is_reference: bool = False) -> int:
        return answer("SKIP", f"the function does not take this variation: {self.reason}")
