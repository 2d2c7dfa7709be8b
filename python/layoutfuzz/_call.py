"""A call with holes in it, one for each tensor among its arguments."""

from __future__ import annotations

import dataclasses
import functools
import inspect
import keyword
import math
import re
import types
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from . import adapters
from ._core import MAX_ELEMENTS, MAX_NAME, MAX_RANK, ROUNDOFF
from .adapters import Adapter, Unsupported

RESERVED = {"all", "where", "inout", "result"}


@dataclasses.dataclass(eq=False)
class Slot:
    """An operand: a tensor or, if it has no adapter, a scalar of a signature."""

    name: str
    adapter: Adapter | None
    role: str = "input"  # or inout, or output
    tracked: bool = False  # its gradient is wanted
    # Of an example only.
    requires_grad: bool = False  # the function may differentiate by it itself
    is_scratch: bool = False  # the function has leave to destroy it
    dtype: str = ""
    native: Any = None
    shape: tuple[int, ...] = ()
    values: bytes = b""
    resident: Any = None  # a parameter or a buffer, which keeps its identity and gets other data
    holder: Any = None  # the module that has it, and its path there
    path: str = ""

    @property
    def needs_stand_in(self) -> bool:
        """A leaf cannot be written, except as a module writes its parameters: without gradients."""
        return self.role != "input" and self.resident is None


@dataclasses.dataclass
class Node:
    """Arguments that hold slots, as source text around them."""

    opening: str
    parts: list[tuple[Any, Any]]  # a keyword or None, and what follows it
    closing: str
    head: Any = None  # what stands before the opening, if anything


class Constant:
    def __init__(self, value: Any) -> None:
        self.value = value


def source_of(node: Any, spell: Callable[[Any], str], variable: Callable[[Slot], str]) -> str:
    """The same text runs the call and stands in its reproducer, so the two cannot differ."""
    if isinstance(node, Slot):
        return variable(node)
    if isinstance(node, Constant):
        return spell(node.value)
    texts = []
    for key, part in node.parts:
        text = source_of(part, spell, variable)
        if key is None:
            texts.append(text)
        elif node.opening == "{":
            texts.append(f"{spell(key.value)}: {text}")
        elif key.value.isidentifier() and not keyword.iskeyword(key.value):
            texts.append(f"{key.value}={text}")
        else:
            texts.append(f"**{{{spell(key.value)}: {text}}}")
    head = "" if node.head is None else source_of(node.head, spell, variable)
    return f"{head}{node.opening}{', '.join(texts)}{node.closing}"


def compile_call(node: Node, slots: Sequence[Slot]) -> Callable[[list[Any]], Any]:
    constants: dict[str, Any] = {}

    def spell(value: Any) -> str:
        constants[f"c{len(constants)}"] = value
        return f"c{len(constants) - 1}"

    text = source_of(node, spell, lambda slot: f"v[{slots.index(slot)}]")
    call: Callable[[list[Any]], Any] = eval(f"lambda v: {text}", constants)
    return call


