"""Keeps a device's driver out of the processes that fork.

A driver does not survive a fork, and even torch.cuda.is_available() starts it. So the worker that
loads the targets never uses the device. Each fork that makes calls starts the driver for itself,
and forks no more.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
import os
import sys
import types
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from ..adapters import Adapter
from .isolated import Died, Isolated

VARIABLE = "LAYOUTFUZZ_DEFER_DRIVER"  # tells a new worker to call defer_driver() first
START_SECONDS = 120
# What modules ask of torch.cuda as they are imported.
QUESTIONS = """
    is_available device_count current_device get_device_properties get_device_capability
    get_device_name is_bf16_supported
""".split()

HAS_DEVICE = False  # some target of this worker runs on one


def driver_has_started() -> bool:
    cuda = getattr(sys.modules.get("torch"), "cuda", None)
    files = map(os.path.realpath, Path("/proc/self/fd").iterdir())
    return bool(cuda and cuda.is_initialized()) or any(f.endswith("/nvidia-uvm") for f in files)


def in_fork(work: Callable[[], Any]) -> Any:
    def answer() -> tuple[Any, str]:
        try:
            return work(), ""
        except Exception as error:
            return None, f"{type(error).__name__}: {error}"

    child = Isolated(answer, START_SECONDS)
    try:
        value, failure = child()
    except Died as how:
        value, failure = None, str(how)
    child.close()
    if failure:
        raise RuntimeError(failure)
    return value


def as_data(answer: Any) -> Any:
    """A device's properties cannot be pickled."""
    if isinstance(answer, (int, str, tuple)):
        return answer
    members = {name: getattr(answer, name) for name in dir(answer) if name[0] != "_"}
    return types.SimpleNamespace(**{k: v for k, v in members.items() if isinstance(v, (int, str))})


def defer_driver() -> None:
    """In this process, a fork answers each question about the device. Other forks ask for real."""
    cuda, own = importlib.import_module("torch").cuda, os.getpid()

    def deferred(ask: Any) -> Any:
        @functools.cache
        def answered(*args: Any, **kwargs: Any) -> Any:
            return in_fork(lambda: as_data(ask(*args, **kwargs)))

        return lambda *args, **kwargs: (answered if os.getpid() == own else ask)(*args, **kwargs)

    for name in QUESTIONS:
        with contextlib.suppress(AttributeError):
            setattr(cuda, name, deferred(getattr(cuda, name)))


class StartedTooEarly(ValueError):
    """Loading the targets has started the driver."""


def prepare_devices(adapters: Iterable[Adapter]) -> None:
    """Before the worker's first fork. Raises ValueError if a device cannot be used."""
    global HAS_DEVICE
    for adapter in {adapter.set_up + adapter.literal: adapter for adapter in adapters}.values():
        if not adapter.has_driver:
            continue
        HAS_DEVICE = True
        if driver_has_started():
            raise StartedTooEarly(
                "the device's driver was started as the function's module was imported, and no "
                "fork could then use it. Put tensors on the device in the function, not on import"
            )
        try:
            in_fork(adapter.check_device)
        except RuntimeError as error:
            raise ValueError(
                f"the device cannot be used: {error}\nWithout a GPU, layoutfuzz.emulate_gpu() runs "
                "Triton kernels on the CPU."
            ) from None
