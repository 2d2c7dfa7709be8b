"""The operations that are not checked, because their results depend on the layout by definition."""

from __future__ import annotations

import re
import types
from collections.abc import Mapping, Sequence
from typing import Any

# Each reason, and the operations that have it.
REASONS = {
    "it addresses the storage by strides of its own": r"as_strided(_copy|_scatter)?",
    "it reinterprets the storage, whatever the strides were": r"resize(_as)?",
    "it is defined to refuse strides that cannot express its result": r"view(_as|_as_complex)?",
    "it reports the layout": (
        r"is_contiguous|isfortran|dim_order|stride|storage_offset|data_ptr|byte_bounds|header_data\w+"
    ),
    "it reads the bytes as they lie in memory": r"ndarray|frombuffer|[gs]etfield",
    "it reports whether memory is shared": r"(may_share|shares)_memory|is_set_to",
}
TAKE_AN_ORDER = r"ravel|flatten|reshape|tobytes"
KEEP_THE_LAYOUT = r"\w+_like|(as\w*)?array|copy|clone|require|from_?(buffer|numpy|dlpack)"


def reason_for(name: str) -> str | None:
    """Of a framework's operation, its in-place form included."""
    return next((why for why, ops in REASONS.items() if re.fullmatch(f"({ops})_?", name)), None)


def frameworks_name(function: Any) -> str:
    """Empty unless it is a framework's own function."""
    is_native = isinstance(function, (types.BuiltinFunctionType, types.MethodDescriptorType))
    owner = getattr(function, "__objclass__", None) or type(getattr(function, "__self__", None))
    packages = {str(getattr(o, "__module__", "")).partition(".")[0] for o in (function, owner)}
    if "numpy" in packages or "paddle" in packages or (is_native and "torch" in packages):
        name = getattr(function, "__name__", "")
        # np.resize() is no such operation: it repeats the values, unlike the method of that name.
        return "" if name == "resize" and not is_native else name
    return ""


def reason_to_leave(
    function: Any, args: Sequence[Any] = (), kwargs: Mapping[str, Any] | None = None
) -> str | None:
    """Only the framework's own function is exempt. A function that calls it is checked as usual.
    Given the arguments, it also knows the options that ask for the order in memory."""
    name, kwargs = frameworks_name(function), kwargs or {}
    options = [value.upper() for value in (*args, *kwargs.values()) if isinstance(value, str)]
    if re.fullmatch(TAKE_AN_ORDER, name) and {"K", "A"}.intersection(options):
        return "it is asked for the order in memory"
    if name and kwargs.get("copy") is False and name in ("array", "asarray", "reshape"):
        return "it is asked to refuse a layout that needs a copy"
    return reason_for(name)


def follows_layout(function: Any) -> bool:
    """Whether some call of it rightly gives other values on another layout."""
    name = frameworks_name(function)
    return bool(reason_for(name) or re.fullmatch(f"{TAKE_AN_ORDER}|{KEEP_THE_LAYOUT}", name))
