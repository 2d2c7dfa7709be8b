"""What an example's values are like, as far as a function may count on it.

A property is kept even where it may be chance, as the order of arange() is. That costs a little
variety, whereas losing one that matters would hand the function an input that it never promised to
take. Values that are all the same show nothing, so they have no property but their size.
"""

from __future__ import annotations

import dataclasses
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

from .._core import DTYPES, ROUNDOFF

Shape = tuple[int, ...]
Matrix = list[list[Any]]
MOST_MATRICES, MOST_FACTORED = 4, 32


@dataclasses.dataclass
class Nature:
    low: Any = -2  # of the finite numbers
    high: Any = 2
    levels: tuple[Any, ...] = ()  # the only two values, as of a mask
    nonfinite: tuple[Any, ...] = ()  # NaN and infinities that are among other values
    order: int = 0  # along the last dim: 1 if they never fall, -1 if they never rise
    distinct: bool = False  # integers, all over
    distinct_along: tuple[int, ...] = ()  # integers, along these dims, counted from the end
    total: tuple[int, int] | None = None  # a dim from the end, and a power whose sum there is 1
    # Of square matrices in the last two dims.
    mirror: str = ""  # "hermitian", "symmetric" or "skew"
    upper: Any = None  # the value that fills that triangle, if one does
    lower: Any = None
    diagonal: Any = None  # likewise, if it is 0 or 1
    definite: bool = False
    orthogonal: bool = False

    @property
    def is_square(self) -> bool:
        has_triangle = self.upper is not None or self.lower is not None
        return bool(self.mirror or has_triangle or self.orthogonal)


def lines_along(shape: Shape, dim: int) -> Iterator[slice]:
    """Slices of a row-major list, one for each line along a dim that is counted from the end."""
    step = math.prod(shape[len(shape) + dim + 1 :])
    block = step * shape[dim]
    for start in range(0, math.prod(shape), block or 1):
        for first in range(start, start + step):
            yield slice(first, start + block, step)


def matrices_of(numbers: Sequence[Any], n: int) -> list[Matrix]:
    rows = [list(numbers[start : start + n]) for start in range(0, len(numbers), n)]
    return [rows[start : start + n] for start in range(0, len(rows), n)]


def is_definite(matrix: Matrix) -> bool:
    """Whether elimination meets only positive pivots."""
    rows = [row[:MOST_FACTORED] for row in matrix[:MOST_FACTORED]]
    for k, pivot in enumerate(rows):
        if not pivot[k].real > 0:
            return False
        for row in rows[k + 1 :]:
            factor = row[k] / pivot[k]
            row[k:] = [a - factor * b for a, b in zip(row[k:], pivot[k:])]
    return True


def is_orthogonal(matrix: Matrix, tolerance: float) -> bool:
    pairs = itertools.combinations_with_replacement(enumerate(matrix[:4]), 2)
    products = ((i == j, sum(x * y.conjugate() for x, y in zip(a, b))) for (i, a), (j, b) in pairs)
    return all(abs(product - is_same) <= tolerance for is_same, product in products)


def only_value(numbers: Sequence[Any], allowed: Sequence[Any]) -> Any:
    return numbers[0] if numbers[0] in allowed and len(set(numbers)) == 1 else None


def note_matrices(nature: Nature, matrices: list[Matrix], tolerance: float) -> None:
    n = len(matrices[0])
    above = [m[i][j] for m in matrices for i in range(n) for j in range(i + 1, n)]
    below = [m[j][i] for m in matrices for i in range(n) for j in range(i + 1, n)]
    slack = tolerance * max(abs(nature.low), abs(nature.high))
    diagonal = [m[i][i] for m in matrices for i in range(n)]
    for kind, mirrored in (
        ("hermitian", [b.conjugate() for b in below]),
        ("symmetric", below),
        *[("skew", [-b for b in below])] * (not any(diagonal)),
    ):
        if not nature.mirror and all(
            a == b or abs(a - b) <= slack for a, b in zip(above, mirrored)
        ):
            nature.mirror = kind
    fills = (0, -math.inf, *nature.levels)
    nature.upper, nature.lower = only_value(above, fills), only_value(below, fills)
    if nature.is_square:
        nature.diagonal = only_value(diagonal, (0, 1))
    if tolerance and not nature.levels:
        nature.definite = nature.mirror == "hermitian" and all(map(is_definite, matrices))
        nature.orthogonal = not nature.is_square and all(
            is_orthogonal(m, tolerance) for m in matrices
        )


def note_lines(nature: Nature, numbers: Sequence[Any], shape: Shape, tolerance: float) -> None:
    dims = [dim for dim in range(-1, -len(shape) - 1, -1) if shape[dim] > 1]
    lines = {dim: [numbers[line] for line in lines_along(shape, dim)] for dim in dims}
    if -1 in lines and not isinstance(numbers[0], complex):
        for order in (1, -1):
            if all(list(line) == sorted(line, reverse=order < 0) for line in lines[-1]):
                nature.order = nature.order or order
    if not tolerance:
        nature.distinct = len(set(numbers)) == len(numbers)
        nature.distinct_along = tuple(
            d for d in dims if all(len(set(line)) == len(line) for line in lines[d])
        )
    for dim, power in itertools.product(dims if tolerance else [], (1, 2)):
        sums = (sum(min(abs(number), 2) ** power for number in line) for line in lines[dim])
        if not nature.total and all(abs(total - 1) <= tolerance for total in sums):
            nature.total = dim, power


def nature_of(numbers: Sequence[Any], dtype: str, shape: Shape) -> Nature:
    parts = [p for n in numbers for p in (n.real, n.imag)] if DTYPES[dtype].parts == 2 else numbers
    finite = [number for number in parts if math.isfinite(number)]
    nature = Nature(min(finite), max(finite)) if finite else Nature()
    nature.nonfinite = tuple({str(n): n for n in parts if not math.isfinite(n)}.values())
    if not numbers and dtype not in ROUNDOFF:
        nature.low = nature.high = 0
    values = set(numbers)
    tolerance = max(8 * DTYPES[dtype].spacing, 1e-6) if dtype in ROUNDOFF else 0
    is_identity = (
        tolerance
        and len(shape) > 1
        and shape[-1] == shape[-2] > 1
        and all(
            value == (i == j)
            for i, row in enumerate(matrices_of(numbers, shape[-1])[0])
            for j, value in enumerate(row)
        )
    )
    if dtype == "bool":
        nature.levels = False, True
    elif values in ({0, 1}, {-1, 1}, {0, -math.inf}) and len(numbers) > 2 and not is_identity:
        nature.levels, nature.nonfinite = tuple(sorted(values, key=lambda n: n.real)), ()
    if len(values) < 2:
        return nature
    if len(shape) > 1 and shape[-1] == shape[-2] > 1:
        note_matrices(nature, matrices_of(numbers, shape[-1])[:MOST_MATRICES], tolerance)
    if is_identity:
        nature.diagonal = None
    if not nature.is_square:
        note_lines(nature, numbers, shape, tolerance)
    return nature
