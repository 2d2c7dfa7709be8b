"""layoutfuzz.check()."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import math
import os
import shutil
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from time import monotonic
from time import time as now
from typing import Any

from ._report import LayoutError, LayoutWarning, Report
from ._runtime import campaign
from ._targets.by_definition import reason_to_leave
from ._targets.by_example import ExampleTarget
from ._targets.declare import Refusals, Target, example_target, seconds, set_search, settings_for

FOLDER_PREFIX, KEPT_SECONDS = "layoutfuzz-check-", 7 * 24 * 3600
MOST_NUMBER = 2**63 - 1
OBSERVING_PART = 0.4  # of `time`, at most, for the first runs of the example
LONGEST_SHOWN = 1 << 15  # characters of a reproducer


@functools.cache
def remove_old_witnesses() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{FOLDER_PREFIX}*"):
        with contextlib.suppress(OSError):
            status = folder.lstat()
            if status.st_uid == os.getuid() and status.st_mtime < now() - KEPT_SECONDS:
                shutil.rmtree(folder)


def run_fuzz(target: Target, request: campaign.Request) -> campaign.Answer:
    """A fork has none of the caller's threads, so one that hangs may only be waiting for those."""
    if not (isinstance(target, ExampleTarget) and threading.active_count() > 1):
        return campaign.run(target, request)
    answer = campaign.run(dataclasses.replace(target, gives_up_on_hang=True), request)
    if not answer.needs_new_process:
        return answer
    if not campaign.pickled(target):
        message = f"{answer.error}, which lacks the threads of this one; try installing cloudpickle"
        warnings.warn(message, LayoutWarning, stacklevel=4)
    return campaign.run(target, request, fresh=True)


def whole_number(name: str, given: Any, low: int) -> int:
    with contextlib.suppress(ValueError):
        if low <= int(str(given)) <= MOST_NUMBER:
            return int(str(given))
    raise ValueError(f"{name} needs a whole number from {low} to {MOST_NUMBER}, not '{given}'")


def unjudged(name: str, why: str) -> str:
    return f"no values of {name} could be judged: {why}"


def fuzz(
    target: Target,
    cases: int | None,
    seed: int,
    corpus: Any,
    timeout: float,
    began: float | None = None,
) -> Report:
    """Witnesses stay in a temporary folder, so that they can be replayed and accepted."""
    budget = whole_number("cases", target.default_cases() if cases is None else cases, 1)
    seed, timeout = whole_number("seed", seed, 0), seconds("timeout", timeout)
    remove_old_witnesses()
    out = tempfile.mkdtemp(prefix=FOLDER_PREFIX)
    if corpus is not None and not os.path.isdir(corpus):
        warnings.warn(f"there is no corpus folder {corpus}", LayoutWarning, stacklevel=3)
    json = None
    try:
        began, allowed = began or monotonic(), target.settings.seconds
        target.settings.deadline = began + OBSERVING_PART * allowed
        request = campaign.Request(
            timeout, None, budget, seed, out, corpus, cases is None, began + allowed
        )
        json, error, _ = run_fuzz(target, request)
    finally:
        if not (json and json["findings"]):
            shutil.rmtree(out)
    if error:
        raise ValueError(error)
    assert json
    for number, finding in enumerate(json["findings"], 1):
        if len(finding["reproducer"]) > LONGEST_SHOWN:
            finding["reproducer_file"] = os.path.join(out, f"reproducer-{number}.py")
            Path(finding["reproducer_file"]).write_text(finding["reproducer"], "utf-8")
    report = Report.from_json(json)
    messages = list(report.warnings)
    if report.cases == report.skipped + report.unstable and not report.findings:
        # The first sentence says so too. People filter on these words, so they lead it.
        why = next((t["unjudged_because"] for t in json["targets"] if "unjudged_because" in t), "")
        messages[:1] = ["\n".join([unjudged(target.settings.name, why), *messages[:1]])]
    for message in messages:
        warnings.warn(message, LayoutWarning, stacklevel=3)
    return report


def check(
    fn: Callable[..., Any],
    args: Any = (),
    kwargs: Mapping[str, Any] | None = None,
    *,
    grad: bool = False,
    where: str | Sequence[str] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    cases: int | None = None,
    seed: int = 0,
    name: str | None = None,
    corpus: str | os.PathLike[str] | None = None,
    raise_exception: bool = True,
    ignore: str | Sequence[str] = (),
    device: Any = None,
    timeout: float = 10,
    vary: str | Iterable[str] | None = None,
    may_refuse: Refusals = False,
    reference: Callable[..., Any] | None = None,
    time: float | None = None,
) -> Report:
    """Calls fn(*args, **kwargs) with every tensor in many layouts, and compares the results with
    those on contiguous copies. The calls run in other processes, so the arguments never change.

    grad: also run the backward pass, with layouts of its own for each incoming gradient.
    where: clauses that limit the layouts, as in "x is contiguous, out is not gapped".
    rtol, atol: replace the tolerances that follow from the dtypes.
    cases, seed: how many cases, and which. The default is the same in every run.
    name: of the target, by which `corpus` is matched; the function's qualified name by default.
    corpus: a folder of case files. Those that match run first, and their failures are known.
    raise_exception: raise LayoutError for a finding that is not known.
    ignore: names of results, or of operands that the function may destroy, not to be compared.
    device: for PyTorch, where each call's operands are copied to.
    timeout: seconds after which a call has hung.
    vary: what may differ from the example, out of "shapes", "dtypes" and "values"; all by default.
    may_refuse: the exceptions that only skip a case: True for all, or classes or patterns.
    reference: a function with the same parameters, whose results are the expected ones.
    time: seconds for the whole check, triage included.
    """
    __tracebackhide__ = True  # pytest then shows the caller's line
    began, settings = monotonic(), settings_for(fn, name, rtol, atol, grad)
    set_search(settings, vary, may_refuse, reference)
    settings.seconds = math.inf if time is None else seconds("time", time)
    target = example_target(fn, args, kwargs, settings, where, ignore, device)
    reason = reason_to_leave(fn)
    if reason:
        message = unjudged(settings.name, reason)
        warnings.warn(message, LayoutWarning, stacklevel=2)
        report = Report.from_json({"targets": [], "findings": []})
        return dataclasses.replace(report, warnings=[message])
    report = fuzz(target, cases, seed, corpus, timeout, began)
    if raise_exception and report.new_findings:
        raise LayoutError(report)
    return report
