"""Which functions of a module are public, and by what name.

Attributes are read from `__dict__`, since a module or a class may import or warn when it is asked.
"""

from __future__ import annotations

import enum
import functools
import importlib
import inspect
import re
import sys
import types
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

NO_PART_OF_THE_LIBRARY = re.compile(
    r"tests?|test_.*|.*_test|conftest|setup|__main__|externals?|vendor"
)
TYPE_MAKERS = {"typing", "typing_extensions", "unittest"}  # their callable objects compute nothing
NO_FUNCTIONS = (BaseException, enum.Enum)  # classes of these kinds


class Function(NamedTuple):
    name: str
    value: Any  # the object that is called
    owner: type | None = None  # of a method, whose first argument is then an instance or a class
    takes_context: bool = False  # PyTorch may put one before the arguments of the named function


def package_of(name: object) -> str:
    return str(name).partition(".")[0]


def is_library_code(module: object, package: str) -> bool:
    first, *steps = str(module).split(".")
    return first == package and not any(map(NO_PART_OF_THE_LIBRARY.fullmatch, steps))


def preference(name: str) -> tuple[Any, ...]:
    """Sorts the names of one function, the best first."""
    return "._" in name, name.count(".")


def resolve(name: str) -> Any:
    """Imports what it needs. A function may hide the module of its name, and is then preferred."""
    first, *steps = name.split(".")
    found, path = importlib.import_module(first), first
    for count, step in enumerate(steps, 1):
        path += f".{step}"
        is_inner = count < len(steps)
        if is_inner and path in sys.modules:
            found = sys.modules[path]
            continue
        try:
            found = getattr(found, step)
        except AttributeError:
            if not (is_inner and hasattr(found, "__path__")):
                raise
            found = importlib.import_module(path)
    return found


def is_function(value: Any) -> bool:
    """Or a class, or a callable instance such as a partial function."""
    if issubclass(type(value), type):
        return not issubclass(value, NO_FUNCTIONS)
    return callable(value) and not issubclass(type(value), types.GenericAlias)


def belongs_to(package: str, value: Any) -> bool:
    """Compiled functions often name no module, or one beside the package: `_kernels`, `libpkg`."""
    home, maker = package_of(getattr(value, "__module__", None)), package_of(type(value).__module__)
    is_standard = home in getattr(sys, "stdlib_module_names", sys.builtin_module_names)
    if home in sys.modules and (home != maker or issubclass(type(value), type)):
        return home == package or (not is_standard and (home[0] == "_" or package in home))
    # It names only its maker, as NumPy is of a ufunc. It is ours unless the maker has it.
    members = getattr(sys.modules.get(maker), "__dict__", {}).values()
    return maker == package or (maker not in TYPE_MAKERS and all(m is not value for m in members))


@functools.lru_cache(maxsize=1)
def names_used_by(module: Any) -> set[str]:
    """In the code of its own functions and methods. A package's are taken to be for its users."""
    members = [] if "__path__" in vars(module) else list(vars(module).values())
    classes = [kind for kind in members if issubclass(type(kind), type)]
    members += [member for kind in classes for member in vars(kind).values()]
    functions = [inspect.unwrap(m) for m in members if type(m) is types.FunctionType]
    codes = [f.__code__ for f in functions if getattr(f, "__globals__", None) is vars(module)]
    for code in codes:  # which grows
        codes += [inner for inner in code.co_consts if isinstance(inner, types.CodeType)]
    own = [kind for kind in classes if kind.__module__ == module.__name__]
    bases = {base.__name__ for kind in own for base in kind.__bases__}
    return bases | {name for code in codes for name in code.co_names}


class Scope:
    """The modules that were named, with all below them."""

    def __init__(self, modules: Sequence[str], private: bool) -> None:
        self.modules, self.private = modules, private

    def allows(self, name: str) -> bool:
        return not name.startswith("__" if self.private else "_") and name.isidentifier()

    def covers(self, name: str) -> bool:
        """Whether a dotted name is one of the modules, or lies below one."""
        return any(f"{name}.".startswith(f"{root}.") for root in self.modules)

    def has_module(self, name: str) -> bool:
        for root in self.modules:
            if name == root or name.startswith(f"{root}."):
                steps = name[len(root) :].split(".")[1:]
                if all(self.allows(s) and not NO_PART_OF_THE_LIBRARY.fullmatch(s) for s in steps):
                    return True
        return False

    def is_unlisted(self, name: str) -> bool:
        """Whether a function is only in a module that its package's `__all__` leaves out."""
        module = name
        while module and module not in sys.modules:
            module = module.rpartition(".")[0]
        package, _, key = module.rpartition(".")
        listed: Any = getattr(sys.modules.get(package), "__dict__", {}).get("__all__", ())
        if self.private or module in self.modules or "__path__" in vars(sys.modules[module]):
            return False
        return bool(listed) and key not in listed

    def submodules(self, name: str, module: Any) -> Iterator[tuple[str, Any]]:
        """Those that it holds. A compiled module makes its own without any import."""
        for key, value in list(vars(module).items()):
            if type(value) is types.ModuleType and value.__name__ == f"{name}.{key}":
                yield value.__name__, value

    def exported(self, module: Any) -> list[str]:
        held = vars(module)
        listed = [] if self.private else held.get("__all__", [])
        return [key for key in list(listed or held) if isinstance(key, str) and self.allows(key)]

    def offers(self, name: str, module: Any, key: str) -> bool:
        """Whether a module without `__all__` has it for its users, and not just for itself."""
        value = vars(module)[key]
        home = str(getattr(value, "__module__", None))
        has_home = "." in home and home != type(value).__module__
        is_imported = has_home and home != name and name not in self.modules
        return not is_imported or (self.covers(home) and key not in names_used_by(module))

    def functions_in(self, name: str, module: Any) -> Iterator[Function]:
        held = vars(module)
        for key in self.exported(module):
            value = held.get(key)
            is_own = is_function(value) and belongs_to(package_of(name), value)
            if is_own and ("__all__" in held or self.private or self.offers(name, module, key)):
                yield from self.with_methods(f"{name}.{key}", value)

    def lazy_names(self, module: Any) -> list[str]:
        """Those that it exports, but only imports when they are first used."""
        return [key for key in self.exported(module) if key not in vars(module)]

    def with_methods(self, name: str, value: Any) -> Iterator[Function]:
        yield Function(name, value)
        bases = value.__mro__ if isinstance(value, type) else ()
        seen: set[str] = set()
        for base in bases:
            if (base.__module__, base.__name__) == ("torch.autograd.function", "Function"):
                # Only `apply` can call its methods, and that is a new object at each use.
                yield Function(f"{name}.apply", value.forward, takes_context=True)
                return
        for base in bases:
            is_own = base is value or belongs_to(package_of(name), base)
            for key, member in list(vars(base).items()) if is_own else ():
                if key in seen or not (self.allows(key) or key == "__call__"):
                    continue
                seen.add(key)
                is_static = isinstance(member, (staticmethod, types.BuiltinFunctionType))
                if isinstance(member, (staticmethod, classmethod)):
                    member = member.__func__
                is_slot = isinstance(member, (type, types.WrapperDescriptorType))
                if is_function(member) and not is_slot:
                    yield Function(f"{name}.{key}", member, None if is_static else base)
