"""Finds the place where a failure arises, so that findings with one cause get one group.

1. The case runs, and each inner call with an oddly laid out argument is also made on plain copies.
   One that then does something else is a suspect.
2. The case runs again for each suspect, the innermost first, with only that one given plain copies.
   The first that cures the failure is at fault. If none does, the function itself is. A suspect
   that raises the case's exception, or crashes, needs no such test.
3. If that is written in Python, the place is its line that raises, or that first sets a variable to
   something else than on plain copies.

Each step runs in a fork, since the case may crash.
"""

from __future__ import annotations

import contextlib
import linecache
import re
from collections.abc import Callable, Sequence
from types import FrameType
from typing import Any, NamedTuple

from ..adapters import NAMES, owner_of
from . import compiling
from .call import Constant
from .inner_calls import handled_by, home_of, is_compiled, is_python, is_under_test, name_of
from .isolated import Died, Isolated
from .line_tracer import Step, contents, differ, first_difference, has_other_form
from .results import leaves_of, read
from .runner import Runner

TIMEOUT, MOST_SUSPECTS, MOST_COMPARED = 5, 6, 300
CALLED = re.compile(r"(getattr\([^()]*\)|\b[A-Za-z_][\w.]*(?:\[[^\]]*\])?)\(")

Outcome = Any  # the contents of each tensor, or None after an exception


class Suspect(NamedTuple):
    name: str
    odd: tuple[str, ...]  # the places or keywords of its oddly laid out arguments
    is_python: bool
    module: str
    is_certain: bool = False


def suspect_for(function: Any, odd: Sequence[str]) -> Suspect:
    return Suspect(name_of(function), tuple(odd), is_python(function), home_of(function))


def outcome_of(call: Callable[[], Any], operands: list[Any]) -> Outcome:
    """Of its tensors, floats and dtypes. A flag or a count may well tell of the layout."""
    try:
        leaves = [*leaves_of(call()), *operands]
    except Exception:
        return None
    return [read(leaf) if hasattr(leaf, "isnative") else contents(leaf) for leaf in leaves]


def are_different(got: Outcome, want: Outcome) -> bool:
    if got is None or want is None:
        return want is not None
    pairs = [(a, b) for a, b in zip(got, want) if a and b]
    return any(has_other_form(a, b) or differ(a, b) for a, b in pairs)


