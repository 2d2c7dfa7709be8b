"""Writes overlap_add.json from Paddle: both axes, forward and backward, in every dtype."""

import itertools
import random
from collections.abc import Iterator
from typing import Literal

import paddle

import golden_file
from golden_file import Case, case, draw

DTYPES = ("float32", "float64", "int32", "int64", "complex64", "complex128")
AXES: tuple[Literal[-1, 0], ...] = (-1, 0)
SIZES: list[tuple[tuple[int, ...], int, int, int]] = [  # batch, frame length, frames, hop
    ((), 3, 4, 1),
    ((2,), 3, 2, 2),
    ((2, 1, 2), 2, 3, 1),
    ((), 8, 2, 8),
    ((3,), 2, 1, 2),
    ((2, 0), 2, 3, 1),
]


def overlap_add_cases(rng: random.Random) -> Iterator[Case]:
    for (batch, length, frames, hop), dtype, axis in itertools.product(SIZES, DTYPES, AXES):
        if axis == 0 and 0 in batch:
            continue  # Paddle 3.3.1 divides by zero
        shape = (frames, length, *batch) if axis == 0 else (*batch, length, frames)
        target = "overlap_add_axis0" if axis == 0 else "overlap_add"
        x = draw(rng, shape, dtype)
        leaf = paddle.to_tensor(x, stop_gradient=False)
        y = paddle.signal.overlap_add(leaf, hop, axis)
        yield case(target, {"hop": hop}, {"x": x}, {"y": y.numpy()})

        dy = draw(rng, list(y.shape), dtype)
        (dx,) = paddle.grad(y, leaf, paddle.to_tensor(dy))
        yield case(f"{target}_backward", {"hop": hop}, {"dy": dy}, {"dx": dx.numpy()})


def main() -> None:
    cases = list(overlap_add_cases(random.Random(1)))
    golden_file.write("overlap_add", f"paddle {paddle.version.full_version}", cases)


if __name__ == "__main__":
    main()
