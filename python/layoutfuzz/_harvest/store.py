"""The folder of a harvest. Many processes write to it at once, and any of them may crash.

harvest.json           what was recorded, and the public functions that were not reached
calls/NAME/ID.call     a line of JSON, and then the compressed pickle of (args, kwargs)
calls/NAME/unfit       why some call of that function was not recorded
calls/.pythons/ID      the interpreter and the search path of a process, in JSON
calls/.size            the bytes of all calls. It is also the lock
"""

from __future__ import annotations

import contextlib
import fcntl
import json
import math
import os
import sys
import zlib
from collections.abc import Iterator, Sequence
from io import FileIO  # and not open(), which tests like to mock
from typing import Any, NamedTuple

from .calls import QUICK_ELEMENTS, Outline, Unfit
from .orders import EMULATION_VARIABLE

FORMAT = 1
INDEX, CALLS, ENDING = "harvest.json", "calls", ".call"
MOST_CALLS = 4  # of one function


class Record(NamedTuple):
    file: str
    header: dict[str, Any]  # "layoutfuzz", "function", "features", "shapes", and "method" or None

    @property
    def id(self) -> str:
        return os.path.basename(self.file).removesuffix(ENDING)

    def pickle(self) -> bytes:
        return zlib.decompress(read(self.file).partition(b"\n")[2])

    def worth(self) -> tuple[Any, ...]:
        """Sorts first the call that is quick and has the most layouts."""
        shapes = self.header["shapes"]
        elements = sum(map(math.prod, shapes))
        dims = sorted((min(sum(n > 1 for n in shape), 3) for shape in shapes), reverse=True)
        is_slow = elements > 16 * QUICK_ELEMENTS
        return not dims[0], is_slow, -min(dims[0], 2), -sum(dims[:4]), elements, self.file


def read(file: str) -> bytes:
    with FileIO(file) as opened:
        return opened.readall()


def write(file: str, data: bytes) -> None:
    """All of it or nothing."""
    os.makedirs(os.path.dirname(file), exist_ok=True)
    partial = f"{os.path.dirname(file)}/.partial-{os.getpid()}"
    with FileIO(partial, "w") as opened:
        is_whole = opened.write(data) == len(data)
    if not is_whole:
        os.unlink(partial)
        raise OSError(f"there is no room for {file}")
    os.replace(partial, file)


def names_in(folder: str) -> list[str]:
    try:
        return sorted(name for name in os.listdir(folder) if not name.startswith("."))
    except (FileNotFoundError, NotADirectoryError):
        return []


def short_hash(value: Any) -> str:
    return f"{zlib.crc32(json.dumps(value).encode()):08x}"


def least_needed(kept: Sequence[frozenset[str]], new: frozenset[str]) -> int | None:
    """The call to replace by the new one, if the calls then have more features among them."""

    def count_without(left_out: int) -> int:
        return len(new.union(*(some for k, some in enumerate(kept) if k != left_out)))

    best = max(range(len(kept)), key=count_without)
    return best if count_without(best) > len(frozenset().union(*kept)) else None


def place_among(kept: dict[str, frozenset[str]], new: frozenset[str]) -> str | None:
    """The file that a call would replace; "" to add it, or None if it shows nothing new."""
    if kept and new <= frozenset().union(*kept.values()):
        return None
    worthless = [file for file, features in kept.items() if not features]
    if worthless or len(kept) < MOST_CALLS:
        return worthless[0] if worthless else ""
    index = least_needed(list(kept.values()), new)
    return None if index is None else list(kept)[index]


