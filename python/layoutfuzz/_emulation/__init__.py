"""Triton kernels without a GPU. docs/triton.md is the manual.

state.py       what the emulator has seen during a call; the only part that the runners use
torch_cuda.py  a PyTorch whose "cuda" tensors live on the CPU
install.py     puts the following in the place of Triton's compiler and driver
launch.py      a launch: its arguments, its grid, and the choice of an autotuner's config
syntax.py      a kernel's Python, rewritten to mean what it does to the compiler
builder.py     the operations of Triton's interpreter that need checks or corrections
regions.py     the elements that a pointer may reach
trace.py       the access at which a wrong result begins
shortcuts.py   caches that make the interpreter quicker
reductions.py, libdevice.py, floats.py, block_pointers.py   what the interpreter lacks
"""

from __future__ import annotations

import importlib
import os

from .state import EMULATION, VARIABLE

OLDEST_TRITON, NEWEST_TRITON = (3, 6), (3, 9)


def check_versions() -> None:
    """The emulator replaces parts of Triton that are not public, and change between releases."""
    wanted = "Triton {}.{} to {}.{}".format(*OLDEST_TRITON, *NEWEST_TRITON)
    for name in ("triton", "torch", "numpy"):
        try:
            importlib.import_module(name)
        except ModuleNotFoundError as error:
            message = f"emulating a GPU needs PyTorch, NumPy and {wanted}, but {name} is missing"
            raise ModuleNotFoundError(message, name=error.name) from None
    version = importlib.import_module("triton").__version__
    if not OLDEST_TRITON <= tuple(map(int, version.split(".")[:2])) <= NEWEST_TRITON:
        raise ImportError(
            f"emulating a GPU needs {wanted}, but this is Triton {version}; "
            "try pip install 'triton=={}.{}.*'".format(*NEWEST_TRITON)
        )


def emulate_gpu(*, config: int | None = None, strict: bool | None = None) -> None:
    """Makes Triton kernels run on Triton's interpreter, and tensors that ask for "cuda" live on the
    CPU. Call it before the library under test is imported. It lasts as long as the process.

    The options apply to calls that you make yourself, and not to those of a check.
    config: which of each autotuner's configs runs, counting from 0.
    strict: a load outside a tensor raises, as a store does. Otherwise it gives a warning.
    """
    if not EMULATION.is_on:
        # With this variable, @triton.jit would give objects that libraries take for no kernels.
        os.environ.pop("TRITON_INTERPRET", None)
        check_versions()
        importlib.import_module(f"{__name__}.torch_cuda").install()
        importlib.import_module(f"{__name__}.install").install()
        EMULATION.is_on, os.environ[VARIABLE] = True, "1"
    EMULATION.config = EMULATION.config if config is None else config
    EMULATION.is_strict = EMULATION.is_strict if strict is None else strict


def emulate_if_asked() -> None:
    """In a process that was started by a command with --emulate-gpu, or by one that emulates."""
    if os.environ.get(VARIABLE):
        emulate_gpu()
