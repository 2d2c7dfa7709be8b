"""The format of the JSON golden files, and seeded inputs for them."""

import json
import math
import random
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Case = dict[str, object]

DTYPE_NAMES = {
    "float32": "f32",
    "float64": "f64",
    "complex64": "c64",
    "complex128": "c128",
    "int32": "i32",
    "int64": "i64",
    "bool": "bool",
}


def draw(rng: random.Random, shape: Sequence[int], dtype: str) -> Array:
    """Floats are multiples of 1/64 in (-2, 2). Integers use their whole range, so sums wrap."""
    count = math.prod(shape)
    kind = np.dtype(dtype).kind
    values: Sequence[complex]
    if kind == "b":
        values = [rng.random() < 0.6 for _ in range(count)]
    elif kind == "i":
        limits = np.iinfo(np.dtype(dtype))
        values = [rng.randint(limits.min, limits.max) for _ in range(count)]
    elif kind == "c":
        values = [complex(*draw(rng, [2], "float64")) for _ in range(count)]
    else:
        values = [rng.randint(-127, 127) / 64 for _ in range(count)]
    return np.array(values, dtype=dtype).reshape(shape)


def encode(array: Array) -> dict[str, object]:
    """A complex element becomes two values, the real part first."""
    values = array.ravel().tolist()
    if array.dtype.kind == "c":
        values = [part for value in values for part in (value.real, value.imag)]
    elif array.dtype.kind == "b":
        values = [int(value) for value in values]
    return {"dtype": DTYPE_NAMES[array.dtype.name], "shape": array.shape, "values": values}


def case(
    target: str,
    scalars: Mapping[str, int],
    inputs: Mapping[str, Array],
    outputs: Mapping[str, Array],
) -> Case:
    """An inout operand is among both the inputs and the outputs."""
    return {
        "target": target,
        "scalars": scalars,
        "inputs": {name: encode(array) for name, array in inputs.items()},
        "outputs": {name: encode(array) for name, array in outputs.items()},
    }


def write(name: str, made_with: str, cases: Sequence[Case]) -> None:
    lines = ",\n".join(json.dumps(c, separators=(",", ":"), allow_nan=False) for c in cases)
    text = f'{{"made_with": {json.dumps(made_with)}, "cases": [\n{lines}\n]}}\n'
    Path(__file__).with_name(f"{name}.json").write_text(text)
