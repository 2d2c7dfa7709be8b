"""An example call, taken apart into its operands and the call that is made with them."""

from __future__ import annotations

import copy
import functools
import types
from collections.abc import Mapping, Sequence
from typing import Any

from .. import adapters
from .._core import ROUNDOFF
from .arguments import ObjectSearch, Search
from .call import Constant, Node, Slot, call_node, mapped, names_and_defaults
from .overwrite import scratch_slots
from .rebuild import Rebuilder
from .warning_text import sentences

RESERVED = {"all", "where", "inout", "result"}  # no operand may have these names


def searched_call(
    search: Search, function: Any, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> Node:
    owner, name = getattr(function, "__self__", None), getattr(function, "__name__", "")
    is_bound = owner is not None and not isinstance(owner, types.ModuleType)
    is_method = is_bound and name.isidentifier() and getattr(owner, name, None) == function
    search.visit(owner if is_method else function, "self")
    names = names_and_defaults(function)[0]
    for i, value in enumerate(args):
        has_name = i < len(names) and names[i] not in RESERVED
        search.visit(value, names[i] if has_name else f"args.{i}")
    for key, value in kwargs.items():
        search.visit(value, f"kwargs.{key}" if key in RESERVED else key)
    node = Rebuilder(search).node
    head = Node(f".{name}", [], "", node(owner)) if is_method else node(function)
    positional = [node(value) for value in args]
    if isinstance(function, types.MethodDescriptorType) and positional:
        head = Node(f".{name}", [], "", positional.pop(0))
    return call_node(head, positional, {key: node(value) for key, value in kwargs.items()})


class Example:
    """The first `outside` slots are those in no object, and `outside_node` varies only those."""

    def __init__(
        self, function: Any, args: Sequence[Any], kwargs: Mapping[str, Any], device: str | None
    ) -> None:
        self.given_arguments = len(args), set(kwargs)  # less those of a partial function
        while isinstance(function, functools.partial):
            args, kwargs = [*function.args, *args], {**function.keywords, **kwargs}
            function = function.func
        self.names = set(RESERVED)
        on_device = functools.cache(lambda adapter: adapter.on(device) if device else adapter)
        search = first = Search(self.names, on_device)
        self.node = self.outside_node = searched_call(first, function, args, kwargs)
        try:
            second = ObjectSearch(first)
            self.node, search = searched_call(second, function, args, kwargs), second
        except Exception as error:  # even reading an object's attributes can fail
            first.left_out["tensors in objects"] = f"the search raises {type(error).__name__}"
        self.slots, self.outside = list(search.slots.values()), len(first.slots)
        rebuilds_objects = bool(search.objects & search.leading_to_operands())
        self.opens_objects = rebuilds_objects or len(self.slots) > self.outside
        self.warnings = sentences("No layouts are tried on {}", search.left_out)
        for slot in scratch_slots(function, args, kwargs, search.slots_in):
            slot.is_scratch = True
        for slot in self.slots:
            slot.may_overlap = bool(slot.adapter and slot.adapter.allows_overlap(function))
        if not self.slots and search.left_out:
            path, why = next(iter(search.left_out.items()))
            raise TypeError(f"layouts cannot be tried on {path}: {why}")
        if not self.slots:
            given = ", ".join(type(value).__name__ for value in [*args, *kwargs.values()])
            raise TypeError(
                f"no tensor is among the arguments ({given or 'there are none'}), so there is no "
                f"layout to try; tensors of {', '.join(adapters.NAMES)} are supported"
            )

    def with_objects_as_given(self, why: str = "") -> Example:
        """With a reason, there is a warning."""
        other = copy.copy(self)
        other.node, other.slots = self.outside_node, self.slots[: self.outside]
        left_out = {slot.name: why for slot in self.slots[self.outside :] if why}
        other.warnings = self.warnings + sentences("No layouts are tried on {}", left_out)
        return other

    def with_slots(self, slots: list[Slot]) -> Example:
        """The same call on other tensors."""
        other, replaced = copy.copy(self), dict(zip(self.slots, slots))
        other.node = mapped(
            self.node, lambda part: replaced.get(part, part) if isinstance(part, Slot) else part
        )
        other.slots, other.opens_objects = slots, False
        return other

    def call_of(self, function: Any) -> Node:
        """The call of another function, on the arguments that the user gave."""
        count, keywords = self.given_arguments
        positional = [part for key, part in self.node.parts if key is None]
        if len(positional) < count:  # the first has become the owner of a method
            positional.insert(0, self.node.head.head)
        named = {key.value: part for key, part in self.node.parts if key and key.value in keywords}
        return call_node(Constant(function), positional[len(positional) - count :], named)

    def choose_tracked(self) -> None:
        """Tracks the slots that require a gradient or, if none does, all real and complex ones."""
        floating = [s for s in self.slots if s.dtype in ROUNDOFF]
        able = [s for s in floating if s.adapter and s.adapter.backward_line]
        if not able:
            raise ValueError("grad=True needs a real or complex PyTorch or Paddle tensor")
        # The slots outside objects are also chosen among themselves, so that a weight inside an
        # object does not take the gradient away from them.
        for slots in ([s for s in self.slots[: self.outside] if s in able], able):
            for slot in [slot for slot in slots if slot.requires_grad] or slots:
                slot.tracked = True
