"""PyTorch on a device. For each call, each storage is copied there, gaps and all, and back.

A device's allocator puts other tensors right beside ours, and its pages are too large to guard
with. So each copy has guards of its own, which are bytes with a known value.
"""

from __future__ import annotations

import contextlib
import dataclasses
import os
import sys
from collections.abc import Callable
from typing import Any

import torch
from torch.utils.dlpack import from_dlpack, to_dlpack

from .._core import ITEM_BYTES, Layout, library, report_stray
from .._targets import compiling
from . import TooWide
from .torch import PyTorch, flat_storage, with_lazy_bits

LEAST_GUARD, MOST_GUARD = 1 << 12, 1 << 20  # bytes; between those, as many as the storage has
MOST_STORAGE = 1 << 27  # the core maps only the pages around the elements of a wider one
# As floats: NaN, a huge number, its negative, and 0. They follow the fillers of the gaps, so the
# core sees a result that depends on them.
GUARD_BYTES = (0xFF, 0x7B, 0xFB, 0x00)

# TF32 and its like round by more than the dtype does, and only on the paths of some layouts.
FULL_PRECISION = """
torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
torch.backends.cudnn.benchmark = False"""


@dataclasses.dataclass
class DeviceCopy:
    host: Any  # the storage, as bytes
    whole: Any  # on the device: a guard, those bytes, and another guard
    inside: Any  # the bytes there, as a storage of their own
    guard_byte: int
    views: list[tuple[Any, int]]  # each that was made of it, and its count of writes at the time

    @classmethod
    def of(cls, layout: Layout, device: str) -> DeviceCopy:
        if layout.storage_bytes > MOST_STORAGE:
            raise TooWide("the span of a tensor is too wide to be copied to the device")
        host = flat_storage(layout.storage, layout.storage_bytes or 1, torch.uint8)
        host = host[: layout.storage_bytes]
        size = -(-max(len(host), 1) // 16) * 16  # which each dtype divides
        guard = min(-(-size // LEAST_GUARD) * LEAST_GUARD, MOST_GUARD)
        byte = GUARD_BYTES[library().lfpy_filler()]
        whole = torch.full((size + 2 * guard,), byte, dtype=torch.uint8)
        whole[guard : guard + len(host)] = host
        whole = whole.to(device)
        return cls(host, whole, from_dlpack(to_dlpack(whole[guard:-guard])), byte, [])

    def bring_back(self, item: int) -> None:
        whole, guard = self.whole.cpu().clone(), (len(self.whole) - len(self.inside)) // 2
        now = whole[guard : guard + len(self.host)]
        # A write of equal values must reach the host too, where it shows that there was one.
        if any(view._version != was for view, was in self.views) or not torch.equal(now, self.host):
            self.host.copy_(now)
        now.fill_(self.guard_byte)
        changed = (whole != self.guard_byte).nonzero()
        if len(changed):
            at, start = int(changed[0]) - guard, self.host.data_ptr()
            side = "before" if at < 0 else "after"
            text = f"wrote to device memory {side} a storage (storage element {at // item})"
            report_stray(True, start, start + at, text)


class OnDevice(PyTorch):
    has_atomics = True

    def __init__(self, device: str) -> None:
        self.device, self.has_driver = device, torch.device(device).type != "cpu"
        self.copies: dict[int, tuple[DeviceCopy, int]] = {}  # by the host's address, with an item
        self.literal += f".to({device!r})"
        self.set_up = FULL_PRECISION * self.has_driver
        self.after_call = self.copy_back
        self.started_in = 0  # the id of a process

    def start(self) -> None:
        """In the process that makes the calls, which from then on never forks."""
        self.started_in = os.getpid()
        os.environ["TRITON_F32_DEFAULT"] = "ieee"
        exec(self.set_up, {"torch": torch})
        # Autograd would run a device's backward pass on another thread, where no mode is in force.
        getattr(torch.autograd, "set_multithreading_enabled", bool)(False)
        compiling.CLOCK.pause(True)
        try:
            self.check_device()
        finally:
            compiling.CLOCK.pause(False)

    def check_device(self) -> None:
        torch.ones(1).to(self.device).cpu()

    def write_count(self, tensor: Any) -> int:
        return 0

    def viewer(self, layout: Layout, dtype: Any) -> Callable[[], Any]:
        def make() -> Any:
            if self.started_in != os.getpid():
                self.start()
            if layout.storage not in self.copies:
                made = DeviceCopy.of(layout, self.device), ITEM_BYTES[layout.dtype]
                self.copies[layout.storage] = made
            copy = self.copies[layout.storage][0]
            view = copy.inside.view(dtype).as_strided(layout.shape, *layout.in_elements())
            copy.views.append((view, view._version))
            return with_lazy_bits(view, layout)

        return make

    def checked(self, view: Any, layout: Layout) -> Any:
        assert (view.stride(), view.storage_offset()) == layout.in_elements(), layout
        return view

    def end_if_broken(self) -> None:
        """After an illegal access, every later use of the device fails, until the process ends. So
        it ends now, as it would for such an access on the CPU, and the core starts another."""
        if self.device.startswith("cuda"):
            # An error here may be one that does not last, so check_device() decides.
            with contextlib.suppress(RuntimeError):
                torch.cuda.synchronize(self.device)
                return
        try:
            self.check_device()
        except RuntimeError as error:
            print(str(error).partition("\n")[0], file=sys.stderr, flush=True)
            os.abort()

    def copy_back(self) -> None:
        copies, self.copies = self.copies, {}
        if copies:
            self.end_if_broken()
        for copy, item in copies.values():
            copy.bring_back(item)

    def __reduce__(self) -> tuple[Any, ...]:
        return OnDevice, (self.device,)
