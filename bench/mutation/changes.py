"""Asks driver/main.c how much each mutant changes its original's results."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from .catalog import FOLDER, Original

LIMIT = 16  # roundings
_INCLUDE = FOLDER.parents[1] / "include"


class Change(NamedTuple):
    roundings: float  # infinite for a crash, or for any change of an integer
    values: str  # the kind of values that showed it, or "crash"
    is_outright: bool  # it shows where nothing cancels too

    @property
    def counts(self) -> bool:
        return self.roundings > LIMIT


def _output_of(*command: object) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{command[0]} ended with status {done.returncode}:\n{done.stderr}")
    return done.stdout


def _compile(source: Path, output: Path, *flags: str) -> Path:
    compiler = os.environ.get("CC", "cc")
    _output_of(compiler, "-ffp-contract=off", f"-I{_INCLUDE}", source, "-o", output, *flags, "-lm")
    return output


def build_driver(folder: Path) -> Path:
    return _compile(FOLDER / "driver/main.c", folder / "driver", "-O2", "-rdynamic", "-ldl")


def build_library(source: Path) -> Path:
    return _compile(source, source.with_suffix(".plain.so"), "-Og", "-shared", "-fPIC")


def measure(
    driver: Path, library: Path, original: Original, names: Sequence[str]
) -> dict[str, Change]:
    """Compares each of the named targets with the original."""
    kernel, size = original.kernel, original.size
    operands = [original.dtype.name, original.result.name, kernel.w_rank, kernel.y_rank]
    extents = [size.most_rows, size.least_width, size.most_width]
    text = _output_of(driver, library, *operands, *extents, LIMIT, original.name, *names)
    lines = map(str.split, text.splitlines())
    return {
        name: Change(float(size), values, outright == "1") for name, size, values, outright in lines
    }
