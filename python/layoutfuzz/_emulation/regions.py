"""Which addresses a pointer may reach: the elements of the tensor that it came from.

A pointer carries the number of its tensor in its top bits, which no address uses. So the number
goes along through any arithmetic, selection or cast. A pointer that a kernel has loaded from a
table has the number 0, and is looked up among the tensors whose data_ptr() was asked for.
"""

from __future__ import annotations

import functools
import itertools
import math
import sys
from types import FrameType
from typing import Any, NamedTuple

import numpy as np
import torch

NUMBER_SHIFT = 50  # addresses have at most 48 bits, and an offset may take one far below 0
MOST_NUMBERS, MOST_REMEMBERED = 4096, 1024
MOST_MAPPED = 1 << 27  # of a larger storage, the core maps only the pages around the elements
ADDRESS_OF = torch.Tensor.data_ptr


@functools.lru_cache(maxsize=256)
def runs_of(shape: tuple[int, ...], strides: tuple[int, ...], item: int) -> tuple[Any, Any]:
    """The starts and the ends of the runs of adjacent elements, in bytes from the first element."""
    if 0 in shape:
        return np.zeros(1, np.int64), np.zeros(1, np.int64)
    dims = sorted((abs(stride) * item, extent) for extent, stride in zip(shape, strides))
    lowest = sum(min(stride, 0) * item * (extent - 1) for extent, stride in zip(shape, strides))
    starts, length = np.array([lowest], np.int64), item
    for step, extent in dims:
        if len(starts) == 1 and step <= length:
            length += step * (extent - 1)
        elif extent > 1:
            starts = np.add.outer(np.arange(extent) * step, starts).ravel()
    starts = np.unique(starts)
    breaks = np.flatnonzero(np.diff(starts) > length)
    return starts[np.r_[0, breaks + 1]], starts[np.r_[breaks, -1]] + length


class Region(NamedTuple):
    name: str
    address: int  # of the first element
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    item: int
    storage: tuple[int, int] = (0, 0)  # the addresses that can be reached without a crash

    @property
    def runs(self) -> tuple[Any, Any]:
        return runs_of(self.shape, self.strides, self.item)

    @property
    def span(self) -> tuple[int, int]:
        starts, ends = self.runs
        return self.address + int(starts[0]), self.address + int(ends[-1])

    @property
    def is_row_major(self) -> bool:
        usual = [math.prod(self.shape[d + 1 :]) for d in range(len(self.shape))]
        return all(n == 1 or a == b for n, a, b in zip(self.shape, self.strides, usual))

    def spans(self, addresses: Any, width: int) -> Any:
        low, high = self.span
        return (addresses >= low) & (addresses <= high - width)

    def is_safe(self, addresses: Any, width: int) -> Any:
        return (addresses >= self.storage[0]) & (addresses <= self.storage[1] - width)

    def holds(self, addresses: Any, width: int) -> Any:
        """For each address, whether so many bytes from there all belong to elements."""
        starts, ends = self.runs
        if len(starts) == 1:
            return self.spans(addresses, width)
        offsets = addresses - self.address
        run = np.searchsorted(starts, offsets, "right") - 1
        return (run >= 0) & (offsets <= ends[run] - width)


# Arguments that start at one address share a number, so that their pointers compare equal.
NUMBERED: dict[int, list[Region]] = {}
IN_THIS_LAUNCH: dict[int, int] = {}  # the number for each address
REMEMBERED: dict[int, Region] = {}
NUMBERS = itertools.cycle(range(1, MOST_NUMBERS))


def region_of(name: str, tensor: Any) -> Region:
    """Libraries also pass objects of their own that have a tensor's methods, or wrap one."""
    if isinstance(tensor, torch.Tensor):
        start, size = tensor.untyped_storage().data_ptr(), tensor.untyped_storage().nbytes()
        layout = tuple(tensor.shape), tensor.stride(), tensor.element_size()
        return Region(
            name, ADDRESS_OF(tensor), *layout, (start, start + size * (size <= MOST_MAPPED))
        )
    if not all(hasattr(tensor, key) for key in ("shape", "stride", "element_size")):
        return Region(name, tensor.data_ptr(), (1 << 40,), (1,), 1)
    layout = tuple(tensor.shape), tuple(tensor.stride()), tensor.element_size()
    return Region(name, tensor.data_ptr(), *layout)


def begin_launch() -> None:
    IN_THIS_LAUNCH.clear()


def pointer_to(name: str, tensor: Any) -> int:
    region = region_of(name, tensor)
    if region.address not in IN_THIS_LAUNCH:
        IN_THIS_LAUNCH[region.address] = number = next(NUMBERS)
        NUMBERED[number] = []
    number = IN_THIS_LAUNCH[region.address]
    NUMBERED[number] += [region, *getattr(tensor, "_restrided_from", ())]
    return (number << NUMBER_SHIFT) + region.address


def remember_addresses_taken() -> None:
    @functools.wraps(ADDRESS_OF)
    def data_ptr(tensor: Any) -> int:
        address: int = ADDRESS_OF(tensor)
        if tensor.layout == torch.strided and not tensor.is_nested:
            REMEMBERED.pop(address, None)
            REMEMBERED[address] = region_of("loaded_pointer", tensor)
            if len(REMEMBERED) > MOST_REMEMBERED:
                del REMEMBERED[next(iter(REMEMBERED))]
        return address

    torch.Tensor.data_ptr = data_ptr


def remember_restrided() -> None:
    """A wrapper that makes up strides, as for a gather, leaves some indexing to the kernel.
    So a pointer from as_strided() may reach all elements of the tensor that it was made of."""

    def remembering(restride: Any) -> Any:
        @functools.wraps(restride)
        def as_strided(input: Any, *args: Any, **kwargs: Any) -> Any:
            view = restride(input, *args, **kwargs)
            if (
                is_under_test(sys._getframe(1))
                and not input.is_meta
                and type(input) is torch.Tensor
            ):
                view._restrided_from = region_of("", input), *getattr(input, "_restrided_from", ())
            return view

        return as_strided

    for owner in (torch, torch.Tensor):
        owner.as_strided = remembering(owner.as_strided)


def split(pointers: Any) -> tuple[Any, Any]:
    """Their numbers, and their addresses."""
    signed = pointers.view(np.int64)
    numbers = (signed + (1 << NUMBER_SHIFT - 1)) >> NUMBER_SHIFT
    return numbers, signed - (numbers << NUMBER_SHIFT)


def regions_for(number: int, addresses: Any) -> list[Region]:
    """Empty if the pointers' origin is unknown."""
    if number:
        return NUMBERED.get(number, [])
    return [r for r in reversed(REMEMBERED.values()) if r.spans(addresses, 1).any()]


def is_under_test(frame: FrameType) -> bool:
    """And no code of the language, or of the emulator."""
    package = str(frame.f_globals.get("__name__")).partition(".")[0]
    return package not in ("triton", "layoutfuzz", "numpy", "functools", "torch")
