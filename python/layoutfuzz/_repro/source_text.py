"""Source text for the function and the other arguments of a reproducer."""

from __future__ import annotations

import ast
import builtins
import contextlib
import copy
import enum
import inspect
import io
import os
import pickle
import re
import sys
import sysconfig
import types
from typing import Any

from .. import adapters
from .._targets.objects import (
    allocator,
    attributes,
    is_library,
    is_module,
    is_plain,
    is_users,
    slots_of,
)
from .._targets.results import holds_tensor
from ..adapters import Adapter, Unsupported, owner_of
from .definitions import Unspeakable, class_definition_of, definition_of, free_names, methods_of
from .literals import (
    MOST_PACKED,
    UNPACKER,
    UNPACKER_IMPORTS,
    base64_text,
    number_text,
    tensor_text,
    values_text,
)

# A file of targets imports this package, which the reproducer must do without.
STAND_IN = (
    'sys.modules["layoutfuzz"] = mock.MagicMock(target=lambda *a, **k: lambda f: f)'
    "  # not needed here"
)


class LibraryPickler(pickle.Pickler):
    """Takes only what a script can load without the user's files."""

    def reducer_override(self, value: Any) -> Any:
        is_named = isinstance(value, type) or inspect.isroutine(value)
        home = str(getattr(value if is_named else type(value), "__module__", None) or "builtins")
        adapter = owner_of(type(value))
        # A parameter now lies over the worker's memory, all of which would be written out.
        is_resident = is_module(value) or (adapter and adapter.is_parameter(value))
        if is_resident or not is_library(home) or home.partition(".")[0] == "layoutfuzz":
            raise Unspeakable
        return NotImplemented


def looks_like(built: Any, value: Any) -> bool:
    def settings(module: Any) -> dict[str, Any]:
        held = getattr(module, "__dict__", {}).items()
        return {k: v for k, v in held if isinstance(v, (int, float, str)) and k != "training"}

    is_own = type(value).__module__.partition(".")[0] not in adapters.NAMES
    alike = type(built) is type(value) and repr(built) == repr(value)
    return alike and (not is_own or settings(built) == settings(value))


def only_calls_another(function: Any) -> bool:
    """Whether it is one call of something imported, in which any bug and its fix must lie."""
    try:
        node = definition_of(function)
    except (Unspeakable, AttributeError):
        return False
    body = node.body[bool(ast.get_docstring(node)) :] if isinstance(node, ast.FunctionDef) else []
    callee = getattr(getattr(body[0], "value", None), "func", None) if len(body) == 1 else None
    while isinstance(callee, ast.Attribute):
        callee = callee.value
    called = function.__globals__.get(callee.id) if isinstance(callee, ast.Name) else None
    return called is not None and getattr(called, "__module__", None) != function.__module__


