"""Runs experiments in a fork, so that their crashes, hangs and side effects stay there."""

from __future__ import annotations

import contextlib
import ctypes
import faulthandler
import math
import os
import signal
import time
from collections.abc import Callable
from multiprocessing.connection import Connection, Pipe
from typing import Any

from . import compiling
from .copies import LIBC

FAULTS = (
    signal.SIGSEGV,
    signal.SIGBUS,
    signal.SIGFPE,
    signal.SIGILL,
    signal.SIGTRAP,
    signal.SIGABRT,
)
LONGEST_COMPILATION = 300  # seconds


def die_with_parent() -> None:
    LIBC.prctl(1, signal.SIGKILL)  # PR_SET_PDEATHSIG


def remove_openmp_file(process: int) -> None:
    """LLVM's OpenMP makes one for each process, which stays if that is killed."""
    with contextlib.suppress(OSError):
        os.unlink(f"/dev/shm/__KMP_REGISTERED_LIB_{process}_{os.getuid()}")


class Died(Exception):
    """The text is "a crash", "a hang" or OUT_OF_TIME."""


OUT_OF_TIME = "the time was up"


class Isolated:
    """Calls `work` in a child, which lives on from call to call. `timeout` holds anew after each
    note(), and `deadline`, by time.monotonic(), for everything."""

    def __init__(
        self, work: Callable[..., Any], timeout: float, deadline: float = math.inf
    ) -> None:
        self.work, self.timeout, self.deadline = work, timeout, deadline
        self.pid = 0
        self.channel: Connection | None = None
        self.last_note: Any = None
        self.next_note = 0.0  # by time.monotonic()

    def note(self, what: Any) -> None:
        """For `work`: shows that it is alive, and sets the parent's `last_note`."""
        assert self.channel
        self.channel.send(("note", what))

    def show_life(self) -> None:
        """A note that says nothing. To wake the parent costs more than most calls, so one that
        closely follows another is left out."""
        if time.monotonic() >= self.next_note:
            self.next_note = time.monotonic() + min(self.timeout / 100, 0.01)
            self.note(None)

    def _serve(self, channel: Connection) -> None:
        die_with_parent()
        faulthandler.disable()
        for fault in FAULTS:  # the core's handlers would report it as the parent's
            signal.signal(fault, signal.SIG_DFL)
        LIBC.prctl(4, ctypes.c_ulong(0))  # PR_SET_DUMPABLE: an expected crash leaves no core file
        self.channel = channel
        compiling.CLOCK.pause = lambda paused: channel.send(("pause", paused))
        while True:
            channel.send(("result", self.work(*channel.recv())))

    def _start(self) -> Connection:
        ours, theirs = Pipe()
        self.pid = os.fork()
        if self.pid == 0:
            try:
                ours.close()
                self._serve(theirs)
            finally:
                os._exit(0)
        theirs.close()
        return ours

    def _receive(self, channel: Connection) -> Any:
        limit = self.timeout
        while channel.poll(max(min(limit, self.deadline - time.monotonic()), 0)):
            kind, content = channel.recv()
            if kind == "result":
                return content
            limit = LONGEST_COMPILATION if kind == "pause" and content else self.timeout
            self.last_note = content if kind == "note" else self.last_note
        raise Died("a hang" if time.monotonic() < self.deadline else OUT_OF_TIME)

    def __call__(self, *arguments: Any) -> Any:
        if time.monotonic() >= self.deadline:
            raise Died(OUT_OF_TIME)
        channel = self.channel = self.channel or self._start()
        try:
            channel.send(arguments)
            return self._receive(channel)
        except (Died, EOFError, OSError) as error:
            self.close()
            raise error if isinstance(error, Died) else Died("a crash") from None

    def close(self) -> None:
        if self.channel:
            self.channel.close()
            os.kill(self.pid, signal.SIGKILL)  # the core reaps it later; freeing it takes a while
            remove_openmp_file(self.pid)
        self.channel = None
