"""A call as a tree of source text, with a slot in place of each operand.

The same tree is compiled to make the call and written out in its reproducer, so the two cannot
differ.
"""

from __future__ import annotations

import dataclasses
import functools
import inspect
import itertools
import keyword
import re
import types
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .._core import LIMITS, Layout
from ..adapters import Adapter


@dataclasses.dataclass(eq=False)
class Slot:
    """An operand: a tensor or, if it has no adapter, a scalar of a signature."""

    name: str
    adapter: Adapter | None
    role: str = "input"  # or inout, or output
    tracked: bool = False  # its gradient is wanted
    is_optional: bool = False
    # Of an example only.
    requires_grad: bool = False  # the function may differentiate by it itself
    is_scratch: bool = False  # the function is allowed to destroy it
    dtype: str = ""
    native: Any = None  # the framework's dtype
    shape: tuple[int, ...] = ()
    values: bytes = b""
    corner: tuple[int, ...] | None = None  # if it is too large to copy, the shape of `values`
    given: Layout | None = None  # as the example has it; `storage` is its first element's address
    is_reused: bool = False  # a backward pass writes over it
    may_overlap: bool = False  # with the inputs, if it is written
    plainest: Layout | None = None  # at address 0; None if no clause bears on it
    resident: Any = None  # a parameter or a buffer: this tensor is passed, with its data replaced
    holder: Any = None  # the module that has it, and its path there
    path: str = ""

    @property
    def needs_stand_in(self) -> bool:
        """Whether another tensor must collect its gradient, as autograd forbids writing to one that
        does. A module writes its own tensors with autograd off, so those need none."""
        return self.role != "input" and self.resident is None


@dataclasses.dataclass
class Node:
    """An expression: head, opening, the parts with commas between them, and closing."""

    opening: str
    parts: list[tuple[Any, Any]]  # a keyword or None, and what follows it
    closing: str
    head: Any = None  # what stands before the opening, if anything


@dataclasses.dataclass(eq=False)
class Named:
    """An argument that needs a variable: it is used twice, or filled in after it is made."""

    name: str
    value: Node
    steps: list[Node] = dataclasses.field(default_factory=list)  # which may refer to it


@dataclasses.dataclass(eq=False)
class Constant:
    value: Any


def mapped(call: Node, change: Callable[[Slot | Constant], Any]) -> Node:
    """A copy of the tree, with each slot and each constant replaced by what `change` gives."""
    copies: dict[Named, Named] = {}

    def copy_of(node: Any) -> Any:
        if isinstance(node, Node):
            parts = [(key, copy_of(part)) for key, part in node.parts]
            return Node(node.opening, parts, node.closing, node.head and copy_of(node.head))
        if not isinstance(node, Named):
            return change(node)
        if node not in copies:
            copies[node] = Named(node.name, copy_of(node.value))
            copies[node].steps = [copy_of(step) for step in node.steps]
        return copies[node]

    copy: Node = copy_of(call)
    return copy


def source_of(
    call: Node, spell: Callable[[Any], str], variable: Callable[[Slot | Named], str]
) -> tuple[list[str], str]:
    """The statements that build the arguments, and the call. `spell` gives a constant's text."""
    lines: list[str] = []
    names: dict[Named, str] = {}

    def text_of(node: Any) -> str:
        if isinstance(node, Slot):
            return variable(node)
        if isinstance(node, Constant):
            return spell(node.value)
        if isinstance(node, Named):
            if node not in names:
                made = text_of(node.value)
                names[node] = variable(node)
                lines.append(f"{names[node]} = {made}")
                for step in node.steps:
                    lines.append(text_of(step))
            return names[node]
        head = "" if node.head is None else text_of(node.head)
        texts = []
        for key, part in node.parts:
            text = text_of(part)
            if key is None:
                texts.append(text)
            elif node.opening == "{":
                texts.append(f"{spell(key.value)}: {text}")
            elif key.value.isidentifier() and not keyword.iskeyword(key.value):
                texts.append(f"{key.value}={text}")
            else:
                texts.append(f"**{{{spell(key.value)}: {text}}}")
        return f"{head}{node.opening}{', '.join(texts)}{node.closing}"

    return lines, text_of(call)


@functools.lru_cache(maxsize=256)
def compiled(source: str) -> types.CodeType:
    """Cached, as an example's runs and variations mostly have the same text."""
    return compile(source, "<string>", "exec")


def compile_call(node: Node, slots: Sequence[Slot]) -> Callable[[list[Any]], Any]:
    scope: dict[str, Any] = {}
    numbers = itertools.count()

    def spell(value: Any) -> str:
        scope[f"c{len(scope)}"] = value
        return f"c{len(scope) - 1}"

    def variable(part: Slot | Named) -> str:
        return f"v[{slots.index(part)}]" if isinstance(part, Slot) else f"n{next(numbers)}"

    lines, text = source_of(node, spell, variable)
    exec(compiled("\n    ".join(["def call(v):", *lines, f"return {text}"])), scope)
    call: Callable[[list[Any]], Any] = scope["call"]
    return call


def call_node(head: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Node:
    keywords = [(Constant(key), part) for key, part in kwargs.items()]
    return Node("(", [*[(None, part) for part in args], *keywords], ")", head)


def parameters_of(function: Any) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(function).parameters
    except (TypeError, ValueError):  # a built-in function
        return {}


def names_and_defaults(function: Any) -> tuple[list[str], dict[str, Any]]:
    """The names of the positional parameters, and all defaults. A module's are its forward()'s."""
    given = parameters_of(getattr(function, "forward", function)).values()
    names = [p.name for p in given if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    return names, {p.name: p.default for p in given if p.default is not p.empty}


def unique_name(path: str, taken: set[str]) -> str:
    """A path as a name that a signature can hold."""
    name = re.sub(r"\.+", ".", re.sub(r"[^A-Za-z0-9_.]", "_", path))
    name = name[10 - LIMITS.MAX_NAME :].strip(".")  # leaves room for a suffix
    name = name if re.match("[A-Za-z_]", name) else f"_{name}"
    stem, count = name, 1
    while name in taken:
        count += 1
        name = f"{stem}_{count}"
    taken.add(name)
    return name
