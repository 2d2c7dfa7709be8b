"""What a function returns, as a flat list of leaves: tensors, numbers, and whatever else."""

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

from .._core import DTYPES, pack
from ..adapters import Unsupported, loaded, owner_of
from .objects import attributes, is_plain, is_users

NUMBER_DTYPES = {bool: "bool", int: "i64", float: "f64", complex: "c128"}
DEEPEST, MOST_OBJECTS = 64, 10_000
CONTAINERS = (tuple, list, set, frozenset, collections.deque)
# Classes whose repr() is all that there is to an instance, by their packages or their names.
PLAIN_PACKAGES = {"datetime", "pathlib", "uuid", "ipaddress", "zoneinfo"}
PLAIN_NAMES = {"dtype", "device", "layout", "memory_format", "qscheme", "finfo", "iinfo"}

Member = tuple[Any, str, Any]  # its key, the text that reaches it from its holder {}, and itself


@dataclasses.dataclass
class Opaque:
    """In place of a part of a result that cannot be compared."""

    reason: str


def is_described_by_repr(value: Any) -> bool:
    kind = type(value)
    if (
        value is None
        or value is ...
        or isinstance(value, (str, int, enum.Enum, range, slice, type))
    ):
        return True
    if callable(value) and is_importable(value):
        return True
    if kind is types.BuiltinFunctionType:
        return value.__self__ is None or inspect.ismodule(value.__self__)
    return has_plain_class(kind)


def is_importable(function: Any) -> bool:
    found: Any = sys.modules.get(str(getattr(function, "__module__", "")))
    for step in str(getattr(function, "__qualname__", "<none>")).split("."):
        found = getattr(found, step, None)
    return found is function


def has_plain_class(kind: type) -> bool:
    if kind is types.ModuleType or kind.__name__ == "ufunc" or hasattr(kind, "__members__"):
        return True
    return not is_users(kind) and any(
        str(base.__module__).partition(".")[0] in PLAIN_PACKAGES or base.__name__ in PLAIN_NAMES
        for base in kind.__mro__
    )


def holds_tensor(value: Any) -> bool:
    """At any depth of containers and attributes."""
    left, seen = [value], set()
    while left:
        value = left.pop()
        if owner_of(type(value)) and hasattr(value, "__setitem__"):
            return True
        if id(value) not in seen and type(value) is not float and not is_described_by_repr(value):
            seen.add(id(value))
            left += value if isinstance(value, CONTAINERS) else []
            left += dict.values(value) if isinstance(value, dict) else []
            left += attributes(value).values()
    return False


def attribute(name: str, item: Any) -> Member:
    return name, f"{{}}.{name}" if name.isidentifier() else f"getattr({{}}, {name!r})", item


def object_members(value: Any) -> list[Member] | None:
    """Of a library's object, private attributes may follow the layout, as a cache or a flag does.
    Only the tensors among them are compared."""
    kind, held = type(value), attributes(value)
    if inspect.isroutine(value) or inspect.isgenerator(value):
        return None
    for adapter in loaded():
        tensors = adapter.held_tensors(value)
        if tensors is not None:
            own = [attribute(name, item) for name, item in held.items() if owner_of(type(item))]
            return own + [(n, f"{{}}.state_dict().get({n!r})", t) for n, t in tensors]
    is_own = is_users(kind) and is_plain(kind)
    if is_own and all(is_users(base) or "__init__" not in vars(base) for base in kind.__mro__[:-1]):
        return [attribute(name, item) for name, item in held.items()]
    if hasattr(kind, "to_numpy") and not any(owner_of(type(item)) for item in held.values()):
        return [("values", "{}.to_numpy()", value.to_numpy())]  # a data frame
    found = []
    for name, item in held.items():
        if owner_of(type(item)) or not name.startswith("_"):
            found.append(attribute(name, item))
        elif holds_tensor(item):
            found.append(attribute(name, Opaque(f"it is private to a {kind.__name__}")))
    return found if holds_tensor(value) or (found and is_users(kind)) else None


def mapping_members(value: Mapping[Any, Any]) -> list[Member]:
    return [
        (key, f"{{}}[{key!r}]" if type(key) in (str, int) else f"list({{}}.values())[{i}]", item)
        for i, (key, item) in enumerate(value.items())
    ]


def members(value: Any) -> list[Member] | None:
    """Or None for a leaf."""
    if isinstance(value, (tuple, list, collections.deque)):
        return [(i, f"{{}}[{i}]", item) for i, item in enumerate(value)]
    if isinstance(value, Mapping):
        return mapping_members(value)
    if dataclasses.is_dataclass(type(value)):
        names = [field.name for field in dataclasses.fields(value) if hasattr(value, field.name)]
        fields = {name: getattr(value, name) for name in names}
        return [attribute(name, item) for name, item in {**fields, **attributes(value)}.items()]
    if isinstance(value, (float, complex, bytes, bytearray)) or is_described_by_repr(value):
        return None
    if hasattr(value, "toarray"):  # SciPy's sparse matrices
        return [("dense", "{}.toarray()", value.toarray())]
    return object_members(value)


