"""tl.make_block_ptr, which many kernels use and the newest Triton lacks, as blocks of pointers."""

from __future__ import annotations

import dataclasses
import functools
import math
from typing import Any

import triton.language as tl


def listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, (tuple, list, tl.tuple)) else [value]


@dataclasses.dataclass
class BlockPointer:
    base: Any
    shape: Any
    strides: Any
    offsets: Any
    block_shape: Any
    order: Any  # only a hint

    @property
    def dtype(self) -> Any:
        return self.base.dtype

    type = dtype

    def advance(self, offsets: Any) -> BlockPointer:
        moved = [a + b for a, b in zip(listed(self.offsets), listed(offsets))]
        return dataclasses.replace(self, offsets=moved)

    def lanes(self, boundary_check: Any) -> tuple[Any, Any]:
        """The pointers, and their mask or None. These are computed in 64 bits."""
        pointers, mask, block = self.base, None, listed(self.block_shape)
        for dim, size in enumerate(block):
            index = tl.arange(0, size).to(tl.int64) + listed(self.offsets)[dim]
            index = index.reshape([size if d == dim else 1 for d in range(len(block))])
            pointers = pointers + index * listed(self.strides)[dim]
            if dim in listed(boundary_check):
                inside = (index >= 0) & (index < listed(self.shape)[dim])
                mask = inside if mask is None else mask & inside
        return pointers, mask


def install() -> None:
    load, store = tl.load, tl.store

    @functools.wraps(load)
    def load_any(pointer: Any, *args: Any, **kwargs: Any) -> Any:
        if not isinstance(pointer, BlockPointer):
            return load(pointer, *args, **kwargs)
        given = dict(zip(("mask", "other", "boundary_check", "padding_option"), args)) | kwargs
        pointers, mask = pointer.lanes(given.get("boundary_check", ()))
        padding = math.nan if given.get("padding_option") == "nan" else 0
        return load(pointers) if mask is None else load(pointers, mask, padding)

    @functools.wraps(store)
    def store_any(pointer: Any, value: Any, *args: Any, **kwargs: Any) -> Any:
        if not isinstance(pointer, BlockPointer):
            return store(pointer, value, *args, **kwargs)
        given = dict(zip(("mask", "boundary_check"), args)) | kwargs
        pointers, mask = pointer.lanes(given.get("boundary_check", ()))
        return store(pointers, value, mask)

    tl.load, tl.store, tl.make_block_ptr = load_any, store_any, BlockPointer
    tl.advance = lambda base, offsets: base.advance(offsets)
