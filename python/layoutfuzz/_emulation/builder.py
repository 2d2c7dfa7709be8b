"""The interpreter's operations, with each access checked and the arithmetic as on a GPU.

A stray access is made if it stays in the tensor's storage. Otherwise a store is left out, and a
load gives a filler. In a check, a stray load of integers always gives 0: what lies in a gap might
be the bound of an endless loop.
"""

from __future__ import annotations

import ctypes
import dataclasses
import math
import sys
import traceback
from typing import Any

import numpy as np
import triton.language as tl
from triton.runtime.interpreter import InterpreterBuilder, TensorHandle

from . import libdevice, regions
from .floats import NARROW, narrowed, widened
from .regions import Region
from .shortcuts import numpy_dtype
from .state import ELEMENTS_A_UNIT, EMULATION, Access

MOST_POLLS = 300  # of one address, in a row and with one result
CAN_OVERFLOW = (np.add, np.subtract, np.multiply)


@dataclasses.dataclass
class Program:
    """The one that is running."""

    kernel: str = ""
    id: tuple[int, ...] = ()
    has_wrapped: bool = False
    last_poll: bytes = b""
    polls: int = 0

    def begin(self, kernel: str, id: tuple[int, ...]) -> None:
        self.kernel, self.id, self.has_wrapped, self.polls = kernel, id, False, 0

    def note_poll(self, addresses: Any, result: Any) -> None:
        """Programs run in turn, so one that waits for a later one would do so for ever."""
        poll = addresses.tobytes() + result.tobytes()
        self.polls, self.last_poll = (self.polls + 1) * (poll == self.last_poll), poll
        if self.polls > MOST_POLLS:
            raise NotImplementedError("a program waits for another, but they run one at a time")


PROGRAM = Program()


def numbers_in(handle: Any) -> Any:
    return widened(handle.data, handle.dtype.scalar.name)


def handle_of(numbers: Any, dtype: Any) -> Any:
    if dtype.name in NARROW:
        return TensorHandle(narrowed(numbers, dtype.name), dtype)
    return TensorHandle(np.asarray(numbers).astype(numpy_dtype(dtype), copy=False), dtype)


def scalar(number: Any, dtype: Any) -> Any:
    return tl.tensor(handle_of(np.array([number]), dtype), dtype)


def access_at(action: str, region: Region, addresses: Any, lane: Any, has_mask: bool) -> Access:
    steps = traceback.walk_stack(sys._getframe())
    frame, line = next(step for step in steps if regions.is_under_test(step[0]))
    address, (low, high) = int(addresses[lane]), region.span
    within = "in" if region.holds(addresses, 1)[lane] else "in a gap of"
    return Access(
        action=action,
        kernel=PROGRAM.kernel,
        file=frame.f_code.co_filename,
        line=line,
        program=PROGRAM.id,
        lane=tuple(map(int, lane)) if addresses.size > 1 else (),
        parameter=region.name,
        index=(address - region.address) // region.item,
        place="before" if address < low else "after" if address >= high else within,
        shape=region.shape,
        strides=region.strides,
        first_address=region.address,
        address=address,
        is_row_major=region.is_row_major,
        is_dense=len(region.runs[0]) == 1 and high - low == math.prod(region.shape) * region.item,
        has_mask=has_mask,
        has_wrapped=PROGRAM.has_wrapped,
    )


