"""What a function returns, as a flat list of leaves: tensors, numbers, and whatever else."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

from ._core import pack
from .adapters import Unsupported, owner_of

NUMBER_DTYPES = {bool: "bool", int: "i64", float: "f64", complex: "c128"}
# max(0.0, x.sum()) gives either kind of number, by a rounding.
NUMPY_NAMES = {"bool": "bool", "i64": "int64", "f64": "float64", "c128": "complex128"}
DEEPEST = 8


def members(value: Any) -> Iterator[tuple[Any, str, Any]] | None:
    """Each with its key and the text that reaches it, or None for a leaf."""
    if isinstance(value, (tuple, list)):
        return ((i, f"[{i}]", item) for i, item in enumerate(value))
    if isinstance(value, Mapping):
        return ((key, f"[{key!r}]", item) for key, item in value.items())
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        names = [field.name for field in dataclasses.fields(value)]
    elif hasattr(value, "toarray"):  # SciPy's sparse matrices
        return iter([("dense", ".toarray()", value.toarray())])
    else:
        held = getattr(value, "__dict__", {})
        names = [name for name, item in held.items() if owner_of(type(item))]
    return ((name, f".{name}", getattr(value, name)) for name in names) if names else None


def walk(
    value: Any, name: str = "result", access: str = "result", depth: int = 0
) -> Iterator[tuple[str, str, Any]]:
    """Each leaf with its name and the text that reaches it."""
    inside = None if owner_of(type(value)) or depth > DEEPEST else members(value)
    if inside is None:
        yield name, access, value
        return
    for key, step, item in inside:
        yield from walk(item, f"{name}.{key}", access + step, depth + 1)


def leaves_of(value: Any) -> list[Any]:
    return [value] if owner_of(type(value)) else [leaf for _, _, leaf in walk(value)]


@dataclasses.dataclass(frozen=True)
class Form:
    """All about a leaf but its numbers. If it has none, `dtype` is empty."""

    dtype: str
    shape: tuple[int, ...]
    kind: str

    @property
    def tells(self) -> bool:
        """Whether comparing it proves anything."""
        return bool(self.dtype) or not (self.kind == "None" or self.kind.startswith("a "))

    def __str__(self) -> str:
        return f"{self.kind} of shape {self.shape}" if self.shape else self.kind


def read(leaf: Any) -> tuple[Form, bytes]:
    adapter = owner_of(type(leaf))
    if adapter:
        kind = str(leaf.dtype)
        try:
            dtype = adapter.describe(leaf)
        except Unsupported:
            leaf = adapter.strided(leaf)
            if leaf is None:
                return Form("", (), kind), b""
            dtype = adapter.dtypes[leaf.dtype]
        return Form(dtype, tuple(leaf.shape), kind), adapter.to_bytes(leaf)
    dtype = NUMBER_DTYPES.get(type(leaf), "")
    if dtype and (dtype != "i64" or abs(leaf) < 1 << 63):
        return Form(dtype, (), NUMPY_NAMES[dtype]), pack(dtype, [leaf])
    if isinstance(leaf, (bytes, bytearray)):
        return Form("u8", (len(leaf),), "bytes"), bytes(leaf)
    is_plain = leaf is None or isinstance(leaf, (str, int))
    return Form("", (), repr(leaf) if is_plain else f"a {type(leaf).__name__}"), b""
