"""Finds the tensors in a call's arguments, and how to build the arguments around other ones."""

from __future__ import annotations

import collections
import dataclasses
import inspect
import math
import types
from collections.abc import Callable, Mapping
from typing import Any

from .. import adapters
from .._core import LIMITS, MAX_ELEMENTS
from ..adapters import Adapter, Unsupported
from .attributes import may_vary
from .call import Constant, Named, Node, Slot, call_node, unique_name
from .objects import allocator, attributes, is_module, is_plain, is_users, slots_of
from .results import holds_tensor

MOST_IN_OBJECTS, DEEPEST = 64, 64
STANDARD = (list, tuple, dict, collections.OrderedDict, collections.defaultdict, collections.deque)

Members = list[tuple[Any, Any]]  # each with its key


class TooLarge(Unsupported):
    pass


class Operands:
    """The slots of one call."""

    def __init__(self, names: set[str], on_device: Callable[[Adapter], Adapter]) -> None:
        self.names, self.on_device = names, on_device
        self.slots: list[Slot] = []
        self.by_identity: dict[int, Slot] = {}
        self.tensors: list[Any] = []  # which keeps their identities taken

    def add(self, tensor: Any, path: str, adapter: Adapter) -> Slot:
        if id(tensor) in self.by_identity:
            return self.by_identity[id(tensor)]
        dtype = adapter.describe(tensor)
        if len(tensor.shape) > LIMITS.MAX_RANK:
            raise TooLarge(f"of rank {len(tensor.shape)}, over the limit of {LIMITS.MAX_RANK}")
        if math.prod(max(extent, 1) for extent in tensor.shape) > MAX_ELEMENTS:
            raise TooLarge(f"of shape {tuple(tensor.shape)}, over 2^24 elements")
        slot = Slot(unique_name(path, self.names), self.on_device(adapter), dtype=dtype)
        slot.native, slot.shape = tensor.dtype, tuple(tensor.shape)
        slot.values = adapter.to_bytes(tensor)
        slot.resident = tensor if adapter.is_parameter(tensor) else None
        slot.requires_grad = adapter.requires_grad(tensor)
        self.slots.append(slot)
        self.by_identity[id(tensor)] = slot
        self.tensors.append(tensor)
        return slot


def is_namedtuple(value: Any) -> bool:
    return isinstance(value, tuple) and hasattr(value, "_fields")


def is_dataclass(value: Any) -> bool:
    return dataclasses.is_dataclass(type(value))


def container_members(value: Any) -> Members | None:
    if is_namedtuple(value):
        return list(zip(value._fields, value))
    if is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value) if field.init]
        return [(name, getattr(value, name)) for name in names if hasattr(value, name)]
    if isinstance(value, (list, tuple)):
        return list(enumerate(value))
    return list(value.items()) if isinstance(value, Mapping) else None


def needs_constructor(value: Any) -> bool:
    """A dataclass goes through its constructor, unless that would fail or lose something."""
    kind = type(value)
    if not is_plain(kind):
        return True
    names = {name for name, _ in container_members(value) or []}
    try:
        inspect.signature(kind).bind(**dict.fromkeys(names))
    except (TypeError, ValueError):
        return False
    return hasattr(kind, "__post_init__") or names == set(attributes(value))