class Arguments:
    """Of an inner call, and a second set in which each tensor is a plain copy."""

    def __init__(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.pairs: list[tuple[Any, Any]] = []
        self.odd: list[str] = []
        self.copies = (
            [self.copied(value, str(k)) for k, value in enumerate(args)],
            {key: self.copied(value, key) for key, value in kwargs.items()},
        )

    def copied(self, value: Any, place: str) -> Any:
        if type(value) in (list, tuple) and len(value) <= 16:
            return type(value)(self.copied(item, place) for item in value)
        adapter = owner_of(type(value))
        copy = adapter.plain_copy(value) if adapter else None
        if not adapter or copy is None:
            return value
        self.pairs.append((value, copy))
        is_shared = any(adapter.share_memory(value, other) for other, _ in self.pairs[:-1])
        self.odd += [place] * (is_shared or adapter.is_odd(value))
        return copy

    def outcome_on_copies(self, function: Any) -> Outcome:
        args, kwargs = self.copies
        return outcome_of(lambda: function(*args, **kwargs), [copy for _, copy in self.pairs])

    def call_on_copies(self, function: Any) -> Any:
        """What it writes goes back into the originals."""
        before = [contents(copy) for _, copy in self.pairs]
        result = function(*self.copies[0], **self.copies[1])
        for (value, copy), was in zip(self.pairs, before):
            if contents(copy) != was:
                value[...] = copy
        return next((value for value, copy in self.pairs if copy is result), result)


class Experiment:
    """One run of the case, in a fork."""

    def __init__(self, runner: Runner) -> None:
        self.runner, self.child = runner, Isolated(self.work, TIMEOUT)
        self.is_nested, self.compared = False, 0
        self.error: Exception | None = None  # that the case raises
        self.suspects: list[Suspect] = []
        self.running: list[Suspect] = []  # the innermost first
        self.raisers: list[tuple[Suspect, Exception]] = []

    def work(self, step: str, *arguments: Any) -> Any:
        with compiling.uncompiled():
            return getattr(self, step)(*arguments)

    def result(self, step: str, *arguments: Any) -> Any:
        """After a crash, what the step had noted last. None after a hang."""
        try:
            return self.child(step, *arguments)
        except Died as how:
            return self.child.last_note if str(how) == "a crash" else None
        finally:
            self.child.close()

    def fails(self, handler: Any) -> bool:
        views = self.runner.views()
        plain = self.runner.plain_views(views)
        want = outcome_of(lambda: self.runner.run(plain), plain)
        try:
            with handled_by(handler):
                leaves = self.runner.run(views)
        except Exception as error:
            self.error = error
            return want is not None
        return are_different(outcome_of(lambda: leaves, views), want)

    def comparing(self, function: Any, args: Any, kwargs: Any) -> Any:
        if self.is_nested or self.compared > MOST_COMPARED:
            return function(*args, **kwargs)
        self.is_nested = True
        arguments = Arguments(args, kwargs)
        want = arguments.outcome_on_copies(function) if arguments.odd else None
        self.is_nested = False
        if want is None:
            return function(*args, **kwargs)
        self.compared += 1
        suspect = suspect_for(function, arguments.odd)
        self.running.insert(0, suspect._replace(is_certain=True))
        self.child.note(self.running)
        try:
            result = function(*args, **kwargs)
        except Exception as error:
            self.raisers.append((self.running[0], error))
            self.suspects.append(suspect)
            raise
        finally:
            self.running.pop(0)
            self.child.note(self.running)
        got = outcome_of(lambda: result, [value for value, _ in arguments.pairs])
        self.suspects += [suspect] * are_different(got, want)
        return result

    def find_suspects(self) -> list[Suspect] | None:
        """None if the failure does not show in the results, as a stray read need not."""
        self.child.note([])
        if not self.fails(self.comparing):
            return None
        return [one for one, error in self.raisers if error is self.error] or self.suspects

    def is_cured_by(self, name: str) -> bool:
        def handler(function: Any, args: Any, kwargs: Any) -> Any:
            if name_of(function) != name:
                return function(*args, **kwargs)
            return Arguments(args, kwargs).call_on_copies(function)

        return not self.fails(handler)

    def find_line(self, name: str | None) -> dict[str, Any] | None:
        """In the named function, or in the outermost. Those that it calls are not at fault."""
        inside: list[str] = []

        def handler(function: Any, args: Any, kwargs: Any) -> Any:
            inside.append(name_of(function))
            try:
                return function(*args, **kwargs)
            finally:
                inside.pop()

        def is_traced(frame: FrameType) -> bool:
            return is_under_test(frame) and inside[-1:] == ([name] if name else [])

        with handled_by(handler):
            step = first_difference(self.runner, is_traced, lambda at: self.child.note(place(at)))
        return place(step)


def place(step: Step | None) -> dict[str, Any] | None:
    """One line may serve many functions, as in a decorator, so what it calls is a part of it."""
    if not step:
        return None
    frame, line = step
    source, called = linecache.getline(frame.f_code.co_filename, line).strip(), []
    for text in CALLED.findall(source):
        with contextlib.suppress(Exception):
            called.append(name_of(eval(text, frame.f_globals, frame.f_locals)))
    if not source:  # without the text, two calls on that line cannot be told apart
        return None
    return {
        "key": f"{frame.f_globals['__name__']}:{line} {called}",
        "text": f"{frame.f_code.co_filename}:{line}: {source[:200]}",
    }


def compiled_place(culprit: Suspect) -> dict[str, Any]:
    """A framework's kernels have little in common for being in one module."""
    is_framework = culprit.module.partition(".")[0] in ("", *NAMES)
    return {
        "key": f"{culprit.name} {culprit.odd}",
        "text": culprit.name,
        "compiled_in": culprit.name if is_framework else culprit.module,
    }


def own_compiled_place(runner: Runner) -> dict[str, Any] | None:
    """If the function under test is itself compiled, as it would be for a caller."""
    node = runner.call.node
    function = node.head.value if isinstance(node.head, Constant) else None
    if not is_compiled(function):
        return None
    names = [key.value if key else str(k) for k, (key, _) in enumerate(node.parts)]
    operands = list(zip(runner.operands, runner.views()))
    odd = [
        name
        for name, (_, part) in zip(names, node.parts)
        for slot, view in operands
        if slot and slot is part and view is not None and slot.adapter and slot.adapter.is_odd(view)
    ]
    return compiled_place(suspect_for(function, odd)) | {"text": ""}


def find_origin(runner: Runner) -> dict[str, Any] | None:
    """For fuzz/campaign/cause_group.c. Equal for two failures that arise in one place: "key". Also
    "text" for people, and "compiled_in" if the place is a function of a compiled module."""
    suspects = Experiment(runner).result("find_suspects")
    tried = list(dict.fromkeys(suspects or []))[:MOST_SUSPECTS]
    cures = (s for s in tried if s.is_certain or Experiment(runner).result("is_cured_by", s.name))
    culprit = next(cures, None)
    if culprit and not culprit.is_python:
        return compiled_place(culprit)
    own = None if culprit else own_compiled_place(runner)
    if own or suspects is None:
        return own
    found: dict[str, Any] | None = Experiment(runner).result("find_line", culprit and culprit.name)
    return found
