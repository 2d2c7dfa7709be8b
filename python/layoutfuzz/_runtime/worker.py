"""A Python process as the core's worker. It loads targets, and forks for all that runs them."""

from __future__ import annotations

import ctypes
import gc
import importlib
import importlib.util
import io
import os
import pickle
import re
import signal
import sys
import traceback
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from .. import _core, adapters
from .._repro.script import Script
from .._targets.by_example import ExampleRunner
from .._targets.declare import DECLARED
from .._targets.probe import HEAP_BYTE, set_heap_byte
from .._targets.runner import Runner

# Given the parts that are wanted, or None: the targets, and the names of the parts that there are.
Loader = Callable[[Any], "tuple[Sequence[Any], Sequence[str]]"]


class Lossy(io.FileIO):
    """The front end's pipe never blocks, and a function must not fail because it is full."""

    def write(self, data: Any) -> int:
        super().write(data)
        return len(data)


def leave_caller() -> None:
    """In a fork of a program that called check(): keeps out of its terminal and its hooks."""
    os.setpgid(0, 0)
    ctypes.CDLL(None).prctl(1, signal.SIGKILL)  # PR_SET_PDEATHSIG
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in range(3):
        os.dup2(nothing, descriptor)
    sys.settrace(None)
    sys.setprofile(None)
    signal.set_wakeup_fd(-1)
    if "faulthandler" in sys.modules:
        sys.modules["faulthandler"].disable()


def keep_to_one_thread() -> None:
    """GNU OpenMP waits for ever, after a fork, for the threads that it had before."""
    os.environ["OMP_NUM_THREADS"] = "1"  # LLVM's starts afresh in each child, and reads this
    for path in set(
        re.findall(r"/\S*lib[gi]?omp[^/\s]*\.so\S*", Path("/proc/self/maps").read_text())
    ):
        if os.path.exists(path):
            getattr(ctypes.CDLL(path), "omp_set_num_threads", int)(1)
    for adapter in adapters.loaded():
        adapter.prepare(False)


def describe_failure(error: BaseException) -> str:
    """With the user's frames, if it came from there."""
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [f for f in frames if not f.filename.startswith((str(_core.PACKAGE), "<frozen"))]
    if not theirs and isinstance(error, ValueError):
        return str(error)
    lines = [
        *traceback.format_list(theirs[-6:]),
        *traceback.format_exception_only(type(error), error),
    ]
    advice = f"\nThis is {sys.executable}; set LAYOUTFUZZ_PYTHON to use another Python."
    text = "".join(lines).rstrip()[-3000:]
    return f"the targets could not be loaded:\n{text}{advice * isinstance(error, ImportError)}"


class Host:
    """The callbacks of python/native/bridge.c."""

    def __init__(self, loader: Loader, timeout: float) -> None:
        self.loader, self.timeout = loader, timeout
        self.runners: list[Runner] = []
        self.script: Script | None = None
        self.text = b""

    def set_text(self, text: str) -> None:
        self.text = _core.encode(text)
        _core.library().lfpy_set_text(self.text)

    def load(self, wanted: bytes | None) -> int:
        try:
            targets, parts = self.loader(wanted and wanted.decode().splitlines())
            warnings.simplefilter("ignore")
            keep_to_one_thread()
            set_heap_byte(HEAP_BYTE)
            for target in targets:
                for runner, signature in target.runners(self.timeout):
                    runner.declare(len(self.runners), signature, isinstance(runner, ExampleRunner))
                    self.runners.append(runner)
        except BaseException as error:
            self.set_text(describe_failure(error))
            lacks = isinstance(error, ModuleNotFoundError)
            return _core.LOAD_LACKS_MODULE if lacks else _core.LOAD_FAILED
        gc.set_threshold(50_000)  # cached views pile up, and are no garbage
        gc.freeze()  # or each child's first collection would copy every page
        self.set_text("".join(f"{name}\n" for name in parts))
        return _core.LOAD_DONE

    def fork(self) -> int:
        try:
            return os.fork()
        except OSError:
            return -1

    def call(self, function: int) -> int:
        return self.runners[function]()

    def record_call(self, function: int, is_plain_twin: int) -> None:
        self.script = self.script or Script(self.runners[function])
        if is_plain_twin:
            self.script.note_plain_twin()
        else:
            self.script.add_call()

    def finish_script(self, verdict: bytes, rtol: float, atol: float) -> None:
        script, self.script = self.script, None
        self.set_text(script.text(verdict.decode(), rtol, atol) if script else "")


def serve(socket: int, loader: Loader, timeout: float) -> NoReturn:
    sys.stdout = sys.stderr = io.TextIOWrapper(
        Lossy(2, "w", closefd=False), errors="replace", write_through=True
    )
    os.set_inheritable(socket, False)
    host = Host(loader, timeout)
    kept = {name: kind(getattr(host, name)) for name, kind in _core.CALLBACK_TYPES.items()}
    os._exit(_core.library().lfpy_serve(socket, ctypes.byref(_core.Callbacks(**kept))))


def import_file(file: str) -> None:
    """As `import` would, with the file's folder on the path; in a package, as a part of it."""
    path = Path(os.path.abspath(file))
    names, root = [path.stem], path.parent
    while (root / "__init__.py").is_file() and root.name.isidentifier():
        names, root = [root.name, *names], root.parent
    sys.path.insert(0, str(root))
    name = ".".join(names).removesuffix(".__init__")
    if getattr(sys.modules.get(name), "__file__", None) == str(path):
        return
    if len(names) > 1 and path.stem.isidentifier():
        importlib.import_module(name)
        return
    spec = importlib.util.spec_from_file_location(f"_{name}" if name in sys.modules else name, path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)


def main(argv: list[str]) -> NoReturn:
    """See _launch.py."""

    def from_files(parts: Any) -> Any:
        sys.argv = argv[2:3]
        for file in argv[2:]:
            import_file(file)
        return DECLARED, []

    def from_opinfo(parts: Any) -> Any:
        return importlib.import_module("layoutfuzz._sources.opinfo").load(parts)

    def from_pickle(parts: Any) -> Any:
        sys.path[:], data = pickle.loads(sent)
        return [pickle.loads(data)], []

    if argv[0] == "unpickle":
        sent = sys.stdin.buffer.read()
        leave_caller()
        serve(int(argv[1]), from_pickle, float(argv[2]))
    serve(3, from_opinfo if argv[2] == "torch:opinfo" else from_files, float(argv[1]))
