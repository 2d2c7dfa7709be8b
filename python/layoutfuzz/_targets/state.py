"""Objects that a call changes, such as the owner of a method. Each call gets its own copy of those,
so that every case starts from the state that the example has."""

from __future__ import annotations

import contextlib
import copy
import pickle
from typing import Any

from ..adapters import owner_of
from .call import Constant, Named, Node, Slot, mapped
from .objects import attributes, is_module, is_users
from .results import CONTAINERS, is_described_by_repr
from .walk import reachable

MOST_PARTS = 20_000  # of one object that are looked at
SAME_TENSORS = "(lambda *tensors: {id(tensor): tensor for tensor in tensors})("


def constants_of(node: Node) -> list[Any]:
    """Each value once, in the same order in every process."""
    found: dict[int, Any] = {}
    mapped(
        node,
        lambda part: isinstance(part, Constant) and found.setdefault(id(part.value), part.value),
    )
    return list(found.values())


def holds_state(value: Any) -> bool:
    """A library's function object may cache compiled code or plans, and those are no state."""
    is_routine = callable(value) and not is_module(value) and not is_users(type(value))
    return not (
        is_routine or is_described_by_repr(value) or isinstance(value, (float, complex, bytes))
    )


def parts_of(value: Any) -> list[Any]:
    if not holds_state(value) or owner_of(type(value)):
        return []
    items = dict.values(value) if isinstance(value, dict) else []
    return [*(value if isinstance(value, CONTAINERS) else items), *attributes(value).values()]


def snapshot(value: Any, operands: set[int]) -> list[Any]:
    """Equal for one object at two times, unless something in it has changed."""
    seen: list[Any] = []
    for part, _ in zip(reachable([value], parts_of), range(MOST_PARTS)):
        inside, adapter = parts_of(part), owner_of(type(part))
        # A new number or text that is equal to the old one is no change.
        seen.append(
            [
                item if type(item) in (int, float, str) and item == item else id(item)
                for item in inside
            ]
        )
        if not inside and holds_state(part) and id(part) not in operands:
            with contextlib.suppress(Exception):  # a tensor, a random generator, or the like
                seen.append(adapter.to_bytes(part) if adapter else pickle.dumps(part))
    return seen


def snapshots(node: Node, slots: list[Slot]) -> list[Any]:
    operands = {id(slot.resident) for slot in slots}
    return [snapshot(value, operands) for value in constants_of(node)]


def with_fresh_state(node: Node, slots: list[Slot], changed: list[int]) -> Node:
    """`changed` counts in constants_of(). They are copied together, so that what they share stays
    shared. A module's parameters and buffers are operands, and are not copied."""
    values = [constants_of(node)[k] for k in changed]
    originals = Node("[", [(None, Constant(value)) for value in values], "]")
    residents = [(None, slot) for slot in slots if slot.resident is not None]
    arguments = [originals, *[Node(SAME_TENSORS, residents, ")")] * bool(residents)]
    copies = Named(
        "state", Node(".deepcopy(", [(None, part) for part in arguments], ")", Constant(copy))
    )
    places = {id(value): Node(f"[{k}]", [], "", copies) for k, value in enumerate(values)}
    return mapped(
        node, lambda part: places.get(id(part.value), part) if isinstance(part, Constant) else part
    )
