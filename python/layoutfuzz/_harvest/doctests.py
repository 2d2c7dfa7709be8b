"""Runs the examples in the public docstrings, so that the recorder sees their calls.

What they print is not checked. Each docstring runs in a fork, in an empty folder and without the
network, and an example that fails does not stop the next.
"""

from __future__ import annotations

import contextlib
import doctest
import inspect
import math
import os
import signal
import socket
import sys
import tempfile
from collections.abc import Iterator
from typing import Any, NoReturn

from .census import Census, take_census
from .orders import given_orders
from .public import Scope, package_of

USUAL_NAMES = {"np": "numpy", "torch": "torch", "mx": "mlx.core", "paddle": "paddle"}


def examples_in(text: str) -> list[str]:
    """A paragraph that doctest rejects, say for its indentation, costs only itself."""
    found = []
    for paragraph in inspect.cleandoc(text).split("\n\n"):
        with contextlib.suppress(ValueError):
            found += doctest.DocTestParser().get_examples(paragraph)
    return [example.source for example in found if not example.options.get(doctest.SKIP)]


def docstrings(census: Census, scope: Scope) -> Iterator[tuple[list[str], dict[str, Any]]]:
    """The examples of each, and the globals that they may count on."""
    documented = [*census.modules.items(), *(f[:2] for f in census.functions.values())]
    seen = set()
    for name, value in documented:
        text = getattr(value, "__doc__", None)
        if scope.covers(name) and isinstance(text, str) and ">>>" in text and text not in seen:
            seen.add(text)
            names = {key: sys.modules[m] for key, m in USUAL_NAMES.items() if m in sys.modules}
            names[package_of(name)] = sys.modules[package_of(name)]
            for home in (name.rpartition(".")[0], getattr(value, "__module__", name)):
                names |= getattr(sys.modules.get(home), "__dict__", {})
            yield examples_in(text), names | {"__name__": "__main__"}


def refuse_network(*args: Any, **kwargs: Any) -> NoReturn:
    raise OSError("the examples of a harvest have no network")


def run_examples(examples: list[str], names: dict[str, Any], seconds: int) -> None:
    socket.getaddrinfo = refuse_network
    for method in ("connect", "connect_ex", "sendto"):
        setattr(socket.socket, method, refuse_network)
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in range(3):
        os.dup2(nothing, descriptor)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(seconds)
    for source in examples:
        with contextlib.suppress(Exception, SystemExit):
            exec(source, names)


def main(jobs: int, timeout: float) -> None:
    census, store = take_census()
    orders, running = given_orders(), set[int]()

    def wait_until(most: int) -> None:
        while len(running) > most:
            running.discard(os.wait()[0])

    with tempfile.TemporaryDirectory(prefix="layoutfuzz-doctests-") as scratch:
        for examples, names in docstrings(census, Scope(orders.modules, orders.private)):
            wait_until(jobs - 1)
            pid = os.fork()
            if pid == 0:
                try:
                    os.chdir(tempfile.mkdtemp(dir=scratch))
                    run_examples(examples, names, math.ceil(timeout))
                finally:
                    os._exit(0)
            running.add(pid)
        wait_until(0)
    census.write(store)
