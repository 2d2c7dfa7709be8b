"""Turns searched arguments into the nodes that build them again around other tensors.

Only a value that holds an operand is built anew for each call. Any other is passed as it is.
"""

import collections
import copy
import dataclasses
import types
from collections.abc import Mapping
from typing import Any

from .arguments import Search
from .call import Constant, Named, Node, call_node
from .objects import allocator, attributes, has_fields, slots_of
from .walk import Member


class Rebuilder:
    def __init__(self, search: Search) -> None:
        self.search, self.rebuilt = search, search.leading_to_operands()
        self.named: dict[int, Named] = {}  # by id()

    def node(self, value: Any) -> Any:
        key, search = id(value), self.search
        if key not in self.rebuilt:
            return search.slots.get(key) or Constant(value)
        if key in self.named:
            return self.named[key]
        _, path, members = search.opened[key]
        if isinstance(value, types.MethodType):
            return Node(f".{value.__name__}", [], "", self.node(value.__self__))
        if isinstance(value, tuple):
            return self._container(value, members)
        if key in search.objects or (key in search.cyclic and dataclasses.is_dataclass(value)):
            return self._object(value, path, {name for name, _, _ in members})
        if isinstance(value, dict) and callable(value):  # an MLX module: no constructor takes items
            shallow = call_node(Constant(copy.copy), [Constant(value)], {})
            named = self.named[key] = Named(path, shallow)
            items = [(None, named), (None, self._container({}, members))]
            named.steps = [Node("dict.update(", items, ")")]
            return named
        if key in search.cyclic:  # it is made empty and then filled, so that it can hold itself
            named = self.named[key] = Named(path, self._container(value, []))
            is_mapping = isinstance(value, Mapping)
            items = [(None, self._container({} if is_mapping else [], members))]
            named.steps = [Node(".update(" if is_mapping else ".extend(", items, ")", named)]
            return named
        node = self._container(value, members)
        is_shared = len(search.holders[key]) > 1
        return self.named.setdefault(key, Named(path, node)) if is_shared else node

    def _container(self, value: Any, members: list[Member]) -> Node:
        kind, nodes = type(value), [(key, self.node(item)) for key, _, item in members]
        if has_fields(value):
            return call_node(Constant(kind), [], dict(nodes))
        if isinstance(value, Mapping):
            plain = Node("{", [(Constant(key), node) for key, node in nodes], "}")
            if kind is collections.defaultdict:
                factory = Constant(getattr(value, "default_factory", None))
                return call_node(Constant(kind), [factory, plain], {})
            keeps_kind = kind is not dict and not hasattr(value, "default_factory")
            return call_node(Constant(kind), [plain], {}) if keeps_kind else plain
        parts = [(None, node) for _, node in nodes]
        if kind in (list, tuple):
            return Node("[", parts, "]") if kind is list else Node("(", parts, ",)")
        limit = [Constant(value.maxlen)] if kind is collections.deque else []
        return call_node(Constant(kind), [Node("[", parts, "]"), *limit], {})

    def _object(self, value: Any, path: str, varied: set[str]) -> Named:
        """It is made empty and then filled, so that it can refer to itself."""
        kind = type(value)
        empty = Node(".__new__(", [(None, Constant(kind))], ")", Constant(allocator(kind)))
        named = self.named[id(value)] = Named(path, empty)
        in_dict = []
        for name, item in attributes(value).items():
            node = self.node(item) if name in varied else Constant(item)
            if name in slots_of(kind):
                parts = [(None, named), (None, Constant(name)), (None, node)]
                named.steps.append(Node("object.__setattr__(", parts, ")"))
            else:
                in_dict.append((Constant(name), node))
        if in_dict:
            named.steps.append(Node(".update(", in_dict, ")", Node("vars(", [(None, named)], ")")))
        return named