def call_node(head: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Node:
    keywords = [(Constant(key), part) for key, part in kwargs.items()]
    return Node("(", [*[(None, part) for part in args], *keywords], ")", head)


def unique_name(path: str, taken: set[str]) -> str:
    """A path as a name that a signature can hold."""
    name = re.sub(r"\.+", ".", re.sub(r"[^A-Za-z0-9_.]", "_", path))[-(MAX_NAME - 10) :].strip(".")
    name = name if re.match("[A-Za-z_]", name) else f"_{name}"
    stem, count = name, 1
    while name in taken:
        count += 1
        name = f"{stem}_{count}"
    taken.add(name)
    return name


def parameter_names(function: Any, count: int) -> list[str]:
    """For so many positional arguments."""
    try:
        signature = inspect.signature(getattr(function, "forward", function))
        given = list(signature.parameters.values())
    except (TypeError, ValueError):  # a built-in function
        given = []
    names = [p.name for p in given if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    return [
        names[i] if i < len(names) and names[i] not in RESERVED else f"args.{i}"
        for i in range(count)
    ]


class Example:
    """Finds the tensors in a call, and keeps their values."""

    def __init__(
        self, function: Any, args: Sequence[Any], kwargs: Mapping[str, Any], device: str | None
    ) -> None:
        self.slots: list[Slot] = []
        self.names = set(RESERVED)
        self._by_identity: dict[int, Slot] = {}
        self._on_device = functools.cache(lambda adapter: adapter.on(device) if device else adapter)
        while isinstance(function, functools.partial):
            args, kwargs = [*function.args, *args], {**function.keywords, **kwargs}
            function = function.func
        head, names = self._head(function), parameter_names(function, len(args))
        positional = [self._walk(value, name) for value, name in zip(args, names)]
        if isinstance(function, types.MethodDescriptorType) and positional:
            head = Node(f".{function.__name__}", [], "", positional.pop(0))
        keywords = {
            key: self._walk(value, f"kwargs.{key}" if key in RESERVED else key)
            for key, value in kwargs.items()
        }
        self.node = call_node(head, positional, keywords)
        del self._by_identity, self._on_device
        self._find_scratch({**dict(zip(names, args)), **kwargs})
        if not self.slots:
            given = ", ".join(type(value).__name__ for value in [*args, *kwargs.values()])
            raise TypeError(
                f"no tensor is among the arguments ({given or 'there are none'}), so there is no "
                f"layout to try; tensors of {', '.join(adapters.NAMES)} are supported"
            )

    def _find_scratch(self, given: Mapping[str, Any]) -> None:
        """NumPy and SciPy give leave to destroy an input by overwrite_NAME=True."""
        for key, value in given.items():
            if key.startswith("overwrite_") and value is True:
                named = [slot for slot in self.slots if key == f"overwrite_{slot.name}"]
                for slot in named or self.slots[:1]:
                    slot.is_scratch = True

    def _head(self, function: Any) -> Any:
        owner = getattr(function, "__self__", None)
        name = getattr(function, "__name__", "")
        is_bound = owner is not None and not isinstance(owner, types.ModuleType)
        if is_bound and name.isidentifier() and getattr(owner, name, None) == function:
            return Node(f".{name}", [], "", self._walk(owner, "self"))
        return self._walk(function, "self")

    def _walk(self, value: Any, path: str) -> Any:
        adapter = adapters.owner_of(type(value))
        if adapter and hasattr(value, "__setitem__") and type(value).__name__ != "void":
            return self._add(value, path, adapter)
        for adapter in adapters.loaded():
            for name, tensor in adapter.held_tensors(value) or []:
                slot = self._add(tensor, f"{path}.{name}", adapter)
                slot.resident, slot.holder, slot.path = tensor, value, name
        if type(value).__module__.startswith("scipy.sparse"):
            raise TypeError(f"{path} is a sparse matrix, which has no strides to vary")
        node = self._container(value, path)
        has_slots = node and any(not isinstance(part, Constant) for _, part in node.parts)
        return node if has_slots else Constant(value)

    def _container(self, value: Any, path: str) -> Node | None:
        kind: Any = type(value)
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            fields = list(value._fields)
        elif dataclasses.is_dataclass(value) and not isinstance(value, type):
            fields = [field.name for field in dataclasses.fields(value) if field.init]
        elif isinstance(value, (list, tuple)):
            parts = [(None, self._walk(item, f"{path}.{i}")) for i, item in enumerate(value)]
            if kind in (list, tuple):
                return Node("[", parts, "]") if kind is list else Node("(", parts, ",)")
            return Node("([", parts, "])", Constant(kind))
        elif isinstance(value, Mapping):
            items = [(Constant(k), self._walk(item, f"{path}.{k}")) for k, item in value.items()]
            plain = Node("{", items, "}")
            keeps_kind = kind is not dict and not hasattr(value, "default_factory")
            has_slots = any(not isinstance(part, Constant) for _, part in items)
            return call_node(Constant(kind), [plain], {}) if keeps_kind and has_slots else plain
        else:
            return None
        members = {key: self._walk(getattr(value, key), f"{path}.{key}") for key in fields}
        return call_node(Constant(kind), [], members)

    def _add(self, tensor: Any, path: str, adapter: Adapter) -> Slot:
        if id(tensor) in self._by_identity:
            return self._by_identity[id(tensor)]
        try:
            dtype = adapter.describe(tensor)
            if len(tensor.shape) > MAX_RANK:
                raise Unsupported(f"of rank {len(tensor.shape)}, over the limit of {MAX_RANK}")
            if math.prod(max(extent, 1) for extent in tensor.shape) > MAX_ELEMENTS:
                raise Unsupported(f"of shape {tuple(tensor.shape)}, over 2^24 elements")
        except Unsupported as error:
            raise TypeError(f"layouts cannot be tried on {path}: it is {error}") from None
        slot = Slot(unique_name(path, self.names), self._on_device(adapter), dtype=dtype)
        slot.native, slot.shape = tensor.dtype, tuple(tensor.shape)
        slot.values = adapter.to_bytes(tensor)
        slot.resident = tensor if adapter.is_parameter(tensor) else None
        slot.requires_grad = adapter.requires_grad(tensor)
        self.slots.append(slot)
        self._by_identity[id(tensor)] = slot
        return slot

    def choose_tracked(self) -> None:
        """Those that require a gradient or, if none does, all real and complex ones."""
        floating = [s for s in self.slots if s.dtype in ROUNDOFF]
        able = [s for s in floating if s.adapter and s.adapter.backward_line]
        if not able:
            raise ValueError("grad=True needs a real or complex PyTorch or Paddle tensor")
        for slot in [slot for slot in able if slot.requires_grad] or able:
            slot.tracked = True
