"""Lets an experiment take over the calls that a function makes. It is for a fork only.

When some code first runs, the functions that it names are replaced by stand-ins: its globals, the
members of modules among those, and the methods of its first argument.
"""

from __future__ import annotations

import contextlib
import functools
import inspect
import re
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any

from .._harvest.public import package_of
from .by_definition import follows_layout

Handler = Callable[[Any, tuple[Any, ...], dict[str, Any]], Any]
NOT_UNDER_TEST = {"layoutfuzz", "builtins", *getattr(sys, "stdlib_module_names", ())}
WRAPPERS = (functools.partial, types.MethodType)
HOMES: dict[int, str] = {}  # by id(), for the compiled functions that name no module


def exporter_of(function: Any) -> str:
    name = getattr(function, "__name__", "")
    modules = list(sys.modules.items())
    exporters = [key for key, m in modules if getattr(m, "__dict__", {}).get(name) is function]
    return HOMES.setdefault(id(function), min(exporters, key=len, default=""))


def home_of(function: Any) -> str:
    owner = getattr(function, "__self__", None)
    home = owner.__name__ if inspect.ismodule(owner) else getattr(function, "__module__", None)
    return str(home or HOMES.get(id(function)) or exporter_of(function))


def name_of(function: Any) -> str:
    """The same in every process."""
    function = inspect.unwrap(function.function if isinstance(function, StandIn) else function)
    name = getattr(function, "__qualname__" if is_python(function) else "__name__", None)
    name = str(name or re.sub(r"0x\w+", "", repr(function))[:100])
    name = re.sub(r"^__pyx_fuse_\d+", "", name)  # Cython has one of these for each dtype
    line = f":{function.__code__.co_firstlineno}" if "<" in name and is_python(function) else ""
    return f"{home_of(function)}.{name}{line}".lstrip(".")


def is_python(function: Any) -> bool:
    return isinstance(inspect.unwrap(function), types.FunctionType)


def is_function_object(value: Any) -> bool:
    """Whether it is a function of any language, and no class or instance of a Python class."""
    call = inspect.getattr_static(type(value), "__call__", None) if callable(value) else None
    return isinstance(call, types.WrapperDescriptorType) and not isinstance(value, type)


def is_compiled(value: Any) -> bool:
    return is_function_object(value) and not is_python(value) and not isinstance(value, WRAPPERS)


def is_under_test(frame: types.FrameType) -> bool:
    return package_of(frame.f_globals.get("__name__", "layoutfuzz")) not in NOT_UNDER_TEST


class StandIn:
    def __init__(self, function: Any, handler: Handler) -> None:
        self.function, self.handler = function, handler

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if not is_under_test(sys._getframe(1)):  # as when it is the function under test itself
            return self.function(*args, **kwargs)
        return self.handler(self.function, args, kwargs)

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.function, name)

    def __getitem__(self, key: Any) -> Any:  # as of a Cython function with fused types
        return StandIn(self.function[key], self.handler)

    def __eq__(self, other: object) -> bool:
        return bool(self.function == getattr(other, "function", other))

    def __hash__(self) -> int:
        return hash(self.function)


def can_be_at_fault(value: Any) -> bool:
    """If an operation is meant to follow the layout, the fault is its caller's."""
    if not is_function_object(value) or isinstance(value, WRAPPERS):
        return False
    home = package_of(getattr(value, "__module__", None))
    return home not in NOT_UNDER_TEST and not follows_layout(value)


def namespaces_of(frame: types.FrameType) -> Iterator[Any]:
    """The modules and classes in which its code may look a function up."""
    code = frame.f_code
    modules = [sys.modules.get(frame.f_globals["__name__"])]
    for module in modules:  # which grows
        held = getattr(module, "__dict__", {})
        inner = (held.get(name) for name in code.co_names)
        modules += [m for m in inner if inspect.ismodule(m) and m not in modules]
    yield from filter(None, modules)
    if code.co_varnames[:1] == ("self",) and code.co_argcount:
        yield from type(frame.f_locals["self"]).__mro__[:-1]


@contextlib.contextmanager
def handled_by(handler: Handler) -> Iterator[None]:
    """`handler` gets the function and the arguments of each inner call, and must make it."""
    seen = set()

    def on_event(frame: types.FrameType, event: str, arg: Any) -> None:
        if event != "call" or frame.f_code in seen:
            return
        seen.add(frame.f_code)
        for namespace in namespaces_of(frame) if is_under_test(frame) else ():
            for name in frame.f_code.co_names:
                value = vars(namespace).get(name)
                is_bound = isinstance(namespace, type) and type(value) is not types.FunctionType
                if not is_bound and can_be_at_fault(value):
                    home_of(value)  # while its module still holds it
                    with contextlib.suppress(AttributeError, TypeError):
                        setattr(namespace, name, StandIn(value, handler))

    sys.setprofile(on_event)
    try:
        yield
    finally:
        sys.setprofile(None)