def checked(action: str, pointers: Any, mask: Any) -> tuple[Any, Any, Any]:
    """The plain addresses, the lanes that may go ahead, and those that may not, or None."""
    EMULATION.work += 3 + pointers.data.size // (ELEMENTS_A_UNIT // 8)
    element = pointers.get_element_ty()
    width, active = max(element.primitive_bitwidth // 8, 1), np.asarray(mask.data, bool)
    numbers, addresses = regions.split(pointers.data)
    active = np.broadcast_to(active, addresses.shape)
    left, allowed, strays = active, active, None
    while left.any():
        number = numbers.flat[left.argmax()]
        mine = left & (numbers == number)
        left, outside = left ^ mine, mine
        found = regions.regions_for(int(number), addresses[mine] if number == 0 else None)
        for region in found:
            outside = outside & ~region.holds(addresses, width)
        if EMULATION.on_access and found:
            EMULATION.on_access(action, found[0], addresses, mine & ~outside, width)
        if not outside.any():
            continue
        if not found:
            raise NotImplementedError("a pointer comes from no tensor that the call has shown")
        lane = np.unravel_index(outside.argmax(), outside.shape)
        EMULATION.note_stray(access_at(action, found[0], addresses, lane, not active.all()))
        if action != "load" or element.is_floating() or not EMULATION.is_watched:
            outside = outside & ~found[0].is_safe(addresses, width)
        allowed, strays = allowed & ~outside, outside if strays is None else strays | outside
    plain = TensorHandle(addresses.view(np.uint64), pointers.dtype)
    return plain, TensorHandle(allowed, tl.int1), strays


def every_lane(pointers: Any) -> Any:
    return TensorHandle(np.ones(pointers.data.shape, bool), tl.int1)


class Builder(InterpreterBuilder):  # type: ignore[misc]
    """The last parameters of the accesses differ between releases, and are only hints."""

    def create_masked_load(
        self, ptrs: Any, mask: Any, other: Any, *hints: Any, **named: Any
    ) -> Any:
        plain, allowed, strays = checked("load", ptrs, mask)
        loaded = super().create_masked_load(plain, allowed, other, *hints, **named)
        if strays is not None:
            filler = handle_of(
                [EMULATION.filler if loaded.dtype.is_floating() else 0], loaded.dtype
            )
            loaded.data = np.where(strays, filler.data, loaded.data)
        if hints and hints[-1] is True:  # it is volatile
            PROGRAM.note_poll(plain.data, loaded.data)
        return loaded

    def create_masked_store(self, ptrs: Any, value: Any, mask: Any, *hints: Any) -> Any:
        plain, allowed, _ = checked("store", ptrs, mask)
        PROGRAM.polls = 0
        return super().create_masked_store(plain, value, allowed, *hints)

    def create_atomic_rmw(self, kind: Any, ptr: Any, value: Any, mask: Any, *hints: Any) -> Any:
        plain, allowed, _ = checked("atomic", ptr, mask)
        if value.dtype.scalar.name == "bf16" and kind.name == "FADD":
            return TensorHandle(add_in_turn(plain.data, value.data, allowed.data), tl.bfloat16)
        old = super().create_atomic_rmw(kind, plain, value, allowed, *hints)
        PROGRAM.note_poll(plain.data, old.data)
        return old

    def create_atomic_cas(self, ptr: Any, expected: Any, value: Any, *hints: Any) -> Any:
        plain, _, strays = checked("atomic", ptr, every_lane(ptr))
        if strays is not None and strays.any():
            return expected
        old = super().create_atomic_cas(plain, expected, value, *hints)
        PROGRAM.note_poll(plain.data, old.data)
        return old

    def binary_op(self, lhs: Any, rhs: Any, op: Any) -> Any:
        dtype, a, b = lhs.dtype.scalar, lhs.data, rhs.data
        EMULATION.work += 1 + a.size // ELEMENTS_A_UNIT
        if dtype.name in NARROW:
            a, b = numbers_in(lhs), numbers_in(rhs)
        elif a.dtype == bool and op in CAN_OVERFLOW:  # these are integers of one bit
            return handle_of(op(a, b, dtype=np.int8) & 1, tl.int1)
        result = op(a, b)
        if result.dtype == bool:
            return TensorHandle(result, tl.int1)
        if result.dtype == np.int32 and op in CAN_OVERFLOW and not PROGRAM.has_wrapped:
            PROGRAM.has_wrapped = bool((op(a, b, dtype=np.int64) != result).any())
        is_right = result.dtype == a.dtype == lhs.data.dtype
        return TensorHandle(result, dtype) if is_right else handle_of(result, dtype)

    def unary_op(self, arg: Any, op: Any) -> Any:
        EMULATION.work += 1 + arg.data.size // ELEMENTS_A_UNIT
        return handle_of(op(numbers_in(arg)), arg.dtype.scalar)

    def cast_impl(self, src: Any, dst_type: Any) -> Any:
        numbers, dtype = numbers_in(src), dst_type.scalar
        if numbers.dtype.kind == "f" and dtype.is_int():  # a GPU saturates
            limits = np.iinfo(numpy_dtype(dtype))
            high = np.nextafter(float(limits.max) + 1, 0)
            numbers = np.clip(np.nan_to_num(numbers.astype(float)), limits.min, high)
        return handle_of(numbers, dtype)

    def create_fp_to_fp(self, src: Any, dst_type: Any, rounding_mode: Any) -> Any:
        dtypes = src.dtype.scalar, dst_type.scalar
        is_known = all(dtype.name in NARROW or not dtype.is_fp8() for dtype in dtypes)
        if is_known and getattr(rounding_mode, "name", "RTNE") == "RTNE":
            return self.cast_impl(src, dst_type)
        return super().create_fp_to_fp(src, dst_type, rounding_mode)

    def create_make_range(self, *args: Any) -> Any:
        counts = super().create_make_range(*args)
        EMULATION.widest_block = max(EMULATION.widest_block, counts.data.size)
        return counts

    def create_umulhi(self, lhs: Any, rhs: Any) -> Any:
        EMULATION.is_random = True  # this is the core of tl.rand's generator
        return super().create_umulhi(lhs, rhs)

    def get_bf16(self, value: float) -> Any:
        return handle_of([value], tl.bfloat16)

    def create_fma(self, x: Any, y: Any, z: Any) -> Any:
        product = np.multiply(numbers_in(x), numbers_in(y), dtype=float)
        return handle_of(product + numbers_in(z), z.dtype.scalar)

    def create_clampf(self, arg: Any, low: Any, high: Any, propagate_nans: Any) -> Any:
        least, most = (
            (np.fmin, np.fmax) if propagate_nans.name == "NONE" else (np.minimum, np.maximum)
        )
        return self.binary_op(self.binary_op(arg, low, most), high, least)

    def create_dot(self, a: Any, b: Any, total: Any, *hints: Any) -> Any:
        EMULATION.work += 2 + total.data.size * a.data.shape[-1] // (64 * ELEMENTS_A_UNIT)
        dtype = np.result_type(total.data.dtype, np.float32 if a.dtype.is_floating() else np.int32)
        product = numbers_in(a).astype(dtype) @ numbers_in(b).astype(dtype)
        return handle_of(product + numbers_in(total), total.dtype.scalar)

    def create_extern_elementwise(
        self, library: str, path: str, symbol: str, args: Any, result_type: Any, is_pure: bool
    ) -> Any:
        EMULATION.work += 2 + args[0].data.size // ELEMENTS_A_UNIT
        dtype = result_type.scalar
        return handle_of(libdevice.call(symbol, [a.data for a in args], numpy_dtype(dtype)), dtype)

    def create_inline_asm(self, text: str, *rest: Any) -> Any:
        raise NotImplementedError(f"inline assembly ({' '.join(text.split())[:60]})")


def add_in_turn(addresses: Any, values: Any, mask: Any) -> Any:
    """An atomic addition of bf16, in which lanes may share an address. Gives the old values."""
    old = np.zeros(addresses.shape, np.uint16)
    for lane in zip(*np.nonzero(mask)):
        place = ctypes.c_uint16.from_address(int(addresses[lane]))
        old[lane] = place.value
        pair = widened(np.array([place.value, values[lane]], np.uint16), "bf16")
        place.value = int(narrowed(pair.sum(), "bf16"))
    return old
