"""Source text for the function and the other arguments of a reproducer."""

from __future__ import annotations

import ast
import base64
import builtins
import contextlib
import copy
import enum
import inspect
import io
import math
import os
import pickle
import re
import sys
import sysconfig
import types
import zlib
from typing import Any

from .. import adapters
from .._targets.inner_calls import home_of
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
from .definitions import NoSource, class_definition_of, definition_of, free_names, methods_of

MOST_LISTED = 4096  # elements of a tensor; more are pickled
MOST_PICKLED = 1 << 24  # bytes, after compression

# The functions that a script may define, whose names nothing of the user's can have.
HELPERS = {"run", "assert_agrees", "numpy_bytes", "torch_bytes", "storage", "strided"}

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
        # A parameter's data is now a view of the worker's memory, all of which pickle would write.
        has_parameters = is_module(value) or (adapter and adapter.is_parameter(value))
        if has_parameters or not is_library(home) or home.partition(".")[0] == "layoutfuzz":
            raise NoSource
        return NotImplemented


def number_text(value: Any) -> str:
    if isinstance(value, complex):
        return f"complex({number_text(value.real)}, {number_text(value.imag)})"
    if isinstance(value, float) and not math.isfinite(value):
        sign = "-" * (math.copysign(1, value) < 0)  # which str() drops from a NaN
        return f'float("{sign}{abs(value)}")'
    return repr(value)


def looks_like(built: Any, value: Any) -> bool:
    def settings(module: Any) -> dict[str, Any]:
        held = getattr(module, "__dict__", {}).items()
        return {k: v for k, v in held if isinstance(v, (int, float, str)) and k != "training"}

    is_own = type(value).__module__.partition(".")[0] not in adapters.NAMES
    alike = type(built) is type(value) and repr(built) == repr(value)
    return alike and (not is_own or settings(built) == settings(value))


def only_calls_another(function: Any) -> bool:
    """Whether its body is one call of something imported. The script can then hold a copy of it, as
    the bug and its fix are in what it calls."""
    try:
        node = definition_of(function)
    except (NoSource, AttributeError):
        return False
    body = node.body[bool(ast.get_docstring(node)) :] if isinstance(node, ast.FunctionDef) else []
    callee = getattr(getattr(body[0], "value", None), "func", None) if len(body) == 1 else None
    while isinstance(callee, ast.Attribute):
        callee = callee.value
    called = function.__globals__.get(callee.id) if isinstance(callee, ast.Name) else None
    return called is not None and getattr(called, "__module__", None) != function.__module__


