"""Runs the `layoutfuzz` program on a target of this process, through a worker forked from it."""

from __future__ import annotations

import importlib
import json
import os
import pickle
import signal
import socket
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from .. import _core, adapters
from .._targets.declare import Target
from . import worker


def pickled(target: Target) -> bytes | None:
    """For a fresh interpreter, or None if the target cannot be sent to one."""
    try:
        pickler = importlib.import_module("cloudpickle")
    except ImportError:
        pickler = pickle
    try:
        return pickle.dumps((sys.path, pickler.dumps(target)))
    except Exception:
        return None


def fork_worker(target: Target, ours: int, theirs: int, timeout: float) -> Callable[[], object]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of forking beside threads, which the worker allows for
        pid = os.fork()
    if pid == 0:
        try:
            os.close(theirs)
            worker.leave_caller()
            worker.serve(ours, lambda parts: ([target], []), timeout)
        finally:
            os._exit(0)

    def end() -> None:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)

    return end


def spawn_worker(data: bytes, ours: int, timeout: float) -> Callable[[], object]:
    with tempfile.TemporaryFile() as file:
        file.write(data)
        file.seek(0)
        launcher = os.path.join(_core.PACKAGE, "_launch.py")
        command = [sys.executable, launcher, "unpickle", str(ours), str(timeout)]
        process = subprocess.Popen(command, stdin=file, pass_fds=[ours])

    def end() -> None:
        process.kill()
        process.wait()

    return end


def run(
    target: Target, command: str, arguments: Sequence[Any], timeout: float, fresh: bool = False
) -> tuple[Any, str]:
    """The command's JSON, or None, and its error, or ""."""
    _core.library()
    fresh = fresh or not all(adapter.can_fork() for adapter in adapters.loaded())
    data = pickled(target) if fresh else None
    ours, theirs = socket.socketpair()
    with theirs:
        with ours:
            if data:
                end = spawn_worker(data, ours.fileno(), timeout)
            else:
                end = fork_worker(target, ours.fileno(), theirs.fileno(), timeout)
        words = [command, f"socket:{theirs.fileno()}", "--json", "--timeout", timeout, *arguments]
        try:
            done = subprocess.run(
                [_core.program(), *map(str, words)],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                pass_fds=[theirs.fileno()],
                check=False,
            )
        finally:
            end()
    said = done.stderr.decode(errors="replace")
    error = "" if done.returncode in (0, 1) else said.rpartition("layoutfuzz: ")[2].strip()
    return json.loads(done.stdout) if done.stdout else None, error
