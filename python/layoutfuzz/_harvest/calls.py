"""One call's arguments: what sets them apart from another call's, and their pickle."""

from __future__ import annotations

import functools
import importlib
import io
import math
import os
import pickle
import re
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

MOST_BYTES = 8 << 20  # of one call, before compression
MOST_ITEMS, DEEPEST = 8, 3  # of an argument that are looked at
QUICK_ELEMENTS = 1 << 12
TENSOR_CLASSES = {
    ("numpy", "ndarray"),
    ("numpy", "memmap"),
    ("torch", "Tensor"),
    ("torch", "Parameter"),
    ("paddle", "Tensor"),
    ("mlx", "array"),
}
NO_NUMBERS = re.compile(r"[<>|\[{(]|object|datetime|timedelta|String")  # starts of dtypes' names
PATH = re.compile(r"(~|\.{0,2})/\S|\w+://")
TOO_LARGE = f"its arguments take over {MOST_BYTES >> 20} MiB"


class Unfit(Exception):
    """Says why a call is not recorded."""


class Outline(NamedTuple):
    features: frozenset[str]  # what may give the call a code path of its own
    shapes: list[tuple[int, ...]]
    names_a_file: bool


@functools.cache
def is_tensor_class(kind: Any) -> bool:
    return (str(kind.__module__).partition(".")[0], kind.__name__) in TENSOR_CLASSES


@functools.lru_cache(maxsize=256)
def dtype_text(dtype: Any) -> str:
    """Empty unless it holds numbers."""
    text = str(dtype if getattr(dtype, "isnative", True) else dtype.newbyteorder())
    return "" if NO_NUMBERS.match(text) else text


def parts(value: Any, place: str, depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Only the built-in containers' own methods are used, so none of the program's code runs."""
    kind = type(value)
    items: Any = None
    if issubclass(kind, (list, tuple)):
        items = enumerate((list if issubclass(kind, list) else tuple).__iter__(value))
    elif issubclass(kind, dict):
        items = dict.items(value)
    elif hasattr(kind, "__dataclass_fields__") and kind.__dictoffset__:
        items = vars(value).items()
    if items is None or depth == DEEPEST:
        yield place, value
        return
    for _, (key, item) in zip(range(MOST_ITEMS), items):
        step = key if type(key) is str else min(key, 1) if type(key) is int else ""
        yield from parts(item, f"{place}.{step}", depth + 1)


def option_text(value: Any) -> str:
    kind = type(value)
    if kind is int:
        return str(value) if -2 <= value <= 3 else "negative" if value < 0 else "positive"
    return repr(value)[:24] if kind in (bool, str) else kind.__name__


def outline_of(args: Sequence[Any], kwargs: Mapping[str, Any], is_method: bool) -> Outline | None:
    """None if no argument is a tensor of numbers."""
    features, shapes, names_a_file = set(), [], False
    for key, argument in (*enumerate(args), *kwargs.items()):
        for place, value in parts(argument, str(key)):
            kind: Any = type(value)
            if not is_tensor_class(kind):
                features.add(f"{place} is {option_text(value)}")
                is_path = PATH.match(value) if kind is str else issubclass(kind, os.PathLike)
                names_a_file |= bool(is_path)
            elif dtype := dtype_text(value.dtype):
                shape = tuple(value.shape)
                shapes.append(shape)
                features |= {f"{place} has {dtype}", f"{place} has rank {len(shape)}"}
                if len(shape) - shape.count(1) > 1:
                    features.add(f"{place} can be permuted")
    if not shapes:
        return None
    counts = list(map(math.prod, shapes))
    if max(counts) < 2:  # few layouts apply, so any other call is better
        return Outline(frozenset(), shapes, names_a_file)
    features |= {"is quick"} if sum(counts) <= QUICK_ELEMENTS else set()
    if is_method and type(args[0]).__dictoffset__:
        options = list(vars(args[0]).items())[: 4 * MOST_ITEMS]
        features |= {f"self.{k} is {option_text(v)}" for k, v in options if type(v) in (bool, str)}
    return Outline(frozenset(features), shapes, names_a_file)


def is_traced() -> bool:
    """Whether PyTorch would show the copying of a tensor to a tracer or a mode."""
    core = getattr(sys.modules.get("torch"), "_C", None)
    probes = "_get_tracing_state", "_len_torch_dispatch_stack", "_len_torch_function_stack"
    return any(getattr(core, probe, bool)() for probe in probes)


class LimitedBuffer(io.BytesIO):
    def write(self, data: Any) -> int:
        if self.tell() + memoryview(data).nbytes > MOST_BYTES:
            raise Unfit(TOO_LARGE)
        return super().write(data)


@functools.cache
def pickler_class() -> Any:
    """With cloudpickle, lambdas and local classes can be stored too."""
    try:
        base: Any = importlib.import_module("cloudpickle").Pickler
    except ImportError:
        base = pickle.Pickler

    class Pickler(base):  # type: ignore[misc]
        def reducer_override(self, value: Any) -> Any:
            kind: Any = type(value)
            if is_tensor_class(kind) and math.prod(value.shape) > MOST_BYTES:
                raise Unfit(TOO_LARGE)
            if kind.__name__ == "Tensor" and kind.__module__ == "torch":
                # Its own pickle has all of its storage, and its device.
                plain = value.detach().to("cpu", copy=True).requires_grad_(value.requires_grad)
                return plain.__reduce_ex__(4)
            if base is not pickle.Pickler:
                return super().reducer_override(value)
            if getattr(value, "__module__", None) == "__main__":
                raise Unfit("an argument is defined in the main script; cloudpickle can store it")
            return NotImplemented

    return Pickler


def dumped(value: Any) -> bytes:
    buffer = LimitedBuffer()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        pickler_class()(buffer, 4).dump(value)
    return buffer.getvalue()


def pickled(args: Sequence[Any], kwargs: Mapping[str, Any]) -> bytes:
    """Raises Unfit."""
    try:
        return dumped((args, kwargs))
    except Unfit:
        raise
    except Exception as error:
        kinds = ", ".join(type(value).__name__ for value in (*args, *kwargs.values()))
        raise Unfit(
            f"an argument cannot be pickled ({str(error)[:120]}; they are {kinds})"
        ) from None
