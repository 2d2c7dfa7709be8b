"""Takes what a function returns apart into a flat list of leaves, and reads each leaf.

A leaf is a tensor or a number, which the core compares; a value that its repr() describes, which
must be equal; or something opaque, which is not compared and gets a warning.
"""

from __future__ import annotations

import array
import collections
import dataclasses
import enum
import inspect
import numbers
import sys
import types
from collections.abc import ItemsView, Iterator, KeysView, Mapping, ValuesView
from typing import Any

from .._core import DTYPES, EIGHT_BIT_FLOATS, OPAQUE, pack
from ..adapters import Unsupported, loaded, owner_of
from .objects import attributes, is_plain, is_users
from .walk import DEEPEST, Member, Walk, attribute_members, item_members, reachable

NUMBER_DTYPES = {bool: "bool", int: "i64", float: "f64", complex: "c128"}
MOST_REPEATS = 10_000  # of objects in one result
CONTAINERS = (tuple, list, set, frozenset, collections.deque)
# Classes whose repr() says all about an instance: these, and libraries' by package or by name.
PLAIN_TYPES = (type(None), type(...), str, int, enum.Enum, range, slice, type)
PLAIN_PACKAGES = {"datetime", "pathlib", "uuid", "ipaddress", "zoneinfo"}
PLAIN_NAMES = {"dtype", "device", "layout", "memory_format", "qscheme", "finfo", "iinfo"}


@dataclasses.dataclass
class Opaque:
    """Stands in for a part of a result that cannot be compared."""

    reason: str


def is_importable(function: Any) -> bool:
    found: Any = sys.modules.get(str(getattr(function, "__module__", "")))
    for step in str(getattr(function, "__qualname__", "<none>")).split("."):
        found = getattr(found, step, None)
    return found is function


def is_described_by_repr(value: Any) -> bool:
    kind = type(value)
    if isinstance(value, PLAIN_TYPES) or (callable(value) and is_importable(value)):
        return True
    if kind is types.BuiltinFunctionType:
        return value.__self__ is None or inspect.ismodule(value.__self__)
    if kind is types.ModuleType or kind.__name__ == "ufunc" or hasattr(kind, "__members__"):
        return True
    return not is_users(kind) and any(
        str(base.__module__).partition(".")[0] in PLAIN_PACKAGES or base.__name__ in PLAIN_NAMES
        for base in kind.__mro__
    )


def stored_in(value: Any) -> list[Any]:
    if type(value) is float or is_described_by_repr(value):
        return []
    items = dict.values(value) if isinstance(value, dict) else []
    return [*(value if isinstance(value, CONTAINERS) else items), *attributes(value).values()]


def holds_tensor(value: Any) -> bool:
    """At any depth of containers and attributes. NumPy's scalars do not count."""
    parts = reachable([value], stored_in)
    return any(owner_of(type(part)) and hasattr(part, "__setitem__") for part in parts)


def tensor_attributes(value: Any) -> list[Member]:
    return attribute_members({n: v for n, v in attributes(value).items() if owner_of(type(v))})


def object_members(value: Any) -> list[Member] | None:
    """A private attribute of a library's object may rightly depend on the layout, as a cache or a
    flag does. So of those, only tensors are compared."""
    kind, held = type(value), attributes(value)
    if inspect.isroutine(value) or inspect.isgenerator(value):
        return None
    for adapter in loaded():
        tensors = adapter.held_tensors(value)
        if tensors is not None:
            state = [(name, f"{{}}.state_dict().get({name!r})", item) for name, item in tensors]
            return tensor_attributes(value) + state
    is_own = is_users(kind) and is_plain(kind)
    if is_own and all(is_users(base) or "__init__" not in vars(base) for base in kind.__mro__[:-1]):
        return attribute_members(held)
    if hasattr(kind, "to_numpy") and not tensor_attributes(value):
        return [("values", "{}.to_numpy()", value.to_numpy())]  # a data frame
    found = {}
    for name, item in held.items():
        if owner_of(type(item)) or not name.startswith("_"):
            found[name] = item
        elif holds_tensor(item):
            found[name] = Opaque(f"it is private to a {kind.__name__}")
    return attribute_members(found) if holds_tensor(value) or (found and is_users(kind)) else None


