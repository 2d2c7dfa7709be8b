"""One example call, in the terms of layoutfuzz.check()."""

from collections.abc import Callable
from typing import Any, NamedTuple


class Call(NamedTuple):
    name: str
    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    grad: bool


def call(
    name: str, function: Callable[..., Any], /, *args: Any, grad: bool = False, **kwargs: Any
) -> Call:
    """Describes function(*args, **kwargs), and with `grad` its backward pass too."""
    return Call(name, function, args, kwargs, grad)
