"""Most of the interpreter's time goes into making the same types again. This keeps them."""

from __future__ import annotations

from typing import Any

import numpy as np
import triton.language as tl
from triton.runtime import interpreter

FIND_NUMPY_DTYPE = interpreter._get_np_dtype
NUMPY_DTYPES: dict[str, Any] = {}


def numpy_dtype(dtype: Any) -> Any:
    scalar = dtype.scalar
    if scalar.name not in NUMPY_DTYPES:
        NUMPY_DTYPES[scalar.name] = np.dtype(FIND_NUMPY_DTYPE(scalar))
    return NUMPY_DTYPES[scalar.name]


def keep_block_types() -> None:
    make, members = tl.block_type.__init__, {}

    def init(block: Any, element_ty: Any, shape: Any) -> None:
        key = element_ty.name, *map(tl.core._unwrap_if_constexpr, shape)
        if not all(type(extent) is int for extent in key[1:]):
            make(block, element_ty, shape)  # which says what is wrong
        elif key not in members:
            make(block, element_ty, shape)
            members[key] = dict(vars(block))
        else:
            vars(block).update(members[key])

    tl.block_type.__init__ = init


def keep_tensor_members() -> None:
    make, members = tl.tensor.__init__, {}

    def init(tensor: Any, handle: Any, type: Any) -> None:
        if type.name not in members:
            make(tensor, None, type)
            members[type.name] = dict(vars(tensor))
        vars(tensor).update(members[type.name], handle=handle)

    tl.tensor.__init__ = init


def install() -> None:
    interpreter._get_np_dtype = numpy_dtype
    interpreter.TensorHandle.__post_init__ = lambda handle: None
    keep_block_types()
    keep_tensor_members()
