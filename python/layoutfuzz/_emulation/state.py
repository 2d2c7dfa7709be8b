"""What the emulator has seen during the current call. This file imports no framework."""

from __future__ import annotations

import dataclasses
import math
import os
import time
import warnings
from typing import Any

from .._report import LayoutWarning

VARIABLE = "LAYOUTFUZZ_EMULATE_GPU"  # fuzz/source/python_source.c sets it too
UNSUPPORTED = "unsupported: "  # starts the reason of a skipped case; see fuzz/report/warnings.c

# Work is counted in operations on a small block. Budgets are in work and not in seconds, so that a
# seed gives the same cases on every machine.
WORK_A_SECOND = 20_000
ELEMENTS_A_UNIT = 4096  # a block that is this much larger counts as one more operation


class Unemulated(RuntimeError):
    """The kernel may well be right, but it cannot be run here."""


class StrayAccess(RuntimeError):
    """A kernel has reached outside the elements of a tensor."""


class TooMuchWork(RuntimeError):
    """A variation would take too long on the interpreter."""


@dataclasses.dataclass
class Access:
    """Of one lane."""

    action: str  # load, store or atomic
    kernel: str
    file: str
    line: int
    program: tuple[int, ...]
    lane: tuple[int, ...]  # its index in the block of pointers
    parameter: str  # of the kernel, from which the pointer came
    index: int  # in elements, from the tensor's first
    place: str  # "before", "after", "in a gap of", or "in" if it does not stray
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    first_address: int
    address: int
    is_row_major: bool
    is_dense: bool
    has_mask: bool
    has_wrapped: bool  # some 32-bit integer had overflowed in this program

    def __str__(self) -> str:
        lane = f", lane {list(self.lane)}" * bool(self.lane)
        return (
            f"{self.kernel} ({os.path.basename(self.file)}:{self.line}), program "
            f"{self.program}{lane}: {'an' if self.action == 'atomic' else 'a'} {self.action} at "
            f"{self.parameter} {'-' if self.index < 0 else '+'} {abs(self.index)}, {self.place} "
            f"its tensor of shape {self.shape} and strides {self.strides}"
        )


@dataclasses.dataclass
class Emulation:
    is_on: bool = False
    config: int = 0  # each autotuner takes this one, modulo its count
    filler: float = math.nan  # what a load of floats finds outside any storage
    is_strict: bool = False  # any stray access raises
    is_watched: bool = False  # someone reads `stray` afterwards, so the call can go on
    on_access: Any = None  # gets each, for trace.py
    most_work: float = math.inf
    most_seconds: float = math.inf

    # Of the current call.
    stray: Access | None = None  # the first load or, once there is one, the first write
    unsupported: str = ""
    work: int = 0
    launches: int = 0
    configs: int = 0  # the most that one autotuner could choose from
    chosen: dict[str, str] = dataclasses.field(default_factory=dict)  # the config of each kernel
    widest_block: int = 0
    is_random: bool = False  # a kernel has drawn random numbers
    asked_for_cpu: bool = False  # it has asked whether a tensor is on the CPU
    began: float = 0

    def begin_call(self) -> None:
        self.stray, self.unsupported, self.asked_for_cpu = None, "", False
        self.work = self.launches = self.configs = self.widest_block = 0
        self.chosen, self.is_random = {}, False
        self.began = time.monotonic()

    def note_stray(self, stray: Access) -> None:
        if self.is_strict or not (self.is_watched or stray.action == "load"):
            raise StrayAccess(str(stray))
        if not self.is_watched:
            text = f"{stray.kernel} loads outside the tensor of {stray.parameter}"
            warnings.warn_explicit(text, LayoutWarning, stray.file, stray.line, registry=WARNED)
        elif not self.stray or self.stray.action == "load" != stray.action:
            self.stray = stray

    def cannot_run(self, cause: str) -> Unemulated:
        """The error to raise. It is noted too, since the code under test may catch it."""
        self.unsupported = self.unsupported or UNSUPPORTED + cause
        return Unemulated(UNSUPPORTED + cause)


WARNED: dict[str | tuple[str, type[Warning], int], int] = {}
EMULATION = Emulation()