class Speller:
    """Collects what a script needs before it can name its values."""

    def __init__(self, taken: set[str]) -> None:
        self.imports: list[str] = []
        self.set_up: list[str] = []  # what must come before `late_imports`
        self.late_imports: list[str] = []
        self.definitions: list[str] = []
        self.blanks: dict[str, str] = {}  # a variable to fill in, and what it was
        self.taken = taken
        self.variables: dict[int, str] = {}
        self.bound: dict[str, Any] = {}
        self.unpacks = False

    def variable(self, stem: str) -> str:
        name = re.sub(r"\W", "_", stem)
        while name in self.taken:
            name += "_"
        self.taken.add(name)
        return name

    def __call__(self, value: Any) -> str:
        if id(value) not in self.variables:
            lists = [self.imports, self.set_up, self.late_imports, self.definitions]
            lengths = [len(items) for items in lists]
            before = dict(self.bound), dict(self.variables), set(self.taken)
            try:
                return self.spell(value)
            except (Unspeakable, RecursionError):
                for items, length in zip(lists, lengths):
                    del items[length:]
                self.bound, self.variables, self.taken = before
                name = self.variable("function" if callable(value) else "argument")
                self.blanks[name] = getattr(value, "__qualname__", type(value).__qualname__)
                self.variables[id(value)] = name
        return self.variables[id(value)]

    def spell(self, value: Any) -> str:
        if id(value) in self.variables:
            return self.variables[id(value)]
        ways = [self.as_literal, self.as_framework_value, self.as_import, self.as_definition]
        for way in [*ways, self.as_class, self.as_instance, self.as_pickle]:
            text = way(value)
            if text:
                return text
        raise Unspeakable

    def as_literal(self, value: Any) -> str:
        kind = type(value)
        if value is None or value is ... or kind in (bool, int, float, complex, str, bytes, range):
            return number_text(value)
        if kind is slice:
            return f"slice{self.spell((value.start, value.stop, value.step))}"
        if kind is dict:
            pairs = [f"{self.spell(key)}: {self.spell(item)}" for key, item in value.items()]
            return f"{{{', '.join(pairs)}}}"
        if kind in (list, tuple) or kind.__name__ == "Size":
            items = ", ".join(map(self.spell, value))
            return f"[{items}]" if kind is list else f"({items}{',' * (len(value) == 1)})"
        if isinstance(value, enum.Enum):
            return f"{self.spell(kind)}[{value.name!r}]"
        if kind in (set, frozenset):
            return f"{kind.__name__}([{', '.join(sorted(map(self.spell, value)))}])"
        return ""

    def values(self, adapter: Adapter, tensor: Any) -> str:
        """A tensor's elements as a flat list, or nothing if they are too many."""
        text = values_text(adapter.to_list(tensor), adapter.dtypes[tensor.dtype])
        self.unpacks |= text.startswith("unpacked")
        return text

    def as_framework_value(self, value: Any) -> str:
        """A tensor that is no operand, a dtype, or a module that can be built again."""
        adapter = owner_of(type(value))
        if adapter and value.dtype in adapter.dtypes:
            try:
                adapter.describe(value)
            except Unsupported:
                return ""
            values = self.values(adapter, value)
            if not values:
                raise Unspeakable
            self.imports.append(adapter.import_line)
            return tensor_text(adapter, value, values) + "[()]" * (
                not hasattr(value, "__setitem__")
            )
        if type(value).__module__ == "torch._ops" and callable(value):
            self.imports.append("import torch")
            return f"torch.ops.{value}"
        text = self.constructor(value)
        if not text or not is_module(value):
            return text
        name = self.variables[id(value)] = self.variable("module")
        self.definitions.append(f"{name} = {text}")
        self.definitions += [f"{name}.eval()"] * (not value.training)
        return name

    def constructor(self, value: Any) -> str:
        package = type(value).__module__.partition(".")[0]
        # The repr() of an array rounds its values, and leaves out the middle of many.
        is_exact = is_module(value) or not (owner_of(type(value)) or holds_tensor(value))
        if package in adapters.NAMES and is_exact and not inspect.isroutine(value):
            scope = {package: sys.modules[package], "__builtins__": {}}
            for prefix in ("", f"{package}.", f"{package}.nn."):
                with contextlib.suppress(Exception):
                    if looks_like(eval(prefix + repr(value), scope), value):
                        self.imports.append(f"import {package}")
                        return prefix + repr(value)
        if is_module(value):
            with contextlib.suppress(Exception):
                if looks_like(type(value)(), value):
                    return f"{self.spell(type(value))}()"
        return ""

    def as_import(self, value: Any) -> str:
        if isinstance(value, types.ModuleType):
            return self.import_module(value.__name__)
        if not callable(value) or getattr(value, "__name__", "") == "<lambda>":
            return ""
        home = str(getattr(value, "__module__", None) or type(value).__module__)
        own_name = str(getattr(value, "__name__", ""))
        if home == "builtins" and getattr(sys.modules[home], own_name, None) is value:
            return own_name
        if not isinstance(value, type) and uses_layoutfuzz(home) and only_calls_another(value):
            return ""
        # The shortest public path to it, since a function's own module is often a private one.
        package = home.partition(".")[0]
        names = [n for n in sys.modules if n.partition(".")[0] == package and n != "__main__"]
        for name in sorted(names, key=lambda n: ("._" in n, n.count("."), n)):
            members = getattr(sys.modules[name], "__dict__", {})
            for key in sorted((k for k, v in members.items() if v is value), key=own_name.__ne__):
                if all(part.isidentifier() for part in name.split(".")):
                    return f"{self.import_module(name)}.{key}"
        return ""

    def import_module(self, name: str) -> str:
        if name in ("numpy", "numpy.linalg", "numpy.fft", "numpy.random"):
            self.imports.append("import numpy as np")
            return name.replace("numpy", "np")
        package = name.partition(".")[0]
        if package == "layoutfuzz":
            raise Unspeakable
        self.taken.add(package)
        file = getattr(sys.modules[package], "__file__", None) or ""
        is_package = os.path.basename(file).startswith("__init__.")
        root = os.path.dirname(os.path.dirname(file) if is_package else file)
        if not file or "-packages" in root or root.startswith(sysconfig.get_path("stdlib")):
            self.imports.append(f"import {name}")
            return name
        self.imports.append("import sys")
        self.set_up.append(f"sys.path.append({os.path.abspath(root)!r})")
        if uses_layoutfuzz(name):
            self.imports.append("from unittest import mock")
            self.set_up.append(STAND_IN)
        self.late_imports.append(f"import {name}")
        return name

    def as_definition(self, value: Any) -> str:
        """A lambda or a local function, with all that it refers to."""
        if not isinstance(value, types.FunctionType):
            return ""
        node = copy.deepcopy(definition_of(value))
        for argument in ast.walk(node.args):
            if isinstance(argument, ast.arg):
                argument.annotation = None
        if isinstance(node, ast.FunctionDef):
            node.decorator_list, node.returns = [], None
        node.args.defaults = [ast.Name(self.spell(v)) for v in value.__defaults__ or ()]
        cells = dict(zip(value.__code__.co_freevars, value.__closure__ or ()))
        own = {*value.__code__.co_varnames, *value.__code__.co_cellvars, value.__name__}
        for name in dict.fromkeys(n.id for n in ast.walk(node) if isinstance(n, ast.Name)):
            if name not in own and (name in cells or name in value.__globals__):
                self.bind(
                    name, cells[name].cell_contents if name in cells else value.__globals__[name]
                )
        if any(isinstance(n, ast.Nonlocal) for n in ast.walk(node)):
            raise Unspeakable
        name = self.variable(node.name if isinstance(node, ast.FunctionDef) else "function")
        if isinstance(node, ast.FunctionDef):
            node.name = name
            self.definitions.append(f"\n\n{ast.unparse(node)}\n\n")
        else:
            self.definitions.append(f"{name} = {ast.unparse(node)}")
        self.variables[id(value)] = name
        return name

    def as_class(self, kind: Any) -> str:
        """One that is local or in the main script, with all that it refers to."""
        if not isinstance(kind, type) or not is_users(kind) or kind.__name__ in self.taken:
            return ""
        node = class_definition_of(kind)
        name = self.variables[id(kind)] = self.variable(kind.__name__)
        node.bases = []
        scope = dict(getattr(sys.modules.get(kind.__module__), "__dict__", {}))
        for method in methods_of(kind):
            if method.__module__ == kind.__module__:
                cells = zip(method.__code__.co_freevars, method.__closure__ or ())
                scope = {**method.__globals__, **scope, **{n: c.cell_contents for n, c in cells}}
        for free in free_names(node):
            if free in scope and free != name:
                self.bind(free, scope[free])
            elif free != name and not hasattr(builtins, free):
                raise Unspeakable
        given = vars(kind).get("__orig_bases__", kind.__bases__)
        node.bases = [ast.Name(self.spell(base)) for base in given if base is not object]
        self.definitions.append(f"\n\n{ast.unparse(node)}\n\n")
        return name

    def as_instance(self, value: Any) -> str:
        """Of a class of the user's. It is made empty and then filled, so it can refer to itself."""
        kind = type(value)
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            return f"{self.spell(kind)}({', '.join(map(self.spell, value))})"
        if not (is_users(kind) and is_plain(kind)) or is_module(value):
            return ""
        empty = f"{self.spell(allocator(kind))}.__new__({self.spell(kind)})"
        if id(value) in self.variables:  # its class refers to it
            return self.variables[id(value)]
        name = self.variables[id(value)] = self.variable(kind.__name__.lower())
        self.definitions.append(f"{name} = {empty}")
        for key, item in attributes(value).items():
            text = self.spell(item)
            self.definitions.append(
                f"object.__setattr__({name}, {key!r}, {text})"
                if key in slots_of(kind)
                else f"vars({name})[{key!r}] = {text}"
            )
        return name

    def as_pickle(self, value: Any) -> str:
        """An object of a library. A bare object() has nothing but its identity, which is lost."""
        data = io.BytesIO()
        try:
            LibraryPickler(data, 4).dump(value)
        except Exception:
            return ""
        if type(value) is object or data.tell() > MOST_PACKED:
            return ""
        self.imports.append("import base64\nimport pickle")
        name = self.variables[id(value)] = self.variable(type(value).__name__.lower())
        text = base64_text(data.getvalue())
        self.definitions.append(f"{name} = pickle.loads(base64.b64decode({text}))")
        return name

    def bind(self, name: str, value: Any) -> None:
        if self.bound.get(name, value) is not value or name in (
            "run",
            "storage",
            "strided",
            "unpacked",
        ):
            raise Unspeakable
        if name not in self.bound:
            self.bound[name] = value
            text = self.spell(value)
            self.taken.add(name)
            self.definitions += [f"{name} = {text}"] * (text != name)

    def preamble(self) -> str:
        needed = [*self.imports, *[UNPACKER_IMPORTS] * self.unpacks]
        imports = sorted({line for lines in needed for line in lines.splitlines()})
        blocks = [imports, *(list(dict.fromkeys(b)) for b in (self.set_up, self.late_imports))]
        blocks.append([UNPACKER] * self.unpacks)
        if self.blanks:
            names, blanks = ", ".join(self.blanks), ", ".join("None" for _ in self.blanks)
            what = " ".join(", ".join(self.blanks.values()).split())
            check = " and ".join(f"{name} is not None" for name in self.blanks)
            blocks.append(
                [
                    f"{names} = {blanks}  # FILL IN: {what}",
                    f'assert {check}, "fill in the marked line"',
                ]
            )
        return "\n\n".join("\n".join(block) for block in [*blocks, self.definitions] if block)


def uses_layoutfuzz(module: str) -> bool:
    members = getattr(sys.modules.get(module), "__dict__", {}).values()
    homes = [m.__name__ if inspect.ismodule(m) else getattr(m, "__module__", "") for m in members]
    return any(str(home).partition(".")[0] == "layoutfuzz" for home in homes)
