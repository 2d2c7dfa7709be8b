"""tl.reduce and tl.associative_scan, for any combining function and any dtype.

The interpreter calls the function once for each element. Here it gets whole blocks, so a reduction
of N elements takes log N calls.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import triton.language as tl
from triton.runtime.interpreter import TensorHandle

from .builder import handle_of, numbers_in
from .state import ELEMENTS_A_UNIT, EMULATION

Blocks = Sequence[Any]  # a NumPy array for each of the tensors that are combined together

# The combining functions of the language itself that NumPy has.
UFUNCS = {"_sum_combine": np.add, "_elementwise_max": np.fmax, "_elementwise_min": np.fmin}


class BranchesOnBlock(Exception):
    """The combining function has an `if`, so it must get one element at a time."""


class Combining:
    depth = 0


def truth_of(tensor: Any) -> bool:
    """Triton's own code asks this of a block to learn whether it is there at all."""
    data = tensor.handle.data
    if data.size > 1 and Combining.depth:
        raise BranchesOnBlock
    return data.size > 1 or bool(data)


def tensor_of(data: Any, dtype: Any) -> Any:
    kind = tl.block_type(dtype, list(data.shape)) if data.ndim else dtype
    return tl.tensor(TensorHandle(np.atleast_1d(data), dtype), kind)


def combined(function: Any, left: Blocks, right: Blocks, dtypes: list[Any]) -> Blocks:
    shape, size = left[0].shape, left[0].size

    def call(pick: Any) -> Blocks:
        given = [tensor_of(pick(block), dtype) for block, dtype in zip([*left, *right], dtypes * 2)]
        results = function(*given)
        results = [results] if isinstance(results, tl.tensor) else results
        return [tl.cast(result, dtype).handle.data for result, dtype in zip(results, dtypes)]

    Combining.depth += 1
    try:
        # The size of a block must be a power of two.
        whole = call(lambda block: np.resize(block, 1 << (size - 1).bit_length()))
        return [np.resize(block, shape) for block in whole]
    except BranchesOnBlock:
        elements = [call(lambda block, at=at: block.flat[at]) for at in range(size)]
        return [np.reshape(block, shape) for block in zip(*elements)]
    finally:
        Combining.depth -= 1


def taken_apart(given: Any, function: Any) -> tuple[list[Any], list[Any], Any]:
    """The tensors, their dtypes, and NumPy's own function for this one or None."""
    tensors = [given] if isinstance(given, tl.tensor) else list(given)
    EMULATION.work += 2 + tensors[0].handle.data.size // ELEMENTS_A_UNIT
    is_standard = function.fn.__module__ == "triton.language.standard"
    return (
        tensors,
        [t.dtype for t in tensors],
        UFUNCS.get(function.__name__) if is_standard else None,
    )


def like(given: Any, blocks: Blocks, dtypes: list[Any]) -> Any:
    tensors = tuple(tensor_of(np.array(b, order="C"), dtype) for b, dtype in zip(blocks, dtypes))
    return tensors[0] if isinstance(given, tl.tensor) else tensors


def reduce(input: Any, axis: Any, combine_fn: Any, keep_dims: Any = False, **unused: Any) -> Any:
    tensors, dtypes, ufunc = taken_apart(input, combine_fn)
    axis, rank = tl.core._unwrap_if_constexpr(axis), len(tensors[0].shape)
    blocks: Blocks = [numbers_in(t.handle) if ufunc else t.handle.data for t in tensors]
    blocks = [b.ravel() if axis is None else np.moveaxis(b, axis, 0) for b in blocks]
    if ufunc:
        blocks = [handle_of(ufunc.reduce(blocks[0], keepdims=True), dtypes[0]).data]
    while len(blocks[0]) > 1:
        blocks = combined(combine_fn, [b[::2] for b in blocks], [b[1::2] for b in blocks], dtypes)
    if keep_dims:
        blocks = [
            b.reshape([1] * rank) if axis is None else np.moveaxis(b, 0, axis) for b in blocks
        ]
    return like(input, blocks if keep_dims else [b[0] for b in blocks], dtypes)


def scan(input: Any, axis: Any, combine_fn: Any, reverse: Any = False, **unused: Any) -> Any:
    tensors, dtypes, ufunc = taken_apart(input, combine_fn)
    axis, order = int(axis), slice(None, None, -1 if reverse else 1)
    blocks: Blocks = [numbers_in(t.handle) if ufunc else t.handle.data for t in tensors]
    blocks = [np.moveaxis(block, axis, 0)[order] for block in blocks]
    if ufunc:
        blocks = [handle_of(ufunc.accumulate(blocks[0]), dtypes[0]).data]
    # After each round, an element covers twice as many of those before it.
    apart = len(blocks[0]) if ufunc else 1
    while apart < len(blocks[0]):
        ends = combined(
            combine_fn, [b[:-apart] for b in blocks], [b[apart:] for b in blocks], dtypes
        )
        blocks = [np.concatenate([block[:apart], end]) for block, end in zip(blocks, ends)]
        apart *= 2
    return like(input, [np.moveaxis(block[order], 0, axis) for block in blocks], dtypes)
