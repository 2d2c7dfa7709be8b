"""example() and target(), which declare targets for the commands and the pytest plugin to find."""

from __future__ import annotations

import functools
import math
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar, Union

from .. import adapters
from .._core import PACKAGE
from .by_example import ExampleTarget
from .by_signature import SignatureRunner, SignatureTarget
from .example import Example
from .runner import Settings

Target = Union[ExampleTarget, SignatureTarget]
Function = TypeVar("Function", bound=Callable[..., Any])

DECLARED: list[Target] = []


def name_of(function: Any) -> str:
    while isinstance(function, functools.partial):
        function = function.func
    names = [getattr(function, key, None) for key in ("__qualname__", "__name__")]
    name = next((name for name in names if isinstance(name, str)), type(function).__qualname__)
    return name.removeprefix("_VariableFunctionsClass.")[-100:]


def settings_for(
    function: Any, name: str | None, rtol: float | None, atol: float | None, grad: bool
) -> Settings:
    if not callable(function):
        raise TypeError(f"the function under test is a {type(function).__name__}, not a callable")
    if not all(value is None or 0 <= value < math.inf for value in (rtol, atol)):
        raise ValueError("rtol and atol must be finite and not negative")
    caller = sys._getframe()
    while caller.f_back and caller.f_code.co_filename.startswith(f"{PACKAGE}/"):
        caller = caller.f_back
    # To the core, two zeros mean that no tolerance was given. So a given 0 becomes almost 0.
    atol = atol or (0 if rtol is None and atol is None else sys.float_info.min)
    file, line = caller.f_code.co_filename, caller.f_lineno
    return Settings(name or name_of(function), file, line, rtol or 0, atol, grad=grad)


def example_target(
    function: Any,
    args: Any,
    kwargs: Mapping[str, Any] | None,
    settings: Settings,
    where: str | Sequence[str] | None,
    ignore: str | Sequence[str],
    device: Any,
) -> ExampleTarget:
    settings.ignore = [ignore] if isinstance(ignore, str) else list(ignore)
    clauses = where if isinstance(where, str) else ", ".join(where or [])
    settings.where = clauses.strip().removeprefix("where ")
    args = args if isinstance(args, (tuple, list)) else (args,)
    found = Example(function, args, kwargs or {}, None if device is None else str(device))
    if settings.grad:
        found.choose_tracked()
    return ExampleTarget(settings, found)


def example(
    fn: Callable[..., Any],
    args: Any = (),
    kwargs: Mapping[str, Any] | None = None,
    *,
    name: str | None = None,
    grad: bool = False,
    where: str | Sequence[str] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    ignore: str | Sequence[str] = (),
    device: Any = None,
) -> None:
    """Declares what check() would test, as a target for the commands and for pytest."""
    settings = settings_for(fn, name, rtol, atol, grad)
    DECLARED.append(example_target(fn, args, kwargs, settings, where, ignore, device))


def target(
    signature: str,
    *,
    framework: str = "numpy",
    grad: bool = False,
    name: str | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    may_refuse: bool = False,
    device: Any = None,
) -> Callable[[Function], Function]:
    """Declares a function as a target whose shapes vary too. The function stays as it is.

    An output that is also a parameter is passed in, with its own layouts; others are returned.
    """
    if not isinstance(signature, str):
        raise TypeError('target needs a signature, as in @target("x: f32[N] -> y: f32[N]")')
    adapter = adapters.named(framework)
    adapter = adapter if device is None else adapter.on(str(device))
    if grad and not adapter.backward_line:
        raise ValueError(f"grad=True needs automatic differentiation, which {framework} lacks")

    def declare(function: Function) -> Function:
        settings = settings_for(function, name, rtol, atol, grad)
        settings.may_refuse = bool if may_refuse else None
        # Made only so that any error is raised at the declaration.
        SignatureRunner(settings, function, adapter, signature)
        DECLARED.append(SignatureTarget(settings, function, adapter, signature))
        return function

    return declare
