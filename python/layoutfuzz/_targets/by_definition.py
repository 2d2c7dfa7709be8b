"""The operations that are not checked, because their results depend on the layout by definition."""

from __future__ import annotations

import re
import types
from typing import Any

# Each reason, and the operations that have it.
REASONS = {
    "it addresses the storage by strides of its own": r"as_strided(_copy|_scatter)?",
    "it reinterprets the storage, whatever the strides were": r"resize(_as)?",
    "it is defined to refuse strides that cannot express its result": r"view(_as|_as_complex)?",
    "it reports the layout": r"is_contiguous|stride|storage_offset|data_ptr",
    "it reports whether memory is shared": r"(may_share|shares)_memory|is_set_to",
}


def reason_for(name: str) -> str | None:
    """Of a framework's operation, its in-place form included."""
    return next((why for why, ops in REASONS.items() if re.fullmatch(f"({ops})_?", name)), None)


def reason_to_leave(function: Any) -> str | None:
    """Only the framework's own function is exempt. A function that calls it is checked as usual."""
    is_native = isinstance(function, (types.BuiltinFunctionType, types.MethodDescriptorType))
    owner = getattr(function, "__objclass__", None) or type(getattr(function, "__self__", None))
    packages = {str(getattr(o, "__module__", "")).partition(".")[0] for o in (function, owner)}
    if "numpy" in packages or "paddle" in packages or (is_native and "torch" in packages):
        name = getattr(function, "__name__", "")
        # np.resize() is no such operation: it repeats the values, unlike the method of that name.
        return None if name == "resize" and not is_native else reason_for(name)
    return None
