"""Instances of classes: whose they are, what they hold, and whether they can be made again."""

import contextlib
import dataclasses
import enum
import functools
import sys
import sysconfig
import types
from collections.abc import Callable
from typing import Any

from .. import adapters

FRAMEWORKS = {*adapters.NAMES, "scipy"}  # which may be installed in editable mode


@functools.cache
def is_library(module: str) -> bool:
    """Whether the module is a part of Python or of an installed package."""
    package = module.partition(".")[0]
    file = getattr(sys.modules.get(package), "__file__", None) or ""
    is_installed = "-packages/" in file or file.startswith(sysconfig.get_path("stdlib") + "/")
    is_built_in = package in sys.builtin_module_names or package in FRAMEWORKS
    return package != "__main__" and (is_installed or is_built_in)


def is_users(kind: type) -> bool:
    """Whether the user, and no library, decides what its instances hold."""
    return kind is types.SimpleNamespace or not is_library(str(kind.__module__))


def is_module(value: Any) -> bool:
    """Whether it is a module of PyTorch's or a layer of Paddle's."""
    return any(adapter.held_tensors(value) is not None for adapter in adapters.loaded())


def has_fields(value: Any) -> bool:
    """Whether it is a named tuple or an instance of a dataclass."""
    is_named_tuple = isinstance(value, tuple) and hasattr(value, "_fields")
    return is_named_tuple or dataclasses.is_dataclass(type(value))


def find_slots(kind: type) -> dict[str, Any]:
    """The descriptor of each name in `__slots__`, those of the bases too."""
    return {
        name: member
        for base in reversed(kind.__mro__)
        if "__slots__" in vars(base)
        for name, member in vars(base).items()
        if isinstance(member, types.MemberDescriptorType)
    }


slots_of: Callable[[type], dict[str, Any]] = functools.cache(find_slots)


def attributes(value: Any) -> dict[str, Any]:
    """What the instance stores. No property or `__getattr__` is run."""
    found: dict[str, Any] = {}
    with contextlib.suppress(AttributeError, TypeError):
        held = object.__getattribute__(value, "__dict__")
        found.update((name, item) for name, item in held.items() if isinstance(name, str))
    for name, member in slots_of(type(value)).items():
        with contextlib.suppress(AttributeError):  # it was never set
            found[name] = member.__get__(value)
    return found


def allocator(kind: type) -> Any:
    """The class whose `__new__` makes an empty instance without running any of the user's code."""
    return types.SimpleNamespace if issubclass(kind, types.SimpleNamespace) else object


def is_plain(kind: type) -> bool:
    """Whether an instance's attributes are all of its state, so that copying them copies it."""
    # A copy's finaliser would release what the original still owns.
    if kind is object or issubclass(kind, enum.Enum) or hasattr(kind, "__del__"):
        return False
    try:
        allocator(kind).__new__(kind)
    except TypeError:  # a base class is written in C
        return False
    return bool(kind.__dictoffset__ or "__slots__" in vars(kind))
