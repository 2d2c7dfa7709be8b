"""Operations whose meaning is a statement about memory. No other operation is exempt."""

from __future__ import annotations

import types
from typing import Any

BY_STORAGE = "it addresses the storage by strides of its own"
BY_VIEW = "it is defined to refuse strides that cannot express its result"
BY_REPORT = "it reports the layout"

REASONS = {
    "as_strided": BY_STORAGE,
    "as_strided_copy": BY_STORAGE,
    "as_strided_scatter": BY_STORAGE,
    "resize": "it reinterprets the storage, whatever the strides were",
    "resize_as": "it reinterprets the storage, whatever the strides were",
    "view": BY_VIEW,
    "view_as": BY_VIEW,
    "view_as_complex": BY_VIEW,
    "is_contiguous": BY_REPORT,
    "stride": BY_REPORT,
    "storage_offset": BY_REPORT,
    "data_ptr": BY_REPORT,
}


def reason_for(name: str) -> str | None:
    """Of a framework's operation, its in-place form included."""
    return REASONS.get(name.removesuffix("_"))


def reason_to_leave(function: Any) -> str | None:
    """Only for the framework's own function: one that calls it is held to its results."""
    is_native = isinstance(function, (types.BuiltinFunctionType, types.MethodDescriptorType))
    owner = getattr(function, "__objclass__", None) or type(getattr(function, "__self__", None))
    packages = {str(getattr(o, "__module__", "")).partition(".")[0] for o in (function, owner)}
    if "numpy" in packages or "paddle" in packages or (is_native and "torch" in packages):
        name = getattr(function, "__name__", "")
        return None if name == "resize" and not is_native else reason_for(name)
    return None
