"""Draws values of a given nature. They differ from each other wherever that nature allows, so that
any mistake in their order shows."""

from __future__ import annotations

import math
import random
from typing import Any

from .._core import DTYPES, ITEM_BYTES, ROUNDOFF
from .nature import Matrix, Nature, Shape, lines_along, matrices_of


class Impossible(Exception):
    """No values of this shape and dtype have the nature. The text says why."""


def limits_of(dtype: str) -> tuple[int, int]:
    bits = 8 * ITEM_BYTES[dtype]
    return (0, 2**bits - 1) if dtype[0] == "u" else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def reals(low: float, high: float, count: int, chance: random.Random) -> list[float]:
    """Multiples of a power of 2, whose sums are mostly exact in any order. None is 0, since a
    broadcast of 0 hides most faults."""
    if low == high:
        low, high = sorted((low / 2, low)) if low else (0, 1)
    step = 2.0 ** math.floor(math.log2(max((high / 2 - low / 2) / max(count, 16), 1e-300)))
    points = range(math.ceil(low / step), math.floor(high / step) + 1)
    if len(points) <= count:  # the ends are too near for that many
        return [chance.uniform(low, high) for _ in range(count)]
    return [step * point for point in chance.sample(points, count + 1) if point][:count]


def integers(nature: Nature, shape: Shape, room: int, chance: random.Random) -> list[int]:
    """`room` is the greatest that is valid."""
    count, low, high = math.prod(shape), nature.low, min(nature.high, room)
    low = min(low, high)
    along = [shape[dim] for dim in nature.distinct_along if -dim <= len(shape)]
    needed = count if nature.distinct else max(along, default=1)
    high = min(max(high, low + needed - 1), room, low + (1 << 62))
    if high - low + 1 < needed:
        low = max(high - needed + 1, min(low, 0))
    points = range(low, high + 1)
    if len(points) < needed:
        raise Impossible("its indices cannot be both distinct and in range")
    if nature.distinct or (len(points) >= count and not along):
        return chance.sample(points, count)
    if not along:
        return chance.choices(points, k=count)
    sums = [0]  # of one step for each dim, as in a Latin square
    for extent in shape:
        steps = chance.sample(range(len(points)), min(extent, len(points)))
        sums = [total + steps[i % len(steps)] for total in sums for i in range(extent)]
    return [points[total % len(points)] for total in sums]


def orthogonal(n: int, chance: random.Random) -> Matrix:
    """A reflection with two of its rows swapped, which makes it a rotation."""
    normal = reals(-1, 1, n, chance)
    scale = 2 / sum(x * x for x in normal)
    rows = [[(i == j) - scale * x * y for j, y in enumerate(normal)] for i, x in enumerate(normal)]
    return [*rows[1:2], rows[0], *rows[2:]]


def impose_on_matrix(nature: Nature, matrix: Matrix, is_floating: bool) -> None:
    """A matrix that must be definite, or may be solved with, gets a diagonal that outweighs the
    rest."""
    n, size = len(matrix), max(abs(nature.low), abs(nature.high))
    has_triangle = nature.upper is not None or nature.lower is not None
    is_dominant = is_floating and not nature.levels and (nature.definite or has_triangle)
    shrink = (
        2.0 ** -math.ceil(math.log2(4 * n)) / (size if nature.diagonal else 1) if is_dominant else 1
    )
    for i, row in enumerate(matrix):
        if nature.diagonal is not None:
            row[i] = nature.diagonal
        elif is_dominant:
            row[i] = (size + abs(row[i].real)) / 2
        elif nature.mirror == "hermitian":
            row[i] = row[i].real
        for j in range(i + 1, n):
            above, below = row[j] * shrink, matrix[j][i] * shrink
            below = {"hermitian": above.conjugate(), "symmetric": above, "skew": -above}.get(
                nature.mirror, below
            )
            row[j] = above if nature.upper is None else nature.upper
            matrix[j][i] = below if nature.lower is None else nature.lower


def impose_on_lines(nature: Nature, numbers: list[Any], shape: Shape) -> None:
    for line in lines_along(shape, -1) if nature.order and shape else []:
        numbers[line] = sorted(numbers[line], key=lambda n: n.real, reverse=nature.order < 0)
    dim, power = nature.total or (0, 0)
    for line in lines_along(shape, dim) if nature.total and -dim <= len(shape) else []:
        if nature.levels:  # one-hot
            first = numbers[line].index(max(numbers[line]))
            numbers[line] = [int(i == first) for i in range(shape[dim])]
        else:
            total = sum(abs(number) ** power for number in numbers[line]) ** (1 / power)
            numbers[line] = [number / total for number in numbers[line]]


def drawn(nature: Nature, shape: Shape, dtype: str, room: int, chance: random.Random) -> list[Any]:
    """For an exact dtype, the nature must be that of integers."""
    count = math.prod(shape)
    if nature.is_square and (len(shape) < 2 or shape[-1] != shape[-2]):
        raise Impossible("a matrix must stay square")
    if not count:
        return []
    numbers: list[Any]
    if nature.levels:
        numbers = chance.sample(nature.levels * (count // 2 + 1), count)
    elif dtype in ROUNDOFF:
        numbers = reals(nature.low, nature.high, count, chance)
        if DTYPES[dtype].parts == 2:
            numbers = list(map(complex, numbers, reals(nature.low, nature.high, count, chance)))
    else:
        numbers = integers(nature, shape, min(room, limits_of(dtype)[1]), chance)
    if nature.is_square:
        matrices = matrices_of(numbers, shape[-1])
        for matrix in matrices:
            if nature.orthogonal:
                matrix[:] = orthogonal(shape[-1], chance)
            else:
                impose_on_matrix(nature, matrix, dtype in ROUNDOFF)
        return [number for matrix in matrices for row in matrix for number in row]
    impose_on_lines(nature, numbers, shape)
    if nature.order and len(shape) == 1 < count and dtype not in ROUNDOFF and not nature.levels:
        # Offsets into another tensor must start and end where they did.
        low, high = min(nature.low, *numbers), max(min(nature.high, room), *numbers)
        numbers[0], numbers[-1] = (low, high)[:: nature.order]
    for value in nature.nonfinite * (count > 1) * (count // 16 + 1):
        numbers[-(value > 0) if nature.order else chance.randrange(count)] = value
    return numbers


def tiled(numbers: list[Any], old: Shape, shape: Shape) -> list[Any]:
    """The same values, cut off or repeated along each dim. Dims are matched from the last."""
    if math.prod(shape) and not numbers:
        raise Impossible("an empty tensor has no values to repeat")
    places = [0]
    for dim in range(-len(shape), 0):
        extent = old[dim] if -dim <= len(old) else 1
        places = [
            place * extent + i % max(extent, 1) for place in places for i in range(shape[dim])
        ]
    return [numbers[place] for place in places]
