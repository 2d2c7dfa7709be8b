"""Watches the public functions of each module as it is imported, and stores their calls."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import sys
from collections.abc import Callable
from time import perf_counter
from types import FrameType
from typing import Any

from . import hooks
from .calls import Outline, Unfit, is_traced, outline_of, pickled
from .orders import Orders, given_orders
from .public import (
    Function,
    Scope,
    belongs_to,
    is_function,
    is_library_code,
    package_of,
    preference,
)
from .store import Store

# Recording may take this part of a process's time, and these seconds. Beyond that, it looks at ever
# fewer of the calls of a function that shows nothing new.
SHARE, FREE_SECONDS = 0.05, 0.1
LONGEST_NAME = 110  # a target's name must also hold the id of a call
INTERNAL = "only the library calls it, and its package does not export it (--private records it)"


class Watcher:
    """Of one function."""

    def __init__(self, recorder: Recorder, function: Function) -> None:
        self.recorder, self.function = recorder, function
        self.seen: set[Any] = set()
        self.internal: set[str] = set()
        self.unwatched, self.calls = ctypes.c_int64(0), 0

    def name_for(self, args: tuple[Any, ...]) -> str | None:
        """An inherited method is named after the instance's class. None for a call by super()."""
        function = self.function
        if not function.owner:
            return function.name
        key = function.name.rpartition(".")[2]
        kind = args[0] if issubclass(type(args[0]), type) else type(args[0])
        member = next((vars(base)[key] for base in kind.__mro__ if key in vars(base)), None)
        if getattr(member, "__func__", member) is not function.value:
            return None
        watchers = self.recorder.watchers
        if key == "__call__" and id(args[0]) in watchers:  # it is recorded under its own name
            return None
        named = next((watchers[id(base)] for base in kind.__mro__ if id(base) in watchers), None)
        return f"{named.function.name}.{key}" if named else None

    def before(self, /, *args: Any, **kwargs: Any) -> Callable[[], None] | None:
        recorder, began = self.recorder, perf_counter()
        try:
            if self.function.takes_context and type(args[0]).__name__.endswith("Backward"):
                args = args[1:]
            outline = outline_of(args, kwargs, bool(self.function.owner))
            name = outline and self.name_for(args)
            if not (outline and name) or (name, outline.features) in self.seen or is_traced():
                return None
            if self.is_internal_call(name, sys._getframe(1)):
                return None
            return self.prepared(name, outline, args, kwargs)
        finally:
            now = perf_counter()
            recorder.spent += now - began
            self.calls += 1
            if recorder.spent > FREE_SECONDS + SHARE * (now - recorder.began):
                self.unwatched.value = 2 * (self.calls - 1)

    def is_internal_call(self, name: str, caller: FrameType) -> bool:
        """Such a function is private in all but its name, unless a user's code calls it too."""
        module = sys.modules.get(caller.f_globals.get("__name__", ""))
        # A doctest runs in a copy of its module's globals.
        if getattr(module, "__dict__", None) is not caller.f_globals:
            return False
        if not is_library_code(caller.f_globals["__name__"], package_of(name)):
            return False
        if name not in self.internal and self.recorder.scope.is_unlisted(name):
            self.internal.add(name)
            self.recorder.store.note_unfit(name, INTERNAL)
        return name in self.internal

    def prepared(
        self, name: str, outline: Outline, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Callable[[], None] | None:
        """The arguments are pickled before the call can change them, and stored if it succeeds."""
        store = self.recorder.store
        try:
            if len(name.encode()) > LONGEST_NAME:
                raise Unfit("its name is too long")
            if outline.names_a_file:
                raise Unfit("it is given a path or a URL, and might write there")
            if store.wants(name, outline):
                return functools.partial(self.keep, name, outline, pickled(args, kwargs))
        except Unfit as why:
            store.note_unfit(name, str(why))
            self.unwatched.value = self.calls // 2  # a smaller call with these features may follow
            return None
        self.seen.add((name, outline.features))
        return None

    def keep(self, name: str, outline: Outline, data: bytes) -> None:
        recorder, began = self.recorder, perf_counter()
        method = name.rpartition(".")[2] if self.function.owner else None
        self.seen.add((name, outline.features))
        try:
            recorder.store.note_python()
            recorder.store.add(name, method, outline, data, recorder.orders.most_bytes)
        except Unfit as why:
            recorder.store.note_unfit(name, str(why))
        recorder.spent += perf_counter() - began


class Recorder:
    def __init__(self, orders: Orders) -> None:
        self.orders, self.store = orders, Store(orders.folder)
        self.scope = Scope(orders.modules, orders.private)
        self.packages = set(map(package_of, orders.modules))
        self.hooks = hooks.Hooks(orders.hooks_library)
        self.watchers: dict[int, Watcher] = {}  # by the id() of the function
        self.scanned: dict[str, Any] = {}
        self.awaited: dict[str, set[str]] = {}  # each module's lazy names that are yet to be seen
        self.began, self.spent = perf_counter(), 0.0

    def watch(self, function: Function) -> None:
        known = self.watchers.get(id(function.value))
        if not known:
            known = self.watchers[id(function.value)] = Watcher(self, function)
            self.hooks.watch(function.value, known.before, known.unwatched)
        elif preference(function.name) < preference(known.function.name):
            known.function = function

    def find_awaited(self, exporter: str, name: str, module: Any) -> None:
        """A lazy name is taken to be the function of that name in a module below its exporter."""
        if not name.startswith(f"{exporter}."):
            return
        for key in self.awaited[exporter].intersection(vars(module)):
            value = vars(module)[key]
            is_package = hasattr(sys.modules.get(f"{exporter}.{key}"), "__path__")  # as numpy.fft
            if is_function(value) and belongs_to(package_of(name), value) and not is_package:
                self.awaited[exporter].remove(key)
                for function in self.scope.with_methods(f"{exporter}.{key}", value):
                    self.watch(function)

    def scan(self, name: str, module: Any) -> None:
        if not self.scanned:
            self.store.note_python()
        self.scanned[name] = module
        if self.scope.has_module(name):
            for function in self.scope.functions_in(name, module):
                self.watch(function)
            if lazy := self.scope.lazy_names(module):
                self.awaited[name] = set(lazy)
                for other in list(self.scanned.items()):
                    self.find_awaited(name, *other)
        for exporter in self.awaited:
            self.find_awaited(exporter, name, module)
        for inner, held in self.scope.submodules(name, module):
            if inner not in self.scanned and not is_being_imported(held):
                self.scan(inner, held)

    def after_import(self, name: str) -> None:
        """Its parents too, in case something other than `import` has loaded them."""
        with contextlib.suppress(Exception):
            self.scan(name, sys.modules[name])
        parent = name.rpartition(".")[0]
        if parent and parent not in self.scanned and not is_being_imported(sys.modules[parent]):
            self.after_import(parent)

    def before_import(self, name: str, *rest: Any) -> Callable[[], None] | None:
        is_new = package_of(name) in self.packages and name not in sys.modules
        return functools.partial(self.after_import, name) if is_new else None


def is_being_imported(module: Any) -> bool:
    return bool(getattr(vars(module).get("__spec__"), "_initializing", False))


def start() -> Recorder | None:
    """By the orders in the environment. None if this Python cannot record."""
    if not hooks.is_supported():
        return None
    recorder = Recorder(given_orders())
    # Every import of a module that is not yet loaded goes through this function.
    importer = sys.modules["_frozen_importlib"]._find_and_load
    recorder.hooks.include_python_callers()
    recorder.hooks.watch(importer, recorder.before_import, ctypes.c_int64(0))
    for name in [name for name in sys.modules if package_of(name) in recorder.packages]:
        recorder.after_import(name)
    return recorder
