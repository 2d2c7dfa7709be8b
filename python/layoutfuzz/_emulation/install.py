"""Puts the emulator in the place of Triton's compiler and driver, once for the whole process."""

from __future__ import annotations

import dataclasses
import functools
import hashlib
import inspect
import multiprocessing.synchronize
import threading
import types
from typing import Any

import torch
import triton
import triton.language as tl
import triton.language.extra.cuda.libdevice
import triton.language.extra.libdevice
from triton.backends.compiler import GPUTarget
from triton.runtime import interpreter
from triton.runtime.jit import JITCallable, JITFunction, KernelInterface

from . import block_pointers, launch, reductions, regions, shortcuts, syntax
from .builder import Builder
from .torch_cuda import PROPERTIES, always

DRIVER_PROPERTIES = {
    "max_shared_mem": PROPERTIES.shared_memory_per_block_optin,
    "max_num_regs": PROPERTIES.regs_per_multiprocessor,
    "multiprocessor_count": PROPERTIES.multi_processor_count,
    "warpSize": PROPERTIES.warp_size,
    "sm_clock_rate": 1_410_000,
    "mem_clock_rate": 1_215_000,
    "mem_bus_width": 5120,
}


class Driver:
    utils = types.SimpleNamespace(get_device_properties=always(DRIVER_PROPERTIES))
    get_current_target = always(GPUTarget("cuda", 10 * PROPERTIES.major, PROPERTIES.warp_size))
    get_device_capability = always((PROPERTIES.major, PROPERTIES.minor))
    get_active_torch_device = always(torch.device("cpu"))
    get_device_interface = always(torch.cuda)
    get_current_device = get_current_stream = always(0)
    set_current_device = get_empty_cache_for_benchmark = clear_cache = always(None)


def interpreted(builtin: Any) -> Any:
    """A function of the language, for which the compiler would supply `_semantic`."""

    @functools.wraps(builtin)
    def call(*args: Any, _semantic: Any = None, **kwargs: Any) -> Any:
        return builtin(*args, _semantic=interpreter.interpreter_semantic, **kwargs)

    return call


def patch_language() -> None:
    """The interpreter would do this for each launch and each inner call, and undo it afterwards."""
    interpreter._patch_lang(types.SimpleNamespace(__globals__={"tl": tl, "core": tl.core}))
    libdevice = tl.extra.cuda.libdevice
    for module in (libdevice, tl.extra.cuda):
        for name, builtin in inspect.getmembers(module, tl.core.is_builtin):
            setattr(module, name, interpreted(builtin))
            if module is libdevice:  # the compiler takes these for the stubs of the same names
                setattr(tl.extra.libdevice, name, getattr(module, name))
    mark = tl.core.builtin
    tl.core.builtin = lambda function: interpreted(mark(function))
    for module in (tl, tl.core):
        module.range = syntax.loop
        module.reduce, module.associative_scan = reductions.reduce, reductions.scan
    tl.tensor.reduce, tl.tensor.associative_scan = reductions.reduce, reductions.scan
    tl.tensor.__bool__ = reductions.truth_of
    tl.tensor.__index__ = lambda tensor: int(tensor.handle.data.item())
    builder = interpreter.interpreter_builder
    builder.__class__ = Builder
    builder.options = dataclasses.replace(builder.options, sanitize_overflow=False)


def as_method(kernel: Any, owner: Any, kind: Any = None) -> Any:
    """As in `x.sum()`. A kernel in any other class stays what it is."""
    return functools.partial(kernel, owner) if isinstance(owner, tl.core.base_value) else kernel


def patch_kernels() -> None:
    for kind in (JITFunction, interpreter.InterpretedFunction):
        kind.run, kind.__call__, kind.__get__ = launch.run, launch.call_inner, as_method
    # Triton's own hash follows the functions that a kernel names, and rejects the patched ones.
    JITCallable.cache_key = property(lambda f: hashlib.sha256(f.src.encode()).hexdigest())
    make_tuner, launcher_of = triton.runtime.Autotuner.__init__, KernelInterface.__getitem__

    @functools.wraps(make_tuner)
    def init(tuner: Any, *args: Any, **kwargs: Any) -> None:
        make_tuner(tuner, *args, **kwargs)
        # A subclass's own run() is hidden too, as it may store its choice for later real runs.
        tuner.run = functools.partial(launch.run_tuned, tuner)

    def with_own_locks(kernel: Any, grid: Any) -> Any:
        """A lock that forks share would stay taken for all, once one is killed in a launch."""
        for name, member in vars(kernel).items():
            if isinstance(member, multiprocessing.synchronize.SemLock):
                setattr(kernel, name, threading.RLock())
        return launcher_of(kernel, grid)

    triton.runtime.Autotuner.__init__, triton.runtime.Autotuner.run = init, launch.run_tuned
    KernelInterface.__getitem__ = with_own_locks


def install() -> None:
    triton.runtime.driver.set_active(Driver())
    patch_language()
    patch_kernels()
    block_pointers.install()
    shortcuts.install()
    regions.remember_addresses_taken()
    regions.remember_restrided()
