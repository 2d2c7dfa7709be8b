"""An example call: its operands, their values, and the call with a hole for each."""

from __future__ import annotations

import copy
import functools
import types
from collections.abc import Mapping, Sequence
from typing import Any

from .. import adapters
from .._core import ROUNDOFF
from .arguments import Operands, Search
from .call import Node, Slot, call_node, names_and_defaults
from .overwrite import scratch_slots
from .warning_text import sentences

RESERVED = {"all", "where", "inout", "result"}


def searched_call(
    search: Search, function: Any, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> Node:
    owner, name = getattr(function, "__self__", None), getattr(function, "__name__", "")
    is_bound = owner is not None and not isinstance(owner, types.ModuleType)
    is_method = is_bound and name.isidentifier() and getattr(owner, name, None) == function
    search.visit(owner if is_method else function, "self")
    names = names_and_defaults(function)[0]
    for i, value in enumerate(args):
        search.visit(
            value, names[i] if i < len(names) and names[i] not in RESERVED else f"args.{i}"
        )
    for key, value in kwargs.items():
        search.visit(value, f"kwargs.{key}" if key in RESERVED else key)
    search.finish()
    head = Node(f".{name}", [], "", search.node(owner)) if is_method else search.node(function)
    positional = [search.node(value) for value in args]
    if isinstance(function, types.MethodDescriptorType) and positional:
        head = Node(f".{name}", [], "", positional.pop(0))
    return call_node(head, positional, {key: search.node(value) for key, value in kwargs.items()})


class Example:
    """Slots inside objects come last, so the others' names and parts do not depend on them."""

    def __init__(
        self, function: Any, args: Sequence[Any], kwargs: Mapping[str, Any], device: str | None
    ) -> None:
        while isinstance(function, functools.partial):
            args, kwargs = [*function.args, *args], {**function.keywords, **kwargs}
            function = function.func
        self.names = set(RESERVED)
        on_device = functools.cache(lambda adapter: adapter.on(device) if device else adapter)
        operands = Operands(self.names, on_device)
        first = Search(operands)
        self.outside_node = searched_call(first, function, args, kwargs)
        self.outside = len(operands.slots)  # how many slots are in no object
        second = Search(operands, first)
        try:
            self.node = searched_call(second, function, args, kwargs)
        except Exception as error:  # an object can make even a look at it fail
            del operands.slots[self.outside :]
            self.node, second = self.outside_node, first
            second.left_out["tensors in objects"] = f"the search raises {type(error).__name__}"
        self.slots = operands.slots
        self.opens_objects = bool(second.objects & second.rebuilt) or len(self.slots) > self.outside
        self.warnings = sentences("No layouts are tried on {}", second.left_out)
        for slot in scratch_slots(function, args, kwargs, second.slots_in):
            slot.is_scratch = True
        if not self.slots:
            given = ", ".join(type(value).__name__ for value in [*args, *kwargs.values()])
            raise TypeError(
                f"no tensor is among the arguments ({given or 'there are none'}), so there is no "
                f"layout to try; tensors of {', '.join(adapters.NAMES)} are supported"
            )

    def with_objects_as_given(self, why: str) -> Example:
        other = copy.copy(self)
        other.node, other.slots = self.outside_node, self.slots[: self.outside]
        left_out = {slot.name: why for slot in self.slots[self.outside :]}
        other.warnings = self.warnings + sentences("No layouts are tried on {}", left_out)
        return other

    def choose_tracked(self) -> None:
        """Those that require a gradient or, if none does, all real and complex ones."""

        def able(slots: list[Slot]) -> list[Slot]:
            return [
                s for s in slots if s.dtype in ROUNDOFF and s.adapter and s.adapter.backward_line
            ]

        if not able(self.slots):
            raise ValueError("grad=True needs a real or complex PyTorch or Paddle tensor")
        # A weight inside an object does not take the gradient away from the other inputs.
        for slots in (able(self.slots[: self.outside]), able(self.slots)):
            for slot in [slot for slot in slots if slot.requires_grad] or slots:
                slot.tracked = True