class Search:
    """One pass over the arguments. The first opens containers only. A second, given the first,
    opens objects too; a tensor there that cannot be an operand is passed as it is."""

    def __init__(self, operands: Operands, first: Search | None = None) -> None:
        self.operands, self.first = operands, first
        self.room = len(operands.slots) + MOST_IN_OBJECTS if first else math.inf
        self.opened: dict[int, tuple[Any, str, Members]] = {}  # with its path, and what may vary
        self.objects: set[int] = set()  # those that are built attribute by attribute
        self.parents: dict[int, list[int]] = collections.defaultdict(list)
        self.ancestors: list[int] = []
        self.cyclic: set[int] = set()
        self.held: dict[int, list[Slot]] = {}  # by each module
        self.left_out: dict[str, str] = {}  # a path, and why
        self.rebuilt: set[int] = set()
        self.named: dict[int, Named] = {}

    def visit(self, value: Any, path: str) -> None:
        if value is None or type(value) in (bool, int, float, str):
            return
        self.parents[id(value)].append(self.ancestors[-1] if self.ancestors else 0)
        adapter = adapters.owner_of(type(value))
        if adapter:
            if hasattr(value, "__setitem__") and type(value).__name__ != "void":
                self._add(value, path, adapter)
        elif id(value) not in self.opened:
            self._open(value, path)
        elif isinstance(value, tuple):  # written out at each use, which shares what it holds
            self._descend(value)
        elif id(value) in self.ancestors:
            self.cyclic.add(id(value))

    def _add(self, tensor: Any, path: str, adapter: Adapter) -> Slot | None:
        if len(self.operands.slots) >= self.room and id(tensor) not in self.operands.by_identity:
            self.left_out[path] = f"only {MOST_IN_OBJECTS} tensors inside objects are operands"
            return None
        try:
            return self.operands.add(tensor, path, adapter)
        except Unsupported as error:
            if not self.first:
                raise TypeError(f"layouts cannot be tried on {path}: it is {error}") from None
            if isinstance(error, TooLarge):
                self.left_out[path] = f"it is {error}"
            return None

    def _open(self, value: Any, path: str) -> None:
        for adapter in adapters.loaded():
            held = adapter.held_tensors(value)
            if held is not None and self.first:
                held += [
                    (name, tensor)
                    for name, kind, tensor in adapter.unregistered_tensors(value)
                    if is_users(kind) and may_vary(kind, name.rpartition(".")[2])
                ]
            for name, tensor in held or []:
                slot = self._add(tensor, f"{path}.{name}", adapter)
                if slot:
                    slot.resident, slot.holder, slot.path = tensor, value, name
                    self.held.setdefault(id(value), []).append(slot)
        if not self.first and str(type(value).__module__).startswith("scipy.sparse"):
            raise TypeError(f"{path} is a sparse matrix, which has no strides to vary")
        members = self._members(value, path) if self.first else container_members(value)
        if members is not None:
            self.opened[id(value)] = value, path, members
            self._descend(value)

    def _descend(self, value: Any) -> None:
        _, path, members = self.opened[id(value)]
        self.ancestors.append(id(value))
        for key, item in members:
            self.visit(item, path if key == "__self__" else f"{path}.{key}")
        self.ancestors.pop()

    def _members(self, value: Any, path: str) -> Members | None:
        assert self.first
        kind, known = type(value), self.first.opened.get(id(value))
        is_container = needs_constructor(value) if is_dataclass(value) else bool(known)
        if known and is_container:
            return known[2]
        if len(self.ancestors) >= DEEPEST and holds_tensor(value):
            self.left_out[path] = f"it lies over {DEEPEST} levels deep"
            return None
        if kind is collections.deque:
            return list(enumerate(value))
        if is_container or kind in STANDARD or is_namedtuple(value):
            return container_members(value) if len(self.ancestors) < DEEPEST else None
        if kind is types.MethodType:
            method = getattr(type(value.__self__), getattr(value, "__name__", ""), None)
            is_own = method is value.__func__ and not is_module(value.__self__)
            return [("__self__", value.__self__)] if is_own else None
        if is_module(value) or isinstance(value, type) or not holds_tensor(value):
            return None
        if not is_plain(kind):
            if is_users(kind) and not isinstance(value, (Mapping, list, tuple)):
                self.left_out[path] = f"a copy of its {kind.__name__} would not be safe"
            return None
        self.objects.add(id(value))
        return [(name, item) for name, item in attributes(value).items() if may_vary(kind, name)]

    def slots_in(self, value: Any) -> list[Slot]:
        found, seen, left = [], set(), [value]
        while left:
            key = id(left.pop())
            if key not in seen:
                seen.add(key)
                found += (
                    [self.operands.by_identity[key]] if key in self.operands.by_identity else []
                )
                found += self.held.get(key, [])
                left += [item for _, item in self.opened[key][2]] if key in self.opened else []
        return found

    def finish(self) -> None:
        """After the last visit. Only what leads to an operand is built anew for each call."""
        left = list(self.operands.by_identity)
        while left:
            for parent in self.parents.get(left.pop(), []):
                if parent and parent not in self.rebuilt:
                    self.rebuilt.add(parent)
                    left.append(parent)

    def node(self, value: Any) -> Any:
        key = id(value)
        if key in self.operands.by_identity:
            return self.operands.by_identity[key]
        if key not in self.rebuilt:
            return Constant(value)
        if key in self.named:
            return self.named[key]
        _, path, members = self.opened[key]
        if isinstance(value, types.MethodType):
            return Node(f".{value.__name__}", [], "", self.node(value.__self__))
        if isinstance(value, tuple):
            return self._container(value, members)
        if key in self.objects or (key in self.cyclic and is_dataclass(value)):
            return self._object(value, path, dict(members))
        if key in self.cyclic:
            named = self.named[key] = Named(path, self._container(value, []))
            is_mapping = isinstance(value, Mapping)
            items = self._container({} if is_mapping else [], members)
            named.steps = [
                Node(".update(" if is_mapping else ".extend(", [(None, items)], ")", named)
            ]
            return named
        node = self._container(value, members)
        if len(self.parents[key]) > 1:
            return self.named.setdefault(key, Named(path, node))
        return node

    def _container(self, value: Any, members: Members) -> Node:
        kind: Any = type(value)
        if is_namedtuple(value) or is_dataclass(value):
            return call_node(Constant(kind), [], {key: self.node(item) for key, item in members})
        if isinstance(value, Mapping):
            plain = Node("{", [(Constant(key), self.node(item)) for key, item in members], "}")
            if kind is collections.defaultdict:
                factory = Constant(getattr(value, "default_factory", None))
                return call_node(Constant(kind), [factory, plain], {})
            keeps_kind = kind is not dict and not hasattr(value, "default_factory")
            return call_node(Constant(kind), [plain], {}) if keeps_kind else plain
        parts = [(None, self.node(item)) for _, item in members]
        if kind in (list, tuple):
            return Node("[", parts, "]") if kind is list else Node("(", parts, ",)")
        limit = [Constant(value.maxlen)] if kind is collections.deque else []
        return call_node(Constant(kind), [Node("[", parts, "]"), *limit], {})

    def _object(self, value: Any, path: str, varied: dict[str, Any]) -> Named:
        """Made empty and then filled, so that it can refer to itself."""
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
