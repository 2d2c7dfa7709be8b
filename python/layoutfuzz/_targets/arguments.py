"""Finds the tensors in a call's arguments, and makes a slot for each.

There are two passes. The first opens only containers, and the second objects too. So the tensors
outside objects always come first and keep their names, and the first pass is there to fall back on
if the objects cannot be searched or copied.
"""

from __future__ import annotations

import collections
import dataclasses
import inspect
import math
import types
from collections.abc import Callable, Mapping
from typing import Any

from .._core import LIMITS, MAX_ELEMENTS, Layout
from ..adapters import Adapter, Misplaced, Unsupported, loaded, owner_of
from .attributes import may_vary
from .call import Slot, unique_name
from .objects import attributes, has_fields, is_module, is_plain, is_users
from .results import holds_tensor
from .walk import DEEPEST, NO_KEY, Member, Walk, attribute_members, item_members, reachable

MOST_IN_OBJECTS = 64  # tensors
MOST_SAMPLED = 1 << 13  # elements
STANDARD = (list, tuple, dict, collections.OrderedDict, collections.defaultdict, collections.deque)


class TooLarge(Unsupported):
    """Of too high a rank."""


def corner_of(shape: tuple[int, ...]) -> tuple[int, ...]:
    """A part of a tensor that is quick to read and still shows what its values are like: it has
    whole rows, or square matrices, if they fit."""
    corner = list(shape)
    if math.prod(shape) > MOST_SAMPLED and shape[-2:-1] == shape[-1:]:
        corner[-2:] = [min(shape[-1], 32)] * 2
    for d, extent in enumerate(corner):
        corner[d] = min(extent, max(MOST_SAMPLED // max(math.prod(corner[d + 1 :]), 1), 1))
    return tuple(corner)


def container_members(value: Any) -> list[Member] | None:
    """What the container's constructor takes."""
    if not has_fields(value):
        return item_members(value)
    if isinstance(value, tuple):
        return attribute_members(dict(zip(getattr(value, "_fields", ()), value)))
    names = [field.name for field in dataclasses.fields(value) if field.init]
    return attribute_members({name: getattr(value, name) for name in names if hasattr(value, name)})


def needs_constructor(value: Any) -> bool:
    """A dataclass is rebuilt by its constructor, unless that would fail or lose an attribute."""
    kind = type(value)
    if not is_plain(kind):
        return True
    names = {name for name, _, _ in container_members(value) or []}
    try:
        inspect.signature(kind).bind(**dict.fromkeys(names))
    except (TypeError, ValueError):
        return False
    return hasattr(kind, "__post_init__") or names == set(attributes(value))


class Search(Walk):
    """The first pass. A tensor that cannot be an operand is passed as it is, with a warning."""

    def __init__(self, names: set[str], on_device: Callable[[Adapter], Adapter]) -> None:
        super().__init__()
        self.names, self.on_device = names, on_device
        self.operands: list[Any] = []  # the tensors that were visited and have a slot
        self.left_out: dict[str, str] = {}  # for each path that gets no layouts, why
        # All of these go by id().
        self.slots: dict[int, Slot] = {}  # of each tensor
        self.held: dict[int, list[Slot]] = collections.defaultdict(list)  # of each module
        self.holders: dict[int, list[Any]] = collections.defaultdict(list)  # one for each use
        self.objects: set[int] = set()  # values that are rebuilt attribute by attribute

    def visit(self, value: Any, path: str, access: str = "") -> None:
        if value is not None and type(value) not in (bool, int, float, str):
            self.holders[id(value)].append(self.ancestors[-1] if self.ancestors else None)
            super().visit(value, self.opened[id(value)][1] if id(value) in self.opened else path)

    def enters_again(self, value: Any) -> bool:
        """A tuple is written out at each use, so each use of it is a use of its members too."""
        return isinstance(value, tuple)

    def enter(self, value: Any, path: str, access: str) -> list[Member] | None:
        adapter = owner_of(type(value))
        if adapter:
            is_scalar = not hasattr(value, "__setitem__") or type(value).__name__ == "void"
            if not is_scalar and self.add(value, path, adapter):
                self.operands.append(value)
            return None
        for adapter in loaded():
            for name, tensor in self.module_tensors(value, adapter):
                slot = self.add(tensor, f"{path}.{name}", adapter)
                if slot:
                    slot.resident, slot.holder, slot.path = tensor, value, name
                    self.held[id(value)].append(slot)
        return self.members(value, path)

    def module_tensors(self, value: Any, adapter: Adapter) -> list[tuple[str, Any]]:
        return adapter.held_tensors(value) or []

    def members(self, value: Any, path: str) -> list[Member] | None:
        if str(type(value).__module__).startswith("scipy.sparse"):
            self.left_out[path] = f"{path} is a sparse matrix, which has no strides to vary"
            return None
        return None if isinstance(value, collections.deque) else container_members(value)

    def add(self, tensor: Any, path: str, adapter: Adapter) -> Slot | None:
        try:
            return self.slot_for(tensor, path, adapter)
        except (Misplaced, TooLarge) as error:
            raise TypeError(f"layouts cannot be tried on {path}: it is {error}") from None
        except Unsupported as error:
            self.left_out[path] = f"it is {error}"
            return None

    def slot_for(self, tensor: Any, path: str, adapter: Adapter) -> Slot:
        if id(tensor) in self.slots:
            return self.slots[id(tensor)]
        dtype, shape = adapter.describe(tensor), tuple(tensor.shape)
        if len(shape) > LIMITS.MAX_RANK:
            raise TooLarge(f"of rank {len(shape)}, over the limit of {LIMITS.MAX_RANK}")
        slot = Slot(unique_name(path, self.names), self.on_device(adapter), dtype=dtype)
        slot.native, slot.shape = adapter.dtype_of(tensor), shape
        if math.prod(max(extent, 1) for extent in shape) > MAX_ELEMENTS:
            slot.corner = corner_of(shape)
            slot.values = adapter.to_bytes(tensor[tuple(map(slice, slot.corner))])
        else:
            slot.values = adapter.to_bytes(tensor)
            address, strides = adapter.layout_of(tensor)
            slot.given = Layout(address, 0, dtype, shape, strides, **adapter.flags_of(tensor))
        slot.resident = tensor if adapter.is_parameter(tensor) else None
        slot.requires_grad = adapter.requires_grad(tensor)
        return self.slots.setdefault(id(tensor), slot)

    def slots_in(self, value: Any) -> list[Slot]:
        def inside(part: Any) -> list[Any]:
            return [item for _, _, item in self.opened.get(id(part), (part, "", []))[2]]

        keys = [id(part) for part in reachable([value], inside)]
        own = [self.slots[key] for key in keys if key in self.slots]
        return own + [slot for key in keys for slot in self.held[key]]

    def leading_to_operands(self) -> set[int]:
        """The ids of the opened values that hold an operand, at any depth."""
        found = reachable(self.operands, lambda part: self.holders[id(part)])
        return {id(part) for part in found if id(part) in self.opened}


class ObjectSearch(Search):
    """The second pass. Inside an object, only a tensor that is too large gives a warning."""

    def __init__(self, first: Search) -> None:
        super().__init__(first.names, first.on_device)
        self.first, self.slots = first, dict(first.slots)
        self.left_out = dict(first.left_out)

    def add(self, tensor: Any, path: str, adapter: Adapter) -> Slot | None:
        is_full = len(self.slots) >= len(self.first.slots) + MOST_IN_OBJECTS
        if is_full and id(tensor) not in self.slots:
            self.left_out[path] = f"only {MOST_IN_OBJECTS} tensors inside objects are operands"
            return None
        try:
            return self.slot_for(tensor, path, adapter)
        except Unsupported as error:
            if isinstance(error, TooLarge):
                self.left_out[path] = f"it is {error}"
            return None

    def module_tensors(self, value: Any, adapter: Adapter) -> list[tuple[str, Any]]:
        return super().module_tensors(value, adapter) + [
            (name, tensor)
            for name, kind, tensor in adapter.unregistered_tensors(value)
            if is_users(kind) and may_vary(kind, name.rpartition(".")[2])
        ]

    def members(self, value: Any, path: str) -> list[Member] | None:
        kind, known = type(value), self.first.opened.get(id(value))
        if dataclasses.is_dataclass(kind):
            is_container = needs_constructor(value)
        else:
            is_container = bool(known) or kind in STANDARD or has_fields(value)
        if known and is_container:
            return known[2]
        if len(self.ancestors) >= DEEPEST:
            if holds_tensor(value):
                self.left_out[path] = f"it lies over {DEEPEST} levels deep"
            return None
        if is_container:
            return container_members(value)
        if kind is types.MethodType:
            method = getattr(type(value.__self__), getattr(value, "__name__", ""), None)
            is_own = method is value.__func__ and not is_module(value.__self__)
            return [(NO_KEY, "{}.__self__", value.__self__)] if is_own else None
        if (
            is_module(value)
            or isinstance(value, type)
            or path in self.left_out
            or not holds_tensor(value)
        ):
            return None
        if not is_plain(kind):
            if is_users(kind) and not isinstance(value, (Mapping, list, tuple)):
                self.left_out[path] = f"a copy of its {kind.__name__} would not be safe"
            return None
        self.objects.add(id(value))
        return attribute_members({n: v for n, v in attributes(value).items() if may_vary(kind, n)})