def simplified(value: Any) -> tuple[str, Any]:
    """An equivalent that is easier to take apart, and the text that makes it of {}."""
    if owner_of(type(value)):  # of text, objects or records
        dtype = value.dtype
        if getattr(dtype, "names", None):
            text = f"dict((name, {{}}[name]) for name in {dtype.names})"
            return text, {name: value[name] for name in dtype.names}
        if getattr(dtype, "kind", "") in ("U", "S", "O", "T", "V") and hasattr(value, "tolist"):
            return "{}.tolist()", value.tolist()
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


class Walk:
    """A part that is reached twice counts twice, since a function may share it on one layout and
    copy it on another. Among cycles, or very many objects, that would not end."""

    def __init__(self, direct: bool) -> None:
        self.direct = direct
        self.ancestors: list[int] = []
        self.seen: dict[int, Any] = {}
        self.objects = 0
        self.visits_once = False

    def leaves(self, value: Any, name: str, access: str) -> Iterator[tuple[str, str, Any]]:
        adapter = owner_of(type(value))
        if type(value) in NUMBER_DTYPES or (adapter and value.dtype in adapter.dtypes):
            yield name, access, value
            return
        key, is_container = id(value), isinstance(value, (tuple, list, Mapping))
        self.objects += not is_container and key in self.seen
        self.visits_once |= key in self.ancestors or self.objects > MOST_OBJECTS
        if self.visits_once and key in self.seen:
            return
        given = value
        try:
            step, value = simplified(value)
            access = step.replace("{}", access, 1)
            inside = None if owner_of(type(value)) else self._members(value)
        except Exception as error:
            value, inside = Opaque(f"reading it raises {type(error).__name__}"), None
        if inside and len(self.ancestors) >= DEEPEST:
            value, inside = Opaque(f"it lies over {DEEPEST} levels deep"), None
        if inside is None:
            yield name, access, value
            return
        if inside:
            self.seen[key] = given
        self.ancestors.append(key)
        for part, step, item in inside:
            yield from self.leaves(item, f"{name}.{part}", step.replace("{}", access, 1))
        self.ancestors.pop()

    def _members(self, value: Any) -> list[Member] | None:
        if isinstance(value, Opaque):
            return None
        is_object = not (isinstance(value, (tuple, list, Mapping)) or hasattr(value, "toarray"))
        if self.direct and is_object and not dataclasses.is_dataclass(value):
            held = attributes(value).items()
            return [attribute(name, item) for name, item in held if owner_of(type(item))] or None
        inside = members(value)
        has_indices = isinstance(value, Mapping) and any(
            isinstance(k, numbers.Integral) for k in value
        )
        if inside and has_indices and not self.direct:  # which may be computed, unlike names
            inside.append(("keys", "str(sorted(map(str, {})))", str(sorted(map(str, value)))))
        return inside


def walk(value: Any, direct: bool = False) -> list[tuple[str, str, Any]]:
    """Each leaf with its name and the text that reaches it. If `direct`, an object counts only for
    those of its attributes that are tensors."""
    return list(Walk(direct).leaves(value, "result", "result"))


def leaves_of(value: Any, direct: bool = False) -> list[Any]:
    adapter = owner_of(type(value))
    if adapter and value.dtype in adapter.dtypes:
        return [value]
    return [leaf for _, _, leaf in walk(value, direct)]


@dataclasses.dataclass(frozen=True)
class Form:
    """All about a leaf but its numbers. If it has none, `dtype` is empty."""

    dtype: str
    shape: tuple[int, ...]
    kind: str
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
        kind = str(leaf.dtype)
        try:
            dtype = adapter.describe(leaf)
        except Unsupported as error:
            leaf = adapter.strided(leaf)
            if leaf is None:
                return Form("", (), kind, f"it is {str(error).partition(';')[0]}"), b""
            dtype = adapter.dtypes[leaf.dtype]
        return Form(dtype, tuple(leaf.shape), kind), adapter.to_bytes(leaf)
    dtype = NUMBER_DTYPES.get(type(leaf), "")
    if dtype and (dtype != "i64" or abs(leaf) < 1 << 63):
        # It gets the kind of NumPy's scalar, since max(0.0, x.sum()) gives either, by a rounding.
        return Form(dtype, (), DTYPES[dtype].numpy_name.rstrip("_")), pack(dtype, [leaf])
    if isinstance(leaf, (bytes, bytearray)):
        return Form("u8", (len(leaf),), "bytes"), bytes(leaf)
    return Form("", (), repr(leaf)) if is_described_by_repr(leaf) else opaque_form(leaf), b""
