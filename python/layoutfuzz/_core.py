"""The C core, through ctypes. python/native/bridge.h describes the other side.

Limits, dtypes, traits, statuses and the form of a call's tensors are all read from the library when
this module is imported, so none of them is written down here.
"""

from __future__ import annotations

import array
import ctypes
import functools
import json
import math
import operator
import os
import struct
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

PACKAGE = Path(os.path.abspath(__file__)).parent
BRIDGE = "lib/layoutfuzz/python-bridge.so"

# All of the address space as one buffer, in which address A has the index A - FIRST_ADDRESS.
FIRST_ADDRESS = 4096
MEMORY = memoryview((ctypes.c_char * (1 << 56)).from_address(FIRST_ADDRESS)).cast("B")


def memory_at(address: int, size: int) -> memoryview:
    return MEMORY[address - FIRST_ADDRESS :][:size]


@functools.cache
def prefix() -> Path:
    """The installation or the build tree that this package belongs to."""
    candidates = [PACKAGE / "_prefix", Path(os.path.normpath(PACKAGE / "../../../.."))]
    for folder in [*candidates, PACKAGE.parent.parent / "build"]:
        if (folder / BRIDGE).is_file():
            return folder
    raise ImportError(f"the layoutfuzz package in {PACKAGE} lacks its C core; use `pip install`")


def program() -> Path:
    return prefix() / "bin/layoutfuzz"


@functools.cache
def library() -> ctypes.PyDLL:
    # Unlike CDLL, PyDLL holds on to the interpreter's lock, so a callback need not acquire it.
    return ctypes.PyDLL(str(prefix() / BRIDGE))


def encode(text: str) -> bytes:
    """As a C string of valid UTF-8."""
    return text.encode(errors="backslashreplace").replace(b"\0", b"\\0")


def ask(request: str, *arguments: Any) -> Any:
    """Calls a function of the library that replies in JSON. Its errors raise ValueError."""
    function = getattr(library(), request)
    function.restype = ctypes.c_char_p
    reply = json.loads(function(*arguments))
    if "error" in reply:
        raise ValueError(reply["error"])
    return reply


CONSTANTS = ask("lfpy_constants")
LIMITS = SimpleNamespace(**CONSTANTS["limits"])
OK: int = CONSTANTS["statuses"]["OK"]
MAX_ELEMENTS = 1 << 24  # of one tensor of an example

# The rows of oracle/tensor/dtype.c, by their names and by their numbers.
DTYPES = {row["name"]: SimpleNamespace(**row) for row in CONSTANTS["dtypes"]}
ROUNDOFF = {name: row.roundoff for name, row in DTYPES.items() if row.roundoff}  # floating only
EIGHT_BIT_FLOATS = {name for name in ROUNDOFF if DTYPES[name].bytes == 1}
OPAQUE = {f"bytes({size})": size for size in range(1, LIMITS.MAX_OPAQUE_BYTES + 1)}
DTYPE_NAMES = [*DTYPES, *OPAQUE]
ITEM_BYTES: dict[str, int] = {name: row.bytes for name, row in DTYPES.items()} | OPAQUE

# The current call: a record for each tensor, and a number for each symbol of the signature.
TENSORS, SYMBOLS = memory_at(*CONSTANTS["tensors"]), memory_at(*CONSTANTS["symbols"])
INDEX = SimpleNamespace(**CONSTANTS["record"])
RECORD = struct.Struct(f"{INDEX.length}q")
pick_numbers = operator.itemgetter(
    INDEX.storage, INDEX.storage_bytes, INDEX.dtype, INDEX.rank, INDEX.offset
)
pick_flags = operator.itemgetter(INDEX.conj, INDEX.neg, INDEX.readonly, INDEX.swapped)


def answer(status: str, text: str, other_form: int = 0) -> int:
    """A callback returns OK, or this: one of the bridge's statuses by its name, with a text."""
    library().lfpy_answer(encode(text), ctypes.c_uint32(other_form))
    return int(CONSTANTS["statuses"][status])


def report_stray(is_write: bool, tensor: int, address: int, text: str) -> None:
    """See reported_stray in oracle/model/call.h."""
    addresses = map(ctypes.c_void_p, (tensor, address % 2**64))
    library().lfpy_report_stray(is_write, *addresses, encode(text))


def trait_bits(names: Sequence[str]) -> int:
    return sum({CONSTANTS["traits"][name] for name in names})


