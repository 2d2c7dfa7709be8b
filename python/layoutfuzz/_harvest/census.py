"""Imports all of the named modules, and notes which of their public functions have no call."""

from __future__ import annotations

import contextlib
import importlib
import pkgutil
import sys
import warnings
from typing import Any

from .orders import given_orders
from .public import Function, Scope, belongs_to, is_function, package_of, preference, resolve
from .store import Store

NEVER_CALLED = "it was never called with a tensor"


class Census:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.modules: dict[str, Any] = {}
        self.failed: dict[str, str] = {}  # the modules that cannot be imported, and why
        self.functions: dict[int, Function] = {}  # by id(), each under its best name
        for name in scope.modules:
            self.visit(name)

    def visit(self, name: str, module: Any = None) -> None:
        if name in self.modules or not self.scope.has_module(name):
            return
        try:
            module = self.modules[name] = module or importlib.import_module(name)
        except BaseException as error:  # pytest's exceptions, and SystemExit, are no Exception
            if "module export function" not in str(error):  # else it is a plain shared library
                self.failed[name] = f"{type(error).__name__}: {error}"[:200]
            return
        for function in [*self.scope.functions_in(name, module), *self.lazy_functions(name)]:
            self.add(function)
        for inner, held in self.scope.submodules(name, module):
            self.visit(inner, held)
        for found in pkgutil.iter_modules(vars(module).get("__path__", [])):
            self.visit(f"{name}.{found.name}")

    def lazy_functions(self, name: str) -> list[Function]:
        """A name that warns is only there for old programs."""
        found: list[Function] = []
        for key in self.scope.lazy_names(self.modules[name]):
            with contextlib.suppress(Exception), warnings.catch_warnings():
                warnings.simplefilter("error")
                value = getattr(self.modules[name], key)
                if is_function(value) and belongs_to(package_of(name), value):
                    found += self.scope.with_methods(f"{name}.{key}", value)
        return found

    def add(self, function: Function) -> None:
        known = self.functions.setdefault(id(function.value), function)
        if preference(function.name) < preference(known.name):
            self.functions[id(function.value)] = function

    def write(self, store: Store) -> None:
        recorded, reached = store.functions(), set()
        for name in recorded:
            with contextlib.suppress(Exception):
                value = resolve(name)
                reached |= {id(value), id(getattr(value, "__func__", value))}
        owners = {name.rpartition(".")[0] for name in recorded}  # which need not take a tensor
        named = owners.union(recorded)
        unreached = {
            function.name: store.why_unfit(function.name) or NEVER_CALLED
            for key, function in self.functions.items()
            if key not in reached and function.name not in named
        }
        unreached |= {name: f"it cannot be imported ({why})" for name, why in self.failed.items()}
        packages = {name: sys.modules.get(name) for name in map(package_of, self.scope.modules)}
        facts = {
            "python": sys.executable,
            "versions": {n: str(getattr(m, "__version__", "")) for n, m in packages.items() if m},
            "public": len(recorded) + len(unreached) - len(self.failed),
            "unreached": dict(sorted(unreached.items())),
        }
        store.write_index(store.index() | facts)


def take_census() -> tuple[Census, Store]:
    orders = given_orders()
    store = Store(orders.folder)
    store.restore_path()
    warnings.simplefilter("ignore")
    return Census(Scope(store.index()["modules"], orders.private)), store


def main() -> None:
    census, store = take_census()
    census.write(store)
