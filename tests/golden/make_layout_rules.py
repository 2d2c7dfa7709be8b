"""Writes layout_rules.txt: what PyTorch says about seeded random layouts."""

import math
import random
from collections.abc import Callable, Iterable
from pathlib import Path

import torch

HEADER = """\
# Made by make_layout_rules.py with torch {version}. A line is:
#   SHAPE STRIDES FORMATS OPERATION ARGUMENTS RESULT
# FORMATS: is contiguous, is channels-last, is channels-last 3d, suggested format (0, 1 or 2).
# RESULT: SHAPE STRIDES OFFSET, with offset -1 for a copy; or x if refused. _ is the empty list.
"""
FORMATS = (torch.contiguous_format, torch.channels_last, torch.channels_last_3d)
STORAGE = torch.zeros(1 << 22)

# The arguments to record, and the result if there is one.
Outcome = tuple[list[int], torch.Tensor | None]
Operation = Callable[[random.Random, torch.Tensor], Outcome]


def draw_layout(rng: random.Random, least_rank: int) -> torch.Tensor:
    """Mostly near a dense layout, where the rules have their edges."""
    rank = max(least_rank, rng.choice([0, 1, 2, 2, 3, 3, 4, 4, 4, 4, 4, 5, 5, 5, 6, 8]))
    shape = [rng.choice([1, 1, 2, 2, 3, 4] if rank < 6 else [1, 1, 2]) for _ in range(rank)]
    if rank > 0 and rng.random() < 0.06:
        shape[rng.randrange(rank)] = 0

    inner_first = list(reversed(range(rank)))
    style = rng.random()
    if style < 0.3 and rank >= 3:
        inner_first = [1, *range(rank - 1, 1, -1), 0]
    elif style < 0.55:
        rng.shuffle(inner_first)
    strides = [0] * rank
    span = 1
    for dim in inner_first:
        if rng.random() < 0.06:
            span = rng.choice([span + 1, span * 2])
        strides[dim] = span
        span *= max(shape[dim], 1)

    for dim in range(rank):
        if rng.random() < (0.35 if shape[dim] == 1 else 0.04):
            strides[dim] = rng.choice([0, 1, 2, 7, rng.choice(strides), span])
    return STORAGE.as_strided(shape, strides)


def draw_new_shape(rng: random.Random, tensor: torch.Tensor) -> list[int]:
    """Regroups the prime factors of the extents, and adds size-1 dims."""
    if rng.random() < 0.05:
        return list(tensor.shape)
    factors = [f for n in tensor.shape if n != 1 for f in ([2, 2] if n == 4 else [n])]
    if rng.random() < 0.2:
        rng.shuffle(factors)
    shape: list[int] = []
    for factor in factors:
        if shape and (len(shape) == 6 or rng.random() < 0.5):
            shape[-1] *= factor
        else:
            shape.append(factor)
    for _ in range(rng.choice([0, 0, 1, 2])):
        shape.insert(rng.randint(0, len(shape)), 1)
    assert math.prod(shape) == tensor.numel()
    return shape


def view(rng: random.Random, tensor: torch.Tensor) -> Outcome:
    shape = draw_new_shape(rng, tensor)
    if rng.random() < 0.01:
        shape.append(2)  # too many elements, unless there are none
    try:
        return shape, tensor.view(shape)
    except RuntimeError:
        return shape, None


def reshape(rng: random.Random, tensor: torch.Tensor) -> Outcome:
    shape = draw_new_shape(rng, tensor)
    return shape, tensor.reshape(shape)


def contiguous(_: random.Random, tensor: torch.Tensor) -> Outcome:
    return [], tensor.contiguous()


def permute(rng: random.Random, tensor: torch.Tensor) -> Outcome:
    order = rng.sample(range(tensor.dim()), tensor.dim())
    return order, tensor.permute(order)


def narrow(rng: random.Random, tensor: torch.Tensor) -> Outcome:
    dim = rng.randrange(tensor.dim())
    start = rng.randint(0, tensor.shape[dim])
    length = rng.randint(0, tensor.shape[dim] - start)
    return [dim, start, length], tensor.narrow(dim, start, length)


def expand(rng: random.Random, tensor: torch.Tensor) -> Outcome:
    added = rng.randint(0, min(2, 9 - tensor.dim()))
    shape = [rng.choice([0, 1, 1, 1, 2, 3]) if n == 1 else n for n in [1] * added + [*tensor.shape]]
    return shape, tensor.expand(shape)


def unfold(rng: random.Random, tensor: torch.Tensor) -> Outcome:
    dim = rng.randrange(tensor.dim())
    length, step = rng.randint(0, tensor.shape[dim]), rng.randint(1, 3)
    return [dim, length, step], tensor.unfold(dim, length, step)


def suggested_format(tensor: torch.Tensor) -> int:
    """The C++ rule has no binding, but `to` copies unless it is asked for the suggested format."""
    candidates = {4: [0, 1], 5: [0, 2]}.get(tensor.dim(), [0])
    (found,) = [i for i in candidates if tensor.to(memory_format=FORMATS[i]) is tensor]
    return found


def spell(numbers: Iterable[int]) -> str:
    return ",".join(map(str, numbers)) or "_"


def describe(operation: Operation, rng: random.Random, tensor: torch.Tensor) -> str:
    formats = [int(tensor.is_contiguous(memory_format=f)) for f in FORMATS]
    arguments, result = operation(rng, tensor)
    outcome = "x"
    if result is not None:
        shares = result.storage().data_ptr() == STORAGE.data_ptr()
        offset = result.storage_offset() if shares else -1
        outcome = f"{spell(result.shape)} {spell(result.stride())} {offset}"
    return (
        f"{spell(tensor.shape)} {spell(tensor.stride())} "
        f"{''.join(map(str, formats))}{suggested_format(tensor)} "
        f"{operation.__name__} {spell(arguments)} {outcome}\n"
    )


def main() -> None:
    rng = random.Random(1)
    plan: list[tuple[Operation, int, int]] = [  # with how many layouts, and their least rank
        (expand, 300, 0),
        (view, 5000, 0),
        (reshape, 300, 0),
        (contiguous, 150, 0),
        (permute, 100, 0),
        (narrow, 150, 1),
        (unfold, 150, 1),
    ]
    lines = [HEADER.format(version=torch.__version__)]
    for operation, count, least_rank in plan:
        layouts: dict[tuple[object, object], torch.Tensor] = {}
        while len(layouts) < count:
            tensor = draw_layout(rng, least_rank)
            layouts[tensor.shape, tensor.stride()] = tensor
        lines += [describe(operation, rng, tensor) for tensor in layouts.values()]
    Path(__file__).with_name("layout_rules.txt").write_text("".join(lines))


if __name__ == "__main__":
    main()