def members_of(value: Any, direct: bool) -> list[Member] | None:
    """Or None for a leaf."""
    if owner_of(type(value)) or isinstance(value, Opaque):
        return None
    items = item_members(value)
    if items is not None:
        # Keys that are integers may have been computed, unlike names, so they are compared too.
        keys = value if isinstance(value, Mapping) and not direct else []
        if any(isinstance(key, numbers.Integral) for key in keys):
            items.append(("keys", "str(sorted(map(str, {})))", str(sorted(map(str, keys)))))
        return items
    if dataclasses.is_dataclass(type(value)):
        names = [field.name for field in dataclasses.fields(value) if hasattr(value, field.name)]
        return attribute_members({name: getattr(value, name) for name in names} | attributes(value))
    if isinstance(value, (float, complex, bytes, bytearray)) or is_described_by_repr(value):
        return None
    if hasattr(value, "toarray"):  # SciPy's sparse matrices
        return [("dense", "{}.toarray()", value.toarray())]
    return (tensor_attributes(value) or None) if direct else object_members(value)


def simplified(value: Any) -> tuple[str, Any]:
    """An equivalent that is easier to take apart, and the text that makes it from {}."""
    if owner_of(type(value)):  # an array of text, objects or records
        dtype = value.dtype
        if getattr(dtype, "names", None):
            text = f"dict((name, {{}}[name]) for name in {dtype.names})"
            return text, {name: value[name] for name in dtype.names}
        if getattr(dtype, "kind", "") in ("U", "S", "O", "T", "V") and hasattr(value, "tolist"):
            return "{}.tolist()", value.tolist()
    elif hasattr(
        type(value), "isnative"
    ):  # NumPy's dtype, whose byte order may follow an operand's
        return '{}.newbyteorder("=")', value.newbyteorder("=")
    elif isinstance(value, (set, frozenset)):
        if all(isinstance(item, numbers.Real) for item in value):
            return "sorted({})", sorted(value)
        if all(is_described_by_repr(leaf) for leaf in leaves_of(list(value))):
            return "sorted({}, key=repr)", sorted(value, key=repr)
    elif isinstance(value, (KeysView, ValuesView, ItemsView)):
        return "list({})", list(value)
    elif isinstance(value, (array.array, memoryview)):
        return "{}.tolist()", value.tolist()
    elif isinstance(value, numbers.Number) and not isinstance(value, (int, enum.Enum)):
        # A Fraction or a Decimal may come from floats, and then has their rounding.
        kind: Any = complex if isinstance(value, complex) else float
        return f"{kind.__name__}({{}})", kind(value)
    return "{}", value


class ResultWalk(Walk):
    """If `direct`, an object counts only for those of its attributes that are tensors,
    and an array of opaque elements is a leaf."""

    def __init__(self, direct: bool) -> None:
        super().__init__()
        self.direct, self.repeats = direct, 0
        self.leaves: list[tuple[str, str, Any]] = []

    def enters_again(self, value: Any) -> bool:
        """A part that is reached twice counts twice, since a function may share it on one layout
        and copy it on another. With cycles, or very many shared objects, that would never end."""
        self.repeats += not isinstance(value, (tuple, list, Mapping))
        return not self.cyclic and self.repeats <= MOST_REPEATS

    def enter(self, value: Any, path: str, access: str) -> list[Member] | None:
        adapter, step, members = owner_of(type(value)), "{}", None
        is_tensor = adapter and (
            value.dtype in adapter.dtypes or (self.direct and adapter.as_opaque(value))
        )
        if not (type(value) in NUMBER_DTYPES or is_tensor):
            try:
                step, value = simplified(value)
                members = members_of(value, self.direct)
            except Exception as error:
                value = Opaque(f"reading it raises {type(error).__name__}")
        if members and len(self.ancestors) >= DEEPEST:
            value, members = Opaque(f"it lies over {DEEPEST} levels deep"), None
        if members is None:
            self.leaves.append((path, step.replace("{}", access, 1), value))
            return None
        return [(key, inner.replace("{}", step, 1), item) for key, inner, item in members]


