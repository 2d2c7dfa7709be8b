"""Walks over nested values: the arguments of a call, and what it returns.

The walk goes depth first. It gives each part a dotted path, which names it for people, and the
source text that reaches it. It also notices parts that it meets again, and cycles. A subclass says
what to open and what to do with the rest: see arguments.py and results.py.
"""

from __future__ import annotations

import collections
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

DEEPEST = 64

# A part of a value: its key, the text that reaches it with {} for its holder, and the part itself.
Member = tuple[Any, str, Any]
NO_KEY = object()  # the part has its holder's path


def attribute_members(held: Mapping[str, Any]) -> list[Member]:
    return [
        (name, f"{{}}.{name}" if name.isidentifier() else f"getattr({{}}, {name!r})", item)
        for name, item in held.items()
    ]


def item_members(value: Any) -> list[Member] | None:
    """Of a sequence or a mapping. None for any other value."""
    if isinstance(value, (tuple, list, collections.deque)):
        return [(i, f"{{}}[{i}]", item) for i, item in enumerate(value)]
    if not isinstance(value, Mapping):
        return None
    return [
        (key, f"{{}}[{key!r}]" if type(key) in (str, int) else f"list({{}}.values())[{i}]", item)
        for i, (key, item) in enumerate(value.items())
    ]


class Walk:
    def __init__(self) -> None:
        self.ancestors: list[Any] = []  # the values that hold the current one, outermost first
        # By id(): each opened value, its first path and its members. Holding it keeps the id taken.
        self.opened: dict[int, tuple[Any, str, list[Member]]] = {}
        self.cyclic: set[int] = set()  # the ids of those that were met inside themselves

    def enter(self, value: Any, path: str, access: str) -> list[Member] | None:
        """The members to visit, or None if the value is a leaf."""
        raise NotImplementedError

    def enters_again(self, value: Any) -> bool:
        """Whether to enter a value that has been opened before."""
        raise NotImplementedError

    def visit(self, value: Any, path: str, access: str = "") -> None:
        if id(value) in self.opened:
            if any(value is ancestor for ancestor in self.ancestors):
                self.cyclic.add(id(value))
            if not self.enters_again(value):
                return
        members = self.enter(value, path, access)
        if members is not None:
            self.opened.setdefault(id(value), (value, path, members))
            self.ancestors.append(value)
            for key, step, item in members:
                inner = path if key is NO_KEY else f"{path}.{key}"
                self.visit(item, inner, step.replace("{}", access, 1))
            self.ancestors.pop()


def reachable(start: Iterable[Any], neighbours: Callable[[Any], Iterable[Any]]) -> Iterator[Any]:
    """Each value once, at any depth and in no particular order."""
    left, seen = list(start), set()
    while left:
        value = left.pop()
        if id(value) not in seen:
            seen.add(id(value))
            yield value
            left += neighbours(value)