def converted(data: bytes, dtype: str, to: str) -> bytes:
    """Numbers of one dtype as the nearest of another. A complex element counts as two."""
    count = len(data) * DTYPES[dtype].parts // ITEM_BYTES[dtype]
    out = ctypes.create_string_buffer(count * ITEM_BYTES[to] // DTYPES[to].parts)
    codes = DTYPE_NAMES.index(dtype), DTYPE_NAMES.index(to)
    library().lfpy_convert(codes[0], data, codes[1], out, ctypes.c_int64(count))
    return out.raw


def pack(dtype: str, numbers: Sequence[Any]) -> bytes:
    """Python numbers as elements."""
    if DTYPES[dtype].parts == 2:
        numbers = [part for number in numbers for part in (number.real, number.imag)]
    if dtype in ROUNDOFF:
        return converted(array.array("d", numbers).tobytes(), "f64", dtype)
    return struct.pack(f"{len(numbers)}{DTYPES[dtype].struct_format}", *numbers)


def unpack(dtype: str, data: bytes) -> list[Any]:
    """The reverse."""
    if dtype not in ROUNDOFF:
        count = len(data) // ITEM_BYTES[dtype]
        return list(struct.unpack(f"{count}{DTYPES[dtype].struct_format}", data))
    numbers = array.array("d", converted(data, dtype, "f64")).tolist()
    return numbers if DTYPES[dtype].parts == 1 else list(map(complex, numbers[::2], numbers[1::2]))


def byte_count(dtype: str, shape: Sequence[int]) -> int:
    return ITEM_BYTES[dtype] * math.prod(shape)


@functools.lru_cache(maxsize=256)
def row_major(dtype: str, shape: tuple[int, ...]) -> tuple[int, ...]:
    extents = [max(extent, 1) for extent in shape]
    return tuple(byte_count(dtype, extents[d + 1 :]) for d in range(len(shape)))


def is_absent(record: bytes) -> bool:
    return any(record[8 * INDEX.absent : 8 * INDEX.absent + 8])


class Layout(NamedTuple):
    """Where a tensor lies. `storage` is an address; the strides and the offset count bytes."""

    storage: int
    storage_bytes: int
    dtype: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int = 0
    conj: bool = False
    neg: bool = False
    readonly: bool = False
    swapped: bool = False

    @classmethod
    def from_record(cls, record: bytes | memoryview) -> Layout:
        numbers = RECORD.unpack(record)
        storage, size, dtype, rank, offset = pick_numbers(numbers)
        shape = numbers[INDEX.shape : INDEX.shape + rank]
        strides = numbers[INDEX.strides : INDEX.strides + rank]
        fields = storage, size, DTYPE_NAMES[dtype], shape, strides, offset, *pick_flags(numbers)
        return tuple.__new__(cls, fields)  # quicker than the constructor, and most cases come here

    @property
    def is_contiguous(self) -> bool:
        is_plain = not (self.offset or self.conj or self.neg or self.readonly or self.swapped)
        return is_plain and self.strides == row_major(self.dtype, self.shape)

    def in_elements(self) -> tuple[tuple[int, ...], int]:
        """The strides and the offset."""
        item = ITEM_BYTES[self.dtype]
        return tuple([stride // item for stride in self.strides]), self.offset // item

    def storage_elements(self) -> int:
        """At least 1, since a framework may refuse an empty buffer."""
        return self.storage_bytes // ITEM_BYTES[self.dtype] or 1

    def record(self) -> bytes:
        """For the library, less the storage."""
        numbers = [0] * INDEX.length
        numbers[INDEX.dtype], numbers[INDEX.rank] = DTYPE_NAMES.index(self.dtype), len(self.shape)
        for key in ("offset", "conj", "neg", "readonly", "swapped"):
            numbers[getattr(INDEX, key)] = getattr(self, key)
        numbers[INDEX.shape : INDEX.shape + len(self.shape)] = self.shape
        numbers[INDEX.strides : INDEX.strides + len(self.shape)] = self.strides
        return RECORD.pack(*numbers)

    def scatter(self, values: bytes) -> None:
        """Copies row-major values to their places."""
        library().lfpy_scatter(self.record(), ctypes.c_void_p(self.storage), values)

    def gather(self, storage: bytes | None = None) -> bytes:
        """The reverse, from its own storage or from another."""
        values = ctypes.create_string_buffer(byte_count(self.dtype, self.shape))
        source = ctypes.c_void_p(self.storage) if storage is None else storage
        library().lfpy_gather(self.record(), source, values)
        return values.raw
