"""Runs the core's campaign in this process, on a target that a forked worker holds."""

from __future__ import annotations

import ctypes
import functools
import importlib
import json
import math
import os
import pickle
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

from .. import _core, adapters
from .._targets import forks
from .._targets.declare import Target
from . import worker


class Request(NamedTuple):
    """Replays `case`, or fuzzes if that is None."""

    timeout: float
    case: str | os.PathLike[str] | None = None
    cases: int = 1
    seed: int = 0
    out: str | None = None
    corpus: str | os.PathLike[str] | None = None
    cases_are_own: bool = False  # an example's variations get theirs on top
    deadline: float = math.inf  # by time.monotonic()


class Answer(NamedTuple):
    result: Any  # the JSON of the command `fuzz` or `replay`, or None
    error: str
    needs_new_process: bool


@functools.cache
def campaign_library() -> ctypes.CDLL:
    """A second handle on the core, whose calls let other threads run. See python/native/run.c."""
    library = ctypes.CDLL(_core.library()._name)
    text, number = ctypes.c_char_p, ctypes.c_int64
    pair: list[Any] = [ctypes.c_int, ctypes.c_double]
    library.lfpy_run.argtypes = [text, text, *pair, text, number, number, text, text, *pair]
    library.lfpy_run.restype = ctypes.POINTER(ctypes.c_char)
    return library


def pickled(target: Target) -> bytes | None:
    """For a fresh interpreter, or None if the target cannot be sent to one."""
    try:
        pickler = importlib.import_module("cloudpickle")
    except ImportError:
        pickler = pickle
    try:
        data = pickler.dumps(target)
    except Exception:
        return None
    # Plain pickle sends a script's function by name, and the other interpreter lacks the script.
    return None if pickler is pickle and b"__main__" in data else pickle.dumps((sys.path, data))


def fork_worker(
    target: Target, channel: int, other_end: int, timeout: float
) -> Callable[[], object]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of forking beside threads, which the worker allows for
        pid = os.fork()
    if pid == 0:
        try:
            os.close(other_end)
            worker.leave_caller()
            worker.serve(channel, lambda parts: ([target], []), timeout)
        finally:
            os._exit(0)

    def end() -> None:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)

    return end


def spawn_worker(
    data: bytes, channel: int, timeout: float, has_device: bool
) -> Callable[[], object]:
    with tempfile.TemporaryFile() as file:
        file.write(data)
        file.seek(0)
        launcher = os.path.join(_core.PACKAGE, "_launch.py")
        command = [sys.executable, launcher, "unpickle", str(channel), str(timeout)]
        environment = os.environ | ({forks.VARIABLE: "1"} if has_device else {})
        process = subprocess.Popen(command, stdin=file, pass_fds=[channel], env=environment)

    def end() -> None:
        process.kill()
        process.wait()

    return end


def call_campaign(source: str, channel: socket.socket, request: Request) -> Answer:
    paths = (_core.program(), source, request.case, request.out, request.corpus)
    program, file, case, out, corpus = (None if p is None else os.fsencode(p) for p in paths)
    library = campaign_library()
    descriptor, timeout = channel.fileno(), request.timeout
    text = library.lfpy_run(
        program,
        file,
        descriptor,
        timeout,
        case,
        request.cases,
        request.seed,
        out,
        corpus,
        request.cases_are_own,
        request.deadline - time.monotonic(),
    )
    answer = Answer(**json.loads(ctypes.string_at(text)))
    library.lfpy_free(text)
    return answer


def run(target: Target, request: Request, fresh: bool = False) -> Answer:
    """With `fresh`, the worker is a new interpreter if the target can be sent to one."""
    campaign_library().lfpy_fill_standard_streams()
    fresh = fresh or not all(adapter.can_fork() for adapter in adapters.loaded())
    has_device = any(adapter.has_driver for adapter in target.adapters)
    needs_new = has_device and forks.driver_has_started()
    data = pickled(target) if fresh or needs_new else None
    if needs_new and not data:
        raise ValueError(
            "this process has started the device's driver, so a new interpreter must make the "
            "calls, but the function cannot be sent to one. Install cloudpickle, or define the "
            "function at the top level of a module"
        )
    workers, campaigns = socket.socketpair()
    answers: list[Answer] = []
    thread = threading.Thread(
        target=lambda: answers.append(call_campaign(target.settings.file, campaigns, request))
    )
    with campaigns:
        with workers:
            if data:
                end = spawn_worker(data, workers.fileno(), request.timeout, has_device)
            else:
                end = fork_worker(target, workers.fileno(), campaigns.fileno(), request.timeout)
        try:
            # This thread only waits, so that Ctrl-C and other signals reach it.
            thread.start()
            thread.join()
        finally:
            end()
            campaigns.shutdown(socket.SHUT_RDWR)  # a campaign that is still running then gives up
            if thread.is_alive():
                thread.join()
    return answers[0]