class Store:
    def __init__(self, folder: str) -> None:
        self.folder, self.calls = folder, f"{folder}/{CALLS}"
        self.noted: list[str] = []
        self.features: dict[str, dict[str, frozenset[str]]] = {}  # as they were last read

    def files_of(self, name: str) -> list[str]:
        folder = f"{self.calls}/{name}"
        return [f"{folder}/{file}" for file in names_in(folder) if file.endswith(ENDING)]

    def functions(self) -> list[str]:
        return [name for name in names_in(self.calls) if self.files_of(name)]

    @staticmethod
    def record_in(file: str) -> Record:
        with os.fdopen(os.open(file, os.O_RDONLY), "rb") as opened:
            return Record(file, json.loads(opened.readline()))

    def features_of(self, name: str) -> dict[str, frozenset[str]]:
        """By file. A file never changes, so each is read once."""
        known = self.features.get(name, {})
        self.features[name] = {
            file: known.get(file) or frozenset(self.record_in(file).header["features"])
            for file in self.files_of(name)
        }
        return self.features[name]

    @contextlib.contextmanager
    def locked(self) -> Iterator[int]:
        os.makedirs(self.calls, exist_ok=True)
        descriptor = os.open(f"{self.calls}/.size", os.O_RDWR | os.O_CREAT, 0o666)
        try:
            fcntl.lockf(descriptor, fcntl.LOCK_EX)  # unlike flock(), a fork does not inherit it
            yield descriptor
        finally:
            os.close(descriptor)

    def wants(self, name: str, outline: Outline) -> bool:
        """Without a look at the disk, so add() may still decline the call."""
        return place_among(self.features.get(name, {}), outline.features) is not None

    def add(self, name: str, method: str | None, outline: Outline, data: bytes, most: int) -> None:
        """The id does not depend on the values, so a new harvest gives most calls their old ones.
        Half of the `most` bytes are kept for functions that have no call yet. Raises Unfit."""
        header = {
            "layoutfuzz": FORMAT,
            "function": name,
            "method": method,
            "features": sorted(outline.features),
            "shapes": outline.shapes,
        }
        content = json.dumps(header).encode() + b"\n" + zlib.compress(data, 1)
        with self.locked() as counter:
            old = place_among(self.features_of(name), outline.features)
            if old is None:
                return
            size = int(os.pread(counter, 32, 0) or 0) + len(content)
            size -= os.path.getsize(old) if old else 0
            if size > (most // 2 if self.features[name] else most):
                raise Unfit("the harvest had reached its limit of disk")
            file = f"{self.calls}/{name}/{short_hash(header)}{ENDING}"
            write(file, content)
            self.features[name][file] = outline.features
            if old:
                os.unlink(old)
                del self.features[name][old]
            os.pwrite(counter, b"%20d" % size, 0)

    def note_unfit(self, name: str, why: str) -> None:
        write(f"{self.calls}/{name}/unfit", why.encode(errors="replace"))

    def why_unfit(self, name: str) -> str:
        file = f"{self.calls}/{name}/unfit"
        return read(file).decode() if os.path.exists(file) else ""

    def note_python(self) -> None:
        """A script or pytest adds to the path, and the packages may be found only there."""
        emulates = os.environ.get(EMULATION_VARIABLE, "")
        if self.noted != [emulates, *sys.path]:
            self.noted = [emulates, *sys.path]
            own = tuple(f"{p}/lib" for p in (sys.prefix, sys.base_prefix))
            path = [os.path.abspath(entry) for entry in sys.path if isinstance(entry, str)]
            facts = {"python": sys.executable, "path": [p for p in path if not p.startswith(own)]}
            facts |= {"emulates_gpu": "yes"} if emulates else {}
            write(f"{self.calls}/.pythons/{short_hash(facts)}", json.dumps(facts).encode())

    def pythons(self) -> list[dict[str, Any]]:
        folder = f"{self.calls}/.pythons"
        return [json.loads(read(f"{folder}/{name}")) for name in names_in(folder)]

    def was_emulated(self) -> bool:
        return any("emulates_gpu" in facts for facts in self.pythons())

    def restore_path(self) -> None:
        """After PYTHONPATH, so that it can name another copy of a package."""
        noted = (entry for facts in self.pythons() for entry in facts["path"])
        place = next((k for k, entry in enumerate(sys.path) if entry.endswith(".zip")), 0)
        sys.path[place:place] = [entry for entry in dict.fromkeys(noted) if entry not in sys.path]
        sys.path.append(os.getcwd())

    def index(self) -> dict[str, Any]:
        content: dict[str, Any] = json.loads(read(f"{self.folder}/{INDEX}"))
        return content

    def write_index(self, content: dict[str, Any]) -> None:
        text = json.dumps({**content, "layoutfuzz": FORMAT}, indent=1)
        write(f"{self.folder}/{INDEX}", f"{text}\n".encode())
