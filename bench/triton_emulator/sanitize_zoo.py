"""The same zoo under Triton-Sanitizer, whose command runs this file.

It checks the inputs that it is given. So each kernel runs on its example, and then with each of
five layouts on each operand in turn, as a careful user might write them.
"""

from __future__ import annotations

import collections
import importlib
import os
import signal
from collections.abc import Iterator
from typing import Any

import torch

OUTCOMES = {0: "passes", 1: "reports", 2: "cannot run"}


def layouts_of(x: Any) -> Iterator[Any]:
    *rest, last = x.shape
    yield x.transpose(0, -1).contiguous().transpose(0, -1)
    yield x.new_zeros(*rest, 2 * last)[..., ::2].copy_(x)
    yield x.new_zeros(*rest, 2 * last)[..., :last].copy_(x)
    yield x.new_zeros(len(x) + 1, *x.shape[1:])[1:].copy_(x)
    yield x[:1].clone().expand(x.shape)


def call(entry: Any, tensors: list[Any]) -> None:
    args = [x.detach().requires_grad_(entry.grad) for x in tensors[: len(entry.args)]]
    result = entry.function(*args)
    if entry.grad:
        result.backward(tensors[-1])


def outcome(entry: Any, tensors: list[Any]) -> str:
    """In a fork, since the sanitizer ends the process to report, with status 1."""
    if os.fork() == 0:
        status = 2
        try:
            for stream in (1, 2):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
            signal.alarm(60)
            call(entry, tensors)
            status = 0
        except SystemExit:
            status = 1
        finally:
            os._exit(status)
    return OUTCOMES.get(os.waitstatus_to_exitcode(os.wait()[1]), "cannot run")


def main() -> None:
    torch.set_num_threads(1)
    counts: collections.Counter[tuple[str, str, str]] = collections.Counter()
    for name, entry in importlib.import_module("triton_zoo").ZOO.items():
        given = [*entry.args, *entry.args[:1] * entry.grad]
        odd = [[*given[:k], v, *given[k + 1 :]] for k, x in enumerate(given) for v in layouts_of(x)]
        plain = outcome(entry, given)
        reports = plain == "reports" or any(outcome(entry, some) == "reports" for some in odd)
        varied, kind = "reports" if reports else plain, "faulty" if ":" in name else "correct"
        print(f"{name}: {plain} on the example, {varied} with other layouts", flush=True)
        counts.update([("on the example", kind, plain), ("with other layouts", kind, varied)])
    for key, count in sorted(counts.items()):
        print(", ".join(key), count)


main()
