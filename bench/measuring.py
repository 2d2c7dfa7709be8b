"""What the rows share: running layoutfuzz, and medians with their spread."""

import json
import os
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
LAYOUTFUZZ = ROOT / "build/bin/layoutfuzz"
PROGRAMS = ROOT / "build/bench"
REPEATS = 5


@dataclass(frozen=True)
class Row:
    measure: str
    result: str
    detail: str = ""


def number(value: float) -> str:
    """Three significant digits, and no exponent."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:g}"


def spread(values: Sequence[float]) -> str:
    """The median, then the least and the greatest."""
    return f"{number(statistics.median(values))} ({number(min(values))} to {number(max(values))})"


def output_of(*command: object, environment: Mapping[str, str] | None = None) -> str:
    """Runs it in an empty folder. Status 1 is no error: it is how layoutfuzz tells of a finding."""
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(
            [str(word) for word in command],
            cwd=folder,
            env={**os.environ, **(environment or {})},
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
    if done.returncode not in (0, 1) or (done.returncode and not done.stdout):
        raise SystemExit(
            f"{command[0]} ended with status {done.returncode}:\n{done.stderr[-3000:]}"
        )
    return done.stdout or done.stderr


def fuzz(*arguments: object) -> Any:
    return json.loads(output_of(LAYOUTFUZZ, "fuzz", "--json", *arguments))


def in_turns(*rates: Callable[[int], float]) -> list[list[float]]:
    """Each rate for seed 1, then each for seed 2, and so on, so that all meet the same load."""
    turns = [[rate(seed) for rate in rates] for seed in range(1, REPEATS + 1)]
    return [list(column) for column in zip(*turns, strict=True)]


def ratio_row(measure: str, over: Sequence[float], under: Sequence[float]) -> Row:
    """Of two rates, turn by turn."""
    ratios = [a / b for a, b in zip(over, under, strict=True)]
    rates = f"{number(statistics.median(over))}/s and {number(statistics.median(under))}/s"
    return Row(measure, spread(ratios), rates)