class SourceWriter:
    """Gives source text for Python values, and collects the imports and definitions for it."""

    def __init__(self, taken: set[str]) -> None:
        self.imports: list[str] = []
        self.set_up: list[str] = []  # what must come before `late_imports`
        self.late_imports: list[str] = []
        self.definitions: list[str] = []
        self.blanks: dict[str, str] = {}  # a variable to fill in, and what it was
        self.versions: dict[str, str] = {}  # of the installed packages that it imports
        self.taken = taken
        self.variables: dict[int, str] = {}
        self.bound: dict[str, Any] = {}

    def variable(self, stem: str) -> str:
        name = re.sub(r"\W", "_", stem)
        while name in self.taken:
            name += "_"
        self.taken.add(name)
        return name

    def __call__(self, value: Any) -> str:
        """A value that has no source becomes a variable for the reader to fill in."""
        if id(value) not in self.variables:
            lists = [self.imports, self.set_up, self.late_imports, self.definitions]
            lengths = [len(items) for items in lists]
            before = dict(self.bound), dict(self.variables), set(self.taken)
            try:
                return self.text_of(value)
            except (NoSource, RecursionError):
                for items, length in zip(lists, lengths):
                    del items[length:]
                self.bound, self.variables, self.taken = before
                name = self.variable("function" if callable(value) else "argument")
                self.blanks[name] = getattr(value, "__qualname__", type(value).__qualname__)
                self.variables[id(value)] = name
        return self.variables[id(value)]

    def text_of(self, value: Any) -> str:
        """Tries each way in turn. A way gives "" if it does not apply."""
        if id(value) in self.variables:
            return self.variables[id(value)]
        ways = [self.as_literal, self.as_framework_value, self.as_import, self.as_definition]
        for way in [self.as_kernel, *ways, self.as_class, self.as_instance, self.as_pickle]:
            text = way(value)
            if text:
                return text
        raise NoSource

    def as_literal(self, value: Any) -> str:
        kind = type(value)
        if value is None or value is ... or kind in (bool, int, float, complex, str, bytes, range):
            return number_text(value)
        if kind is slice:
            return f"slice{self.text_of((value.start, value.stop, value.step))}"
        if kind is dict:
            pairs = [f"{self.text_of(key)}: {self.text_of(item)}" for key, item in value.items()]
            return f"{{{', '.join(pairs)}}}"
        if kind in (list, tuple) or kind.__name__ == "Size":
            items = ", ".join(map(self.text_of, value))
            return f"[{items}]" if kind is list else f"({items}{',' * (len(value) == 1)})"
        if isinstance(value, enum.Enum):
            return f"{self.text_of(kind)}[{value.name!r}]"
        if kind in (set, frozenset):
            return f"{kind.__name__}([{', '.join(sorted(map(self.text_of, value)))}])"
        return ""

    def tensor(self, adapter: Adapter, tensor: Any) -> str:
        """An expression that makes it anew. The generator writes the operands, but no others."""
        values = adapter.to_list(tensor)
        text = self.as_literal(values) if len(values) <= MOST_LISTED else self.pickled(values)
        self.imports.append(adapter.import_line)
        dtype = adapter.spell_dtype(tensor.dtype)
        return adapter.literal.format(values=text, dtype=dtype, shape=list(tensor.shape))

    def as_framework_value(self, value: Any) -> str:
        """A tensor that is no operand, a dtype, or a module that can be built again."""
        adapter = owner_of(type(value))
        if adapter and value.dtype in adapter.dtypes:
            try:
                adapter.describe(value)
            except Unsupported:
                return ""
            is_scalar = not hasattr(value, "__setitem__")
            return self.tensor(adapter, value) + "[()]" * is_scalar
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
                    return f"{self.text_of(type(value))}()"
        return ""

    def as_import(self, value: Any) -> str:
        if isinstance(value, types.ModuleType):
            return self.import_module(value.__name__)
        if not callable(value) or getattr(value, "__name__", "") == "<lambda>":
            return ""
        # A torch.library operator stands in the module of the function that it was made of.
        home = home_of(getattr(value, "_init_fn", value)) or str(type(value).__module__)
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
            raise NoSource
        self.taken.add(package)
        file = getattr(sys.modules[package], "__file__", None) or ""
        is_package = os.path.basename(file).startswith("__init__.")
        root = os.path.dirname(os.path.dirname(file) if is_package else file)
        if not file or "-packages" in root or root.startswith(sysconfig.get_path("stdlib")):
            self.imports.append(f"import {name}")
            version = str(vars(sys.modules[package]).get("__version__", ""))
            self.versions |= {package: version} if re.fullmatch(r"[\w.+-]+", version) else {}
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
        node.args.defaults = [ast.Name(self.text_of(v)) for v in value.__defaults__ or ()]
        cells = dict(zip(value.__code__.co_freevars, value.__closure__ or ()))
        own = {*value.__code__.co_varnames, *value.__code__.co_cellvars, value.__name__}
        for name in dict.fromkeys(n.id for n in ast.walk(node) if isinstance(n, ast.Name)):
            if name not in own and (name in cells or name in value.__globals__):
                held = cells[name].cell_contents if name in cells else value.__globals__[name]
                self.bind(name, held)
        if any(isinstance(n, ast.Nonlocal) for n in ast.walk(node)):
            raise NoSource
        name = self.variable(node.name if isinstance(node, ast.FunctionDef) else "function")
        if isinstance(node, ast.FunctionDef):
            node.name = name
            self.definitions.append(f"{ast.unparse(node)}\n")
        else:
            self.definitions.append(f"{name} = {ast.unparse(node)}")
        self.variables[id(value)] = name
        return name

    def as_kernel(self, value: Any) -> str:
        """One of Triton's. Unlike a function, it needs its decorators and annotations."""
        if not isinstance(value, getattr(sys.modules.get("triton"), "KernelInterface", ())):
            return ""
        function: Any = value
        while not isinstance(function, types.FunctionType):
            function = function.fn
        home, name = function.__module__, function.__name__
        if home != "__main__" and getattr(sys.modules.get(home), name, None) is value:
            return f"{self.import_module(home)}.{name}"
        node = definition_of(function)
        scope = function.__globals__ | dict(inspect.getclosurevars(function).nonlocals)
        self.variables[id(value)] = name
        self.taken.add(name)
        for free in dict.fromkeys(n.id for n in ast.walk(node) if isinstance(n, ast.Name)):
            if free in scope and free not in (*function.__code__.co_varnames, name):
                self.bind(free, scope[free])
        self.definitions.append(f"{ast.unparse(node)}\n")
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
                raise NoSource
        given = vars(kind).get("__orig_bases__", kind.__bases__)
        node.bases = [ast.Name(self.text_of(base)) for base in given if base is not object]
        self.definitions.append(f"{ast.unparse(node)}\n")
        return name

    def as_instance(self, value: Any) -> str:
        """Of a class of the user's. It is made empty and then filled, so it can refer to itself."""
        kind = type(value)
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            return f"{self.text_of(kind)}({', '.join(map(self.text_of, value))})"
        if not (is_users(kind) and is_plain(kind)) or is_module(value):
            return ""
        empty = f"{self.text_of(allocator(kind))}.__new__({self.text_of(kind)})"
        if id(value) in self.variables:  # its class refers to it
            return self.variables[id(value)]
        name = self.variables[id(value)] = self.variable(kind.__name__.lower())
        self.definitions.append(f"{name} = {empty}")
        for key, item in attributes(value).items():
            text = self.text_of(item)
            self.definitions.append(
                f"object.__setattr__({name}, {key!r}, {text})"
                if key in slots_of(kind)
                else f"vars({name})[{key!r}] = {text}"
            )
        return name

    def pickled(self, value: Any) -> str:
        data = io.BytesIO()
        LibraryPickler(data, 4).dump(value)
        packed = zlib.compress(data.getvalue(), 1)
        if len(packed) > MOST_PICKLED:
            raise NoSource("a value takes more than 16 MiB")
        self.imports.append("import base64\nimport pickle\nimport zlib")
        text = base64.encodebytes(packed).decode()
        return f'pickle.loads(zlib.decompress(base64.b64decode("""\n{text}""")))'

    def as_pickle(self, value: Any) -> str:
        """An object of a library. A bare object() has nothing but its identity, which is lost."""
        if type(value) is object:
            return ""
        try:
            text = self.pickled(value)
        except Exception:
            return ""
        name = self.variables[id(value)] = self.variable(type(value).__name__.lower())
        self.definitions.append(f"{name} = {text}")
        return name

    def bind(self, name: str, value: Any) -> None:
        """Defines a global that some copied source refers to."""
        if self.bound.get(name, value) is not value or name in HELPERS:
            raise NoSource
        if name not in self.bound:
            self.bound[name] = value
            text = self.text_of(value)
            self.taken.add(name)
            self.definitions += [f"{name} = {text}"] * (text != name)

    def preamble(self) -> str:
        imports = sorted({line for lines in self.imports for line in lines.splitlines()})
        blocks = [imports, *(list(dict.fromkeys(b)) for b in (self.set_up, self.late_imports))]
        if self.blanks:
            names, blanks = ", ".join(self.blanks), ", ".join("None" for _ in self.blanks)
            what = " ".join(", ".join(self.blanks.values()).split())
            check = " and ".join(f"{name} is not None" for name in self.blanks)
            assignment = f"{names} = {blanks}  # FILL IN: {what}"
            blocks.append([assignment, f'assert {check}, "fill in the marked line"'])
        texts = ["\n".join(block) for block in blocks if block]
        # A function or a class ends in a newline, and has blank lines around it.
        for definition in self.definitions:
            stands_apart = definition.endswith("\n") or texts[-1].endswith("\n")
            texts[-1] += "\n" * (1 + stands_apart) + definition
        return "\n\n".join(texts).rstrip()


def uses_layoutfuzz(module: str) -> bool:
    members = getattr(sys.modules.get(module), "__dict__", {}).values()
    homes = [m.__name__ if inspect.ismodule(m) else getattr(m, "__module__", "") for m in members]
    return any(str(home).partition(".")[0] == "layoutfuzz" for home in homes)
