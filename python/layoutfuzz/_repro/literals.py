"""Source text for numbers and tensors, which gives back the very values."""

from __future__ import annotations

import base64
import math
import struct
import zlib
from typing import Any

from ..adapters import Adapter

MOST_LISTED = 4096  # elements; more are packed
MOST_PACKED = 1 << 24  # bytes, after compression
UNPACKER_IMPORTS = "import base64\nimport struct\nimport zlib"
UNPACKER = '''

def unpacked(code, text):
    """Values that are too many to list."""
    rows = struct.iter_unpack(code, zlib.decompress(base64.b64decode(text)))
    return [complex(*row) if len(row) == 2 else row[0] for row in rows]

'''


def number_text(value: Any) -> str:
    if isinstance(value, complex):
        return f"complex({number_text(value.real)}, {number_text(value.imag)})"
    if isinstance(value, float) and not math.isfinite(value):
        sign = "-" * (math.copysign(1, value) < 0)  # which str() drops from a NaN
        return f'float("{sign}{abs(value)}")'
    return repr(value)


def shortest(value: Any, dtype: str) -> str:
    """Nine digits tell any two floats of 32 bits apart."""
    if dtype in ("f64", "c128") or isinstance(value, int) or value != value:
        return number_text(value)
    if isinstance(value, complex):
        return number_text(complex(float(f"{value.real:.9g}"), float(f"{value.imag:.9g}")))
    return number_text(float(f"{value:.9g}"))


def list_text(values: list[Any], dtype: str) -> str:
    return f"[{', '.join(shortest(value, dtype) for value in values)}]"


def base64_text(data: bytes) -> str:
    return f'"""\n{base64.encodebytes(data).decode()}"""'


def values_text(values: list[Any], dtype: str) -> str:
    """Of a flat list. It may call UNPACKER's function, and is empty if it would be too long."""
    if len(values) <= MOST_LISTED:
        return list_text(values, dtype)
    code = "?" if dtype == "bool" else "d" if dtype in ("f64", "c128") else "f"
    if dtype[0] in "iu":
        code = "q" if min(values) < 0 else "Q"
    parts = 2 if dtype[0] == "c" else 1
    numbers = [part for v in values for part in (v.real, v.imag)] if parts == 2 else values
    packer, step, data = zlib.compressobj(1), 1 << 16, bytearray()
    for start in range(0, len(numbers), step):
        some = numbers[start : start + step]
        data += packer.compress(struct.pack(f"<{len(some)}{code}", *some))
        if len(data) > MOST_PACKED:
            return ""
    return f'unpacked("<{code * parts}", {base64_text(bytes(data) + packer.flush())})'


def tensor_text(adapter: Adapter, tensor: Any, values: str) -> str:
    spelt = adapter.spell_dtype(tensor.dtype)
    return adapter.literal.format(values=values, dtype=spelt, shape=list(tensor.shape))
