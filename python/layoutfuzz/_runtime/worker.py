"""A Python process as the core's worker.

It hands control to the core's server, which calls back to load the targets, to fork, and to make a
call. The process that loads never runs a case: its forks do.
"""

from __future__ import annotations

import gc
import importlib
import io
import json
import math
import os
import pickle
import re
import signal
import sys
import traceback
import warnings
from collections.abc import Callable, Sequence
from ctypes import CDLL, POINTER, PYFUNCTYPE, c_char_p, c_int, c_size_t, c_void_p
from typing import Any, NoReturn, Optional

from .. import _core, adapters
from .._emulation import emulate_if_asked
from .._harvest import hooks, orders
from .._repro.script import plan_of
from .._sources import files
from .._targets import compiling, emulated, forks
from .._targets.by_example import HangsInFork
from .._targets.copies import LIBC
from .._targets.isolated import die_with_parent, remove_openmp_file
from .._targets.locate import locate
from .._targets.observe import set_heap_byte
from .._targets.runner import Runner
from .._variation.requests import reply_to

# Takes the names of the wanted parts of a collection, or None. Gives the targets, and the names of
# all the parts.
Loader = Callable[[Any], "tuple[Sequence[Any], Sequence[str]]"]
# Replaces the worker by one that keeps a device's driver from starting as it loads.
Restart = Optional[Callable[[], NoReturn]]

OMP_RESUME, OMP_PAUSE_HARD = 0, 2


class DroppingOutput(io.FileIO):
    """Drops what does not fit. The pipe to the front end never blocks, and a function that prints
    must not fail because the pipe is full."""

    def write(self, data: Any) -> int:
        super().write(data)
        return len(data)


def leave_caller() -> None:
    """Detaches a child of check()'s caller from the caller's terminal, tracers and signals."""
    os.setpgid(0, 0)
    die_with_parent()
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in range(3):
        os.dup2(nothing, descriptor)
    sys.settrace(None)
    sys.setprofile(None)
    signal.set_wakeup_fd(-1)
    if "faulthandler" in sys.modules:
        sys.modules["faulthandler"].disable()


def loaded_libraries() -> list[str]:
    paths: list[str] = []

    def note(info: Any, size: int, data: int | None) -> int:
        paths.append(os.fsdecode(info[1]))  # dlpi_name, which follows an address
        return 0

    LIBC.dl_iterate_phdr(PYFUNCTYPE(c_int, POINTER(c_char_p), c_size_t, c_void_p)(note), None)
    return paths


def make_openmp_fit_for_forks() -> None:
    """After a fork, GNU's runtime would wait for ever for the threads that it had before. LLVM's
    crashes on its first lock if the parent has used one, unless it has been shut down since."""
    os.environ["OMP_NUM_THREADS"] = "1"  # LLVM's restarts in each child, and reads this
    for path in loaded_libraries():
        if not re.search(r"lib[gi]?omp.*\.so", os.path.basename(path)) or not os.path.exists(path):
            continue
        runtime = CDLL(path)
        is_llvms = hasattr(runtime, "__kmpc_fork_call")
        pause = getattr(runtime, "omp_pause_resource_all", int) if is_llvms else int
        set_threads = getattr(runtime, "omp_set_num_threads", int)
        set_threads(1)  # which starts it: only then does it heed a pause, or the end of one
        remove_openmp_file(os.getpid())  # it would crash on one that an earlier process has left
        pause(OMP_PAUSE_HARD)
        set_threads(1)
        pause(OMP_RESUME)
        remove_openmp_file(os.getpid())


def keep_to_one_thread() -> None:
    make_openmp_fit_for_forks()
    for adapter in adapters.loaded():
        adapter.prepare(False)


def describe_failure(error: BaseException) -> str:
    """An error of ours is a message as it is. Any other error gets the user's frames."""
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [f for f in frames if not f.filename.startswith((str(_core.PACKAGE), "<frozen"))]
    advice = f"\nThis is {sys.executable}; set LAYOUTFUZZ_PYTHON to use another Python."
    if not theirs and isinstance(error, (TypeError, ValueError, ImportError)):
        return f"{error}{advice * isinstance(error, ImportError)}"
    lines = traceback.format_list(theirs[-6:]) + traceback.format_exception_only(type(error), error)
    text = "".join(lines).rstrip()[-3000:]
    return f"the targets could not be loaded:\n{text}{advice * isinstance(error, ImportError)}"