def walk(value: Any, direct: bool = False) -> list[tuple[str, str, Any]]:
    """Each leaf, after its name and the text that reaches it."""
    walker = ResultWalk(direct)
    walker.visit(value, "result", "result")
    return walker.leaves


def leaves_of(value: Any, direct: bool = False) -> list[Any]:
    adapter = owner_of(type(value))
    if adapter and value.dtype in adapter.dtypes:  # the usual result, which needs no walk
        return [value]
    return [leaf for _, _, leaf in walk(value, direct)]


@dataclasses.dataclass(frozen=True)
class Form:
    """All about a leaf but its numbers. If it has none, `dtype` is empty."""

    dtype: str
    shape: tuple[int, ...]
    kind: str  # the framework's name for the dtype, or else the leaf's repr() or class
    opaque: str = ""  # why nothing but its kind can be compared

    @property
    def is_informative(self) -> bool:
        """Whether comparing it proves anything."""
        return not self.opaque and self.kind != "None"

    def __str__(self) -> str:
        return f"{self.kind} of shape {self.shape}" if self.shape else self.kind


def opaque_form(leaf: Any) -> Form:
    if isinstance(leaf, Opaque):
        return Form("", (), "an opaque part", leaf.reason)
    kind = f"a {type(leaf).__name__}"
    if isinstance(leaf, Iterator):
        return Form("", (), kind, "it is an iterator; return a list of its items")
    if inspect.isroutine(leaf):
        return Form("", (), kind, "it is a function; return what it gives")
    return Form("", (), kind, f"the contents of its {type(leaf).__name__} are hidden")


def read(leaf: Any) -> tuple[Form, bytes]:
    adapter = owner_of(type(leaf))
    if adapter:
        kind = str(adapter.dtype_of(leaf))
        try:
            dtype = adapter.describe(leaf)
        except Unsupported as error:
            leaf = adapter.strided(leaf)
            if leaf is None:
                return Form("", (), kind, f"it is {str(error).partition(';')[0]}"), b""
            dtype = adapter.dtypes[leaf.dtype]
        if dtype in EIGHT_BIT_FLOATS:  # stored cases of examples have such a result as f32
            leaf, dtype = adapter.widened(leaf), "f32"
        return Form(dtype, tuple(leaf.shape), kind), adapter.to_bytes(leaf)
    dtype = NUMBER_DTYPES.get(type(leaf), "")
    if dtype and (dtype != "i64" or abs(leaf) < 1 << 63):
        # It has the form of NumPy's scalar: rounding decides which one max(0.0, x.sum()) gives.
        return Form(dtype, (), DTYPES[dtype].numpy_name.rstrip("_")), pack(dtype, [leaf])
    if isinstance(leaf, (bytes, bytearray)):
        return Form("u8", (len(leaf),), "bytes"), bytes(leaf)
    return Form("", (), repr(leaf)) if is_described_by_repr(leaf) else opaque_form(leaf), b""


def read_as(leaf: Any, declared: str) -> tuple[Form, bytes]:
    """As read(), for a result whose dtype a signature declares. It may be opaque, or of 8 bits."""
    adapter = owner_of(type(leaf))
    if adapter and declared in OPAQUE and (opaque := adapter.as_opaque(leaf)):
        return Form(*opaque, opaque[0]), adapter.to_bytes(leaf)
    if adapter and (dtype := adapter.dtypes.get(leaf.dtype, "")) in EIGHT_BIT_FLOATS:
        return Form(dtype, tuple(leaf.shape), str(leaf.dtype)), adapter.to_bytes(leaf)
    return read(leaf)
