"""What each mark of a strided path can become. prelude.h has the marks' plain meanings."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from .catalog import Dtype, Original

DROPPED = "dropped term"
STRIDE = "wrong stride"
BOUND = "wrong bound"
NARROW_VALUE = "narrowed value"
NARROW_ACCUMULATOR = "narrowed accumulator"
NARROW_INDEX = "narrowed index"
CONSTANT = "wrong constant"
OPERATORS = (DROPPED, STRIDE, BOUND, NARROW_VALUE, NARROW_ACCUMULATOR, NARROW_INDEX, CONSTANT)


class Edit(NamedTuple):
    operator: str
    description: str
    replacement: str  # C text, in place of the mark and its arguments


def _dropped_positions(original: Original) -> Iterator[tuple[str, str]]:
    """Conditions on j, each with its description."""
    yield "the first", "j == 0"
    yield "the last", "j == n - 1"
    yield "the middle one", "j == n / 2"
    for period in (4, 16, 256):
        if period < original.size.most_width:
            yield f"every {period}th", f"j % {period} == {period - 1}"
            tail = f"n > {period} && j >= n - n % {period}"
            yield f"the tail past a multiple of {period}", tail


def _loop(index: str, start: str, end: str) -> str:
    return f"for (int64_t {index} = {start}; {index} < {end}; {index}++)"


def _rows(_: Original, i: str) -> Iterator[Edit]:
    yield Edit(BOUND, "starts at row 1", _loop(i, "1", "m"))
    yield Edit(BOUND, "one row too few", _loop(i, "0", "m - 1"))
    yield Edit(BOUND, "one row too many", _loop(i, "0", "m + 1"))


def _terms(original: Original, j: str) -> Iterator[Edit]:
    for which, condition in _dropped_positions(original):
        yield Edit(DROPPED, f"skips {which}", f"TERMS({j}) if (!({condition}))")
    yield Edit(BOUND, "one term too many", _loop(j, "0", "n + 1"))
    yield Edit(BOUND, "the height as the width", _loop(j, "0", "m"))
    yield Edit(BOUND, "rounds the width up to 4s", _loop(j, "0", "(n + 3) / 4 * 4"))
    for limit in (16, 1024, 2048):
        if original.size.least_width < limit < original.size.most_width:
            end = f"(n < {limit} ? n : {limit})"
            yield Edit(BOUND, f"stops after {limit} terms", _loop(j, "0", end))


def _term(original: Original, term: str, if_dropped: str) -> Iterator[Edit]:
    for which, condition in _dropped_positions(original):
        yield Edit(DROPPED, f"leaves out {which}", f"({condition} ? {if_dropped} : {term})")


def _at(original: Original, tensor: str, i: str, j: str) -> Iterator[Edit]:
    row, column, other = f"{tensor}.row", f"{tensor}.column", "y" if tensor == "x" else "x"

    def edit(operator: str, description: str, offset: str) -> Edit:
        return Edit(operator, f"{tensor}: {description}", f"{tensor}.data[{offset}]")

    def strides(description: str, new_row: str, new_column: str) -> Edit:
        return edit(STRIDE, description, f"{i} * {new_row} + {j} * {new_column}")

    if j != "0":
        yield strides("column stride 1", row, "1")
        yield strides("column stride without its sign", row, f"llabs({column})")
        if tensor != "y":
            yield strides("column stride 0 taken for 1", row, f"({column} ? {column} : 1)")
    if i != "0":
        yield strides("rows taken for adjacent", "1" if j == "0" else f"n * {column}", column)
        yield strides("row stride without its sign", f"llabs({row})", column)
        yield strides(f"the row stride of {other}", f"{other}.row", column)
    if "0" not in (i, j):
        yield strides("strides swapped", column, row)
    for narrow in ("int32_t", "uint32_t", "int16_t"):
        yield edit(NARROW_INDEX, f"offset in {narrow}", f"({narrow})({i} * {row} + {j} * {column})")
    if j != "0" and original.size.most_width > 256:
        yield edit(NARROW_INDEX, "column in uint8_t", f"{i} * {row} + (uint8_t){j} * {column}")


# The types that lose something of a dtype. An integer through a float loses its low bits.
_NARROWER = {
    "f16": ["bf16"],
    "bf16": ["f16"],
    "f32": ["f16", "bf16"],
    "f64": ["float", "f16", "bf16"],
    "c64": ["f16", "bf16", "the real part"],
    "c128": ["float", "f16", "the real part"],
    "i8": ["uint8_t"],
    "u8": ["int8_t"],
    "i16": ["int8_t", "uint16_t"],
    "i32": ["int16_t", "uint32_t", "float"],
    "i64": ["int32_t", "int16_t", "float", "double"],
    "bool": [],
}


def _through(dtype: Dtype, narrow: str, expression: str) -> str:
    def real(part: str) -> str:
        return f"through_{narrow}({part})" if narrow.endswith("f16") else f"({narrow})({part})"

    if narrow == "the real part":
        return f"(number)creal({expression})"
    if dtype.is_complex:
        return f"(number)({real(f'creal({expression})')} + I * {real(f'cimag({expression})')})"
    if dtype.is_integer and narrow in ("float", "double"):
        return f"to_integer({real(expression)})"
    return f"(number){real(expression)}"


def _value(original: Original, loaded: str) -> Iterator[Edit]:
    for narrow in _NARROWER[original.dtype.name]:
        yield Edit(NARROW_VALUE, f"through {narrow}", _through(original.dtype, narrow, loaded))


def _accumulator(original: Original, so_far: str) -> Iterator[Edit]:
    dtype = original.dtype
    if dtype.is_integer:
        types = ["int8_t", "int16_t", "int32_t", "float"]
    else:
        types = ["f16", "bf16"] + (["float"] if "double" in dtype.number else [])
    for narrow in types:
        yield Edit(NARROW_ACCUMULATOR, f"in {narrow}", _through(dtype, narrow, so_far))


def _position(original: Original, j: str) -> Iterator[Edit]:
    if original.size.most_width > 256:
        yield Edit(NARROW_INDEX, "the result in uint8_t", f"(uint8_t){j}")
        yield Edit(NARROW_INDEX, "the result in f16", f"(int64_t)through_f16((float){j})")


def _constants(old: str, *new: str) -> Iterator[Edit]:
    for text in new:
        yield Edit(CONSTANT, f"{old} becomes {text}", f"((number)({text}))")


def _count(_: Original, n: str) -> Iterator[Edit]:
    return _constants(n, f"{n} - 1", f"{n} + 1", f"({n} + 3) / 4 * 4")


def _constant(original: Original, c: str) -> Iterator[Edit]:
    if original.dtype.is_integer:
        return _constants(c, "0", f"{c} + 1", f"-({c})")
    return _constants(c, "0", *(f"{c} * {by}" for by in ("10", "1.1", "1.001", "1.00001")))


def _zero(original: Original) -> Iterator[Edit]:
    if original.dtype.is_integer:
        return _constants("0", "1", "-1")
    return _constants("0", "1", "1e-3", "1e-6")


def _lowest(original: Original) -> Iterator[Edit]:
    return _constants("the lowest number", "1", "0", "-100", "-10000")


MARKS: dict[str, Callable[..., Iterator[Edit]]] = {
    "ROWS": _rows,
    "TERMS": _terms,
    "TERM": _term,
    "AT": _at,
    "VALUE": _value,
    "ACCUMULATOR": _accumulator,
    "POSITION": _position,
    "COUNT": _count,
    "CONSTANT": _constant,
    "ZERO": _zero,
    "LOWEST": _lowest,
}
