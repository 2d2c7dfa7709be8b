"""The C core through ctypes. python/native/bridge.c is the other side of these structs."""

from __future__ import annotations

import ctypes
import enum
import functools
import math
import os
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

PACKAGE = Path(os.path.abspath(__file__)).parent

MAX_RANK, MAX_TENSORS, MAX_SYMBOLS, MAX_NAME, MAX_DETAIL = 8, 16, 32, 80, 400
MAX_ELEMENTS, MAX_WARNINGS = 1 << 24, 1024

# In the core's order.
ITEM_BYTES = {
    **{"f16": 2, "bf16": 2, "f32": 4, "f64": 8, "c64": 8, "c128": 16},
    **{"i8": 1, "u8": 1, "i16": 2, "i32": 4, "i64": 8, "bool": 1},
}
DTYPES = list(ITEM_BYTES)
ROUNDOFF = {"f16": 2**-11, "bf16": 2**-8, "f32": 2**-24, "f64": 2**-53}
ROUNDOFF.update(c64=ROUNDOFF["f32"], c128=ROUNDOFF["f64"])


class Trait(enum.IntFlag):
    PERMUTED = 1 << 0
    GAPPED = 1 << 1
    OFFSET = 1 << 2
    UNIT = 1 << 3
    REVERSED = 1 << 4
    BROADCAST = 1 << 5
    OVERLAPPING = 1 << 6
    HUGE = 1 << 7
    EMPTY = 1 << 8
    MISALIGNED = 1 << 9
    ALIASED = 1 << 10
    FIELD = 1 << 11
    LAZY = 1 << 12

    # What any framework with strides has, and what it has on request.
    COMMON = PERMUTED | GAPPED | OFFSET | UNIT | BROADCAST | OVERLAPPING | EMPTY
    OPT_IN = HUGE | ALIASED


LOAD_DONE, LOAD_FAILED, LOAD_LACKS_MODULE = range(1, 4)
CALL_OK, CALL_SKIP, CALL_REFUSED, CALL_UNSTABLE, CALL_OTHER_FORM, CALL_BROKEN = range(101, 107)

# All of the address space as one buffer, in which address A has the index A - FIRST_ADDRESS.
FIRST_ADDRESS = 4096
MEMORY = memoryview((ctypes.c_char * (1 << 56)).from_address(FIRST_ADDRESS)).cast("B")

TENSOR_FRAME = struct.Struct(f"{7 + 2 * MAX_RANK}q")


@functools.lru_cache(maxsize=256)
def row_major(dtype: str, shape: tuple[int, ...]) -> tuple[int, ...]:
    extents = [max(extent, 1) for extent in shape]
    return tuple(ITEM_BYTES[dtype] * math.prod(extents[d + 1 :]) for d in range(len(shape)))


class Layout(NamedTuple):
    """Where a tensor lies. All but the shape counts bytes."""

    storage: int
    storage_bytes: int
    dtype: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int = 0
    conj: bool = False
    neg: bool = False

    @classmethod
    def from_frame(cls, frame: bytes) -> Layout:
        n = TENSOR_FRAME.unpack(frame)
        shape, strides = n[7 : 7 + n[6]], n[7 + MAX_RANK : 7 + MAX_RANK + n[6]]
        # Most cases have a new layout, and this is quicker than the constructor.
        return tuple.__new__(cls, (n[0], n[1], DTYPES[n[2]], shape, strides, n[5], n[3], n[4]))

    @classmethod
    def contiguous(cls, storage: int, dtype: str, shape: Sequence[int]) -> Layout:
        size = math.prod(shape) * ITEM_BYTES[dtype]
        return cls(storage, size, dtype, tuple(shape), row_major(dtype, tuple(shape)))

    @property
    def is_contiguous(self) -> bool:
        return not (self.offset or self.conj or self.neg) and self.strides == row_major(
            self.dtype, self.shape
        )

    def in_elements(self) -> tuple[tuple[int, ...], int]:
        """The strides and the offset."""
        item = ITEM_BYTES[self.dtype]
        return tuple([stride // item for stride in self.strides]), self.offset // item


class Frame(ctypes.Structure):
    _fields_ = [
        ("tensors", ctypes.c_char * (TENSOR_FRAME.size * MAX_TENSORS)),
        ("symbols", ctypes.c_int64 * MAX_SYMBOLS),
        ("other_form", ctypes.c_uint64),
        ("message", ctypes.c_char * MAX_DETAIL),
    ]


class Declaration(ctypes.Structure):
    _fields_ = [
        *[(key, ctypes.c_char_p) for key in ("name", "signature", "file", "framework", "warnings")],
        *[(key, ctypes.c_int64) for key in ("line", "function", "by_example", "scratch")],
        *[(key, ctypes.c_double) for key in ("rtol", "atol")],
        *[(key, ctypes.c_int64 * MAX_TENSORS) for key in ("usual", "expressible", "gradients")],
        ("example", ctypes.c_char_p * MAX_TENSORS),
    ]


CALLBACK_TYPES: dict[str, Any] = {
    "load": ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_char_p),
    "fork": ctypes.PYFUNCTYPE(ctypes.c_int),
    "call": ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_int),
    "record_call": ctypes.PYFUNCTYPE(None, ctypes.c_int, ctypes.c_int),
    "finish_script": ctypes.PYFUNCTYPE(None, ctypes.c_char_p, ctypes.c_double, ctypes.c_double),
}


class Callbacks(ctypes.Structure):
    _fields_ = list(CALLBACK_TYPES.items())


@functools.cache
def prefix() -> Path:
    """The installation or the build tree that this package belongs to."""
    candidates = [PACKAGE / "_prefix", Path(os.path.normpath(PACKAGE / "../../../.."))]
    for folder in [*candidates, PACKAGE.parent.parent / "build"]:
        if (folder / "lib/layoutfuzz/python-bridge.so").is_file():
            return folder
    raise ImportError(f"the layoutfuzz package in {PACKAGE} lacks its C core; use `pip install`")


def program() -> Path:
    return prefix() / "bin/layoutfuzz"


@functools.cache
def library() -> ctypes.PyDLL:
    # PyDLL keeps the interpreter's lock, which each callback would otherwise have to win back.
    loaded = ctypes.PyDLL(str(prefix() / "lib/layoutfuzz/python-bridge.so"))
    loaded.lfpy_describe.restype = loaded.lfpy_register.restype = ctypes.c_char_p
    return loaded


@functools.cache
def frame() -> Frame:
    return Frame.in_dll(library(), "lfpy_frame")


def encode(text: str) -> bytes:
    return text.encode(errors="backslashreplace").replace(b"\0", b"\\0")


def pack(dtype: str, numbers: Sequence[Any]) -> bytes:
    """Python numbers as elements."""
    if dtype in ("c64", "c128"):
        parts = [part for number in numbers for part in (number.real, number.imag)]
        return pack("f32" if dtype == "c64" else "f64", parts)
    if dtype == "bf16":
        return memoryview(pack("f32", numbers)).cast("H")[1::2].tobytes()
    code = dict(zip(DTYPES, "e-fd--bBhiq?"))[dtype]
    return struct.pack(f"{len(numbers)}{code}", *numbers)