class Host:
    """The callbacks of python/native/bridge.c."""

    def __init__(self, loader: Loader, timeout: float, restart: Restart) -> None:
        self.loader, self.timeout, self.restart = loader, timeout, restart
        self.runners: list[Runner] = []

    def load(self, wanted: bytes | None) -> int:
        try:
            emulate_if_asked()
            targets, parts = self.loader(wanted and wanted.decode().splitlines())
            warnings.simplefilter("ignore")
            keep_to_one_thread()
            emulated.watch_calls(self.timeout)
            self.prepare_devices(targets)
            set_heap_byte()
            for target in targets:
                for runner in target.runners(self.timeout):
                    runner.register()
                    self.runners.append(runner)
            make_openmp_fit_for_forks()  # an example has been called meanwhile
        except BaseException as error:
            status = "LACKS_MODULE" if isinstance(error, ModuleNotFoundError) else "BROKEN"
            status = "NEEDS_NEW_PROCESS" if isinstance(error, HangsInFork) else status
            return _core.answer(status, describe_failure(error))
        compiling.CLOCK.renew(min((r.settings.seconds for r in self.runners), default=math.inf) / 3)
        gc.set_threshold(50_000)  # cached views are many, and scanning them frees nothing
        gc.freeze()  # or each child's first collection would copy every page
        return _core.answer("OK", "".join(f"{name}\n" for name in parts))

    def prepare_devices(self, targets: Sequence[Any]) -> None:
        try:
            forks.prepare_devices(a for target in targets for a in getattr(target, "adapters", ()))
        except forks.StartedTooEarly:
            if not self.restart:
                raise
            self.restart()

    def fork(self) -> int:
        try:
            return os.fork()
        except OSError:
            return -1

    def call(self, function: int) -> int:
        return self.runners[function]()

    def call_reference(self, function: int) -> int:
        return self.runners[function](is_reference=True)

    def locate(self, function: int) -> int:
        _core.library().lfpy_pause_clock(True)
        return _core.answer("OK", json.dumps(locate(self.runners[function])))

    def vary(self, text: bytes) -> int:
        request = json.loads(text)
        del self.runners[request["keep"] :]
        try:
            reply = reply_to(request, self.runners)
        except Exception:
            reply = {"error": traceback.format_exc()[-3000:]}
        return _core.answer("OK", json.dumps(reply))

    def describe(self, function: int) -> int:
        return _core.answer("OK", plan_of(self.runners[function]))


def serve(socket: int, loader: Loader, timeout: float, restart: Restart = None) -> NoReturn:
    output = DroppingOutput(2, "w", closefd=False)
    sys.stdout = sys.stderr = io.TextIOWrapper(output, errors="replace", write_through=True)
    os.set_inheritable(socket, False)
    if orders.VARIABLE in os.environ:  # a suite that is being harvested has called check()
        hooks.Hooks(orders.given_orders().hooks_library).stop()
    host = Host(loader, timeout, restart)
    status = _core.library().lfpy_serve(
        socket,
        PYFUNCTYPE(c_int, c_char_p)(host.load),
        PYFUNCTYPE(c_int)(host.fork),
        *map(
            PYFUNCTYPE(c_int, c_int), (host.call, host.call_reference, host.describe, host.locate)
        ),
        PYFUNCTYPE(c_int, c_char_p)(host.vary),
    )
    os._exit(status)


def main(argv: list[str]) -> NoReturn:
    """_launch.py describes the arguments."""

    def from_source(parts: Any) -> Any:
        if argv[2] == "torch:opinfo":
            return importlib.import_module("layoutfuzz._sources.opinfo").load(parts)
        return files.load(argv[2:]), []

    def from_pickle(parts: Any) -> Any:
        sys.path[:], data = pickle.loads(sent)
        return [pickle.loads(data)], []

    def restart() -> NoReturn:
        os.set_inheritable(3, True)
        os.chdir(folder)
        os.execve(sys.executable, command, environment | {forks.VARIABLE: "1"})

    command, environment, folder = [sys.executable, *sys.argv], dict(os.environ), os.getcwd()
    if is_deferred := os.environ.pop(forks.VARIABLE, None):
        forks.defer_driver()
    if argv[0] == "unpickle":
        sent = sys.stdin.buffer.read()
        leave_caller()
        serve(int(argv[1]), from_pickle, float(argv[2]))
    loader: Loader = from_source
    if os.path.isdir(argv[2]):  # imported only now, so that check() starts without it
        loader = importlib.import_module("layoutfuzz._sources.harvest").Source(argv[2])
    serve(3, loader, float(argv[1]), None if is_deferred else restart)
