"""Launches a kernel on the interpreter: chooses a config, converts the arguments, runs the grid."""

from __future__ import annotations

import itertools
import math
import numbers
import os
import time
import traceback
from types import SimpleNamespace
from typing import Any

import numpy as np
import triton.language as tl
from triton.runtime import interpreter
from triton.runtime.jit import JITFunction, mangle_type
from triton.tools.tensor_descriptor import TensorDescriptor

from . import regions
from .builder import PROGRAM, scalar
from .state import EMULATION, StrayAccess, TooMuchWork, Unemulated
from .syntax import rewritten

GRID_LIMITS = (2**31 - 1, 65535, 65535)


class KernelAssertion(AssertionError):
    """A condition that the kernel states is false: tl.assume(), or a descriptor's alignment."""


class StaticAssertion(KernelAssertion):
    """An autotuner passes over a config that gives this."""


def prepared(kernel: Any) -> tuple[Any, Any]:
    """Its JITFunction, and the function to run."""
    if "_emulated" not in vars(kernel):
        jit = kernel if isinstance(kernel, JITFunction) else JITFunction(kernel.fn)
        kernel._emulated = jit, rewritten(jit)
    found: tuple[Any, Any] = kernel._emulated
    return found


def call_inner(kernel: Any, *args: Any, **kwargs: Any) -> Any:
    if not PROGRAM.kernel:
        raise RuntimeError("Cannot call @triton.jit'd outside of the scope of a kernel")
    return prepared(kernel)[1](*args, **kwargs)


def converted(name: str, value: Any, declared: str = "") -> Any:
    """With the type that the compiler gives it, so an integer has 32 bits if it fits."""
    if isinstance(value, numbers.Real):
        number = value.item() if isinstance(value, np.generic) else value
        return scalar(number, tl.str_to_ty(declared or mangle_type(number), None))
    if isinstance(value, TensorDescriptor):
        return interpreter.interpreter_semantic.make_tensor_descriptor(
            converted(name, value.base),
            [converted(name, extent) for extent in value.shape],
            [*(converted(name, stride) for stride in value.strides[:-1]), tl.constexpr(1)],
            [tl.constexpr(extent) for extent in value.block_shape],
            value.padding,
        )
    if hasattr(value, "data_ptr"):
        return scalar(regions.pointer_to(name, value), tl.str_to_ty(mangle_type(value), None))
    if isinstance(value, tuple):
        items = [converted(f"{name}[{k}]", item) for k, item in enumerate(value)]
        return type(value)(*items) if hasattr(value, "_fields") else tuple(items)
    return value.value if isinstance(value, tl.constexpr) else value


def check_budget(name: str, began: tuple[int, float], done: int, count: int) -> None:
    """Gives up early on a grid that would take too long, going by the programs that are done."""
    work, now = EMULATION.work, time.monotonic()
    left = (count - done) / done if done >= 4 else 0
    if work + (work - began[0]) * left > EMULATION.most_work:
        raise TooMuchWork("it is too slow on the interpreter")
    seconds = now - EMULATION.began + (now - began[1]) * left * (now - began[1] > 0.1)
    if seconds > EMULATION.most_seconds:
        raise EMULATION.cannot_run(
            f"the interpreter is too slow for this grid of {name}; use smaller tensors, or a "
            "longer timeout"
        )


def sorted_error(name: str, error: Exception) -> Exception:
    """The kernel is taken to work on a GPU, so only its own assertions count against it."""
    frames = list(traceback.walk_tb(error.__traceback__))
    own = [(f, line) for f, line in frames if regions.is_under_test(f)] or frames
    place = f"{name} ({os.path.basename(own[-1][0].f_code.co_filename)}:{own[-1][1]})"
    last = frames[-1][0]
    if isinstance(error, AssertionError) and last.f_globals is vars(interpreter):
        is_static = "static_assert" in last.f_code.co_name
        return (StaticAssertion if is_static else KernelAssertion)(f"{place}: {error}")
    cause = error if type(error) is NotImplementedError else f"{type(error).__name__}: {error}"
    return EMULATION.cannot_run(f"{place}: {cause}")


