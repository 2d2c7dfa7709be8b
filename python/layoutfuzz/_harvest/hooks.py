"""Sees the calls of a function without replacing it. python/hooks/call_hooks.c explains how."""

from __future__ import annotations

import atexit
import ctypes
import sys
from collections.abc import Callable
from typing import Any, Optional

# It gets a call's arguments, and may return something to be called once that call has succeeded.
Before = Callable[..., Optional[Callable[[], object]]]


def is_supported() -> bool:
    """The objects of a free-threaded build have a longer header."""
    return sys.implementation.name == "cpython" and object.__basicsize__ == 16


class Hooks:
    def __init__(self, library: str) -> None:
        self.library = ctypes.PyDLL(library)
        self.library.lf_hook.argtypes = [ctypes.py_object, ctypes.py_object, ctypes.c_void_p]
        self.library.lf_hook.restype = ctypes.c_bool
        self.in_use: list[Any] = []
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self))  # the library refers to all of those
        atexit.register(self.stop)

    def watch(self, function: Any, before: Before, unwatched: ctypes.c_int64) -> None:
        """`unwatched` counts down the calls that `before` is spared."""
        self.in_use.append((function, before, unwatched))
        self.library.lf_hook(function, before, ctypes.addressof(unwatched))

    def include_python_callers(self) -> None:
        if sys.version_info[:2] == (3, 11):
            self.library.lf_hook_inlined_calls()

    def stop(self) -> None:
        self.library.lf_stop_hooks()
