"""example() and target(), which declare targets for the commands and the pytest plugin to find."""

from __future__ import annotations

import contextlib
import functools
import math
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar, Union

from .. import adapters
from .._core import PACKAGE
from .by_example import ExampleTarget, check_size
from .by_signature import SignatureRunner, SignatureTarget
from .example import Example
from .runner import Settings, refusal_text

Target = Union[ExampleTarget, SignatureTarget]
Refusal = Union[str, re.Pattern[str], type[BaseException]]
Refusals = Union[bool, Refusal, Sequence[Refusal]]
Function = TypeVar("Function", bound=Callable[..., Any])

DECLARED: list[Target] = []
MOST_SECONDS = 1e9
CAN_VARY = ("shapes", "dtypes", "values")


def seconds(name: str, given: Any) -> float:
    with contextlib.suppress(ValueError):
        if 0 < float(str(given)) < MOST_SECONDS:
            return float(str(given))
    raise ValueError(f"{name} needs a number of seconds above 0, not '{given}'")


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


def is_allowed(allowed: list[Any], error: BaseException) -> bool:
    return any(
        one.search(refusal_text(error)) if isinstance(one, re.Pattern) else isinstance(error, one)
        for one in allowed
    )


def refusal_test(may_refuse: Any) -> Callable[[BaseException], bool] | None:
    """Takes a regular expression, a class of exceptions, several of those, or a truth value."""
    allowed: list[Any] = []
    for one in may_refuse if isinstance(may_refuse, (list, tuple, set)) else [may_refuse]:
        if isinstance(one, (str, re.Pattern)) and one:
            try:
                allowed.append(re.compile(one))
            except re.error as error:
                raise ValueError(f"may_refuse {one!r} is no regular expression: {error}") from None
        elif one:
            is_class = isinstance(one, type) and issubclass(one, BaseException)
            allowed.append(one if is_class else BaseException)
    return functools.partial(is_allowed, allowed) if allowed else None


def set_search(
    settings: Settings, vary: str | Iterable[str] | None, may_refuse: Any, reference: Any
) -> None:
    if vary is not None and not isinstance(vary, Iterable):
        raise TypeError(f"vary takes a list of {', '.join(CAN_VARY)}; vary=() keeps to the example")
    settings.vary = frozenset(
        CAN_VARY if vary is None else [vary] if isinstance(vary, str) else vary
    )
    for unknown in settings.vary.difference(CAN_VARY):
        raise ValueError(f"vary: there is no {unknown!r}; choose from: {', '.join(CAN_VARY)}")
    if reference is not None and not callable(reference):
        raise TypeError(f"the reference must be a callable, not {type(reference).__name__}")
    settings.may_refuse, settings.reference = refusal_test(may_refuse), reference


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
    if "shapes" not in settings.vary:
        check_size(found, 'vary lacks "shapes", so it cannot be made smaller')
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
    vary: str | Iterable[str] | None = None,
    may_refuse: Refusals = False,
    reference: Callable[..., Any] | None = None,
    time: float | None = None,
) -> None:
    """Declares what check() would test, as a target for the commands and for pytest."""
    settings = settings_for(fn, name, rtol, atol, grad)
    set_search(settings, vary, may_refuse, reference)
    settings.seconds = math.inf if time is None else seconds("time", time)
    DECLARED.append(example_target(fn, args, kwargs, settings, where, ignore, device))


def target(
    signature: str,
    *,
    framework: str = "numpy",
    grad: bool = False,
    name: str | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    may_refuse: Refusals = False,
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
        settings.may_refuse = refusal_test(may_refuse)
        # Made only so that any error is raised at the declaration.
        SignatureRunner(settings, function, adapter, signature)
        DECLARED.append(SignatureTarget(settings, function, adapter, signature))
        return function

    return declare