def run_grid(function: Any, arguments: dict[str, Any], grid: tuple[int, ...]) -> None:
    builder, name = interpreter.interpreter_builder, function.__name__
    if len(grid) > 3 or not all(0 <= n <= most for n, most in zip(grid, GRID_LIMITS)):
        raise RuntimeError(f"{name}: a GPU cannot launch the grid {grid}")
    grid = (*grid, 1, 1, 1)[:3]
    builder.set_grid_dim(*grid)
    began, count = (EMULATION.work, time.monotonic()), math.prod(grid)
    EMULATION.launches += 1
    try:
        with np.errstate(all="ignore"):
            for done in range(count):
                x, y, z = done % grid[0], done // grid[0] % grid[1], done // grid[0] // grid[1]
                check_budget(name, began, done or 1, count)
                builder.set_grid_idx(x, y, z)
                PROGRAM.begin(name, (x, y, z))
                function(**arguments)
    except (StrayAccess, TooMuchWork, Unemulated, Warning):
        raise
    except Exception as error:
        raise sorted_error(name, error) from error
    finally:
        PROGRAM.kernel = ""


class Compiled:
    """What a launch returns. Some libraries keep it, to launch it again without Triton's checks."""

    n_regs, n_spills, metadata = 32, 0, SimpleNamespace(shared=1024)

    def __init__(self, kernel: Any, constants: dict[str, Any]) -> None:
        self.kernel, self.constants = kernel, constants

    def _init_handles(self) -> None:
        pass

    def __getitem__(self, grid: Any) -> Any:
        """It takes all arguments, or only those that are no constants."""

        def launch(*args: Any, stream: Any = None) -> Any:
            names = self.kernel.arg_names
            given = (
                names if len(args) == len(names) else [n for n in names if n not in self.constants]
            )
            arguments = dict(zip(given, args)) | self.constants
            return run(self.kernel, grid=grid, warmup=False, **arguments)

        return launch


def run(kernel: Any, /, *args: Any, grid: Any, warmup: bool, **kwargs: Any) -> Compiled:
    jit, function = prepared(kernel)
    for hook in kernel.pre_run_hooks:
        hook(*args, **kwargs)
    # The other keywords are options for the compiler.
    bound = jit.signature.bind(*args, **{k: v for k, v in kwargs.items() if k in jit.arg_names})
    bound.apply_defaults()
    given = bound.arguments
    constants = {p.name: given[p.name] for p in jit.params if p.is_constexpr}
    if not warmup:
        regions.begin_launch()
        arguments = {name: tl.core._unwrap_if_constexpr(v) for name, v in constants.items()}
        for p in itertools.filterfalse(lambda p: p.is_constexpr, jit.params):
            arguments[p.name] = converted(p.name, given[p.name], p.annotation_type)
        extents = grid(given) if callable(grid) else grid
        run_grid(function, arguments, tuple(map(int, extents)))
    return Compiled(kernel, constants)


def run_tuned(tuner: Any, /, *args: Any, **kwargs: Any) -> Any:
    """On a GPU any config may prove the fastest, so the cases take turns over them."""
    named = tuner.nargs = dict(zip(tuner.arg_names, args))
    configs = tuner.configs
    if len(configs) > 1 and tuner.early_config_prune:
        configs = tuner.early_config_prune(configs, named, **kwargs)
    distinct: dict[str, Any] = {}  # the counts of warps and stages make no difference here
    for config in configs:
        seen = [item for item in config.all_kwargs().items() if item[0] in tuner.arg_names]
        distinct.setdefault(", ".join(f"{name}={value}" for name, value in seen), config)
    texts, configs = list(distinct), list(distinct.values())
    EMULATION.configs = max(EMULATION.configs, len(configs))
    for passed_over in range(len(configs)):
        number = (EMULATION.config + passed_over) % len(configs)
        config = tuner.best_config = configs[number]
        if len(configs) > 1:
            EMULATION.chosen[tuner.base_fn.__name__] = texts[number]
        if config.pre_hook:
            config.pre_hook(named | kwargs | config.all_kwargs())
        try:
            return tuner.fn.run(*args, **kwargs, **config.all_kwargs())
        except StaticAssertion:
            if passed_over == len(configs) - 1:
                raise
    raise RuntimeError("no config of the autotuner is left after pruning")
