"""Measures the named rows, or all, and prints them as Markdown. bench/run starts it."""

import argparse
import os
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path

import speed
import zoo
from founding import founding
from growth import growth
from guidance import dispatch
from measuring import Row
from memory import memory
from python_row import python, start, variation
from released import builtin, sweep

ROWS: dict[str, Callable[[], list[Row]]] = {
    "overhead": speed.overhead,
    "engines": speed.engines,
    "finding": speed.finding,
    "refusal": speed.refusal,
    "jobs": speed.jobs,
    "python": python,
    "start": start,
    "variation": variation,
    "builtin": builtin,
    "sweep": sweep,
    "growth": growth,
    "memory": memory,
    "founding": founding,
    "dispatch": dispatch,
    "zoo": zoo.zoo,
    "power": zoo.power,
}


def hardware() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{model[1] if model else os.uname().machine}, {os.cpu_count()} cores"


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run", description="See docs/performance.md.")
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of: {' '.join(ROWS)}")
    names = parser.parse_args().rows or list(ROWS)
    for name in set(names) - set(ROWS):
        parser.error(f"there is no row '{name}'; the rows are {' '.join(ROWS)}")

    print(f"{hardware()}; load average {os.getloadavg()[0]:.1f} at the start.\n")
    lines = []
    for name in names:
        began = time.monotonic()
        for row in ROWS[name]():
            lines.append(f"| `{name}` | {row.measure} | {row.result} | {row.detail} |")
        print(f"measured {name} in {time.monotonic() - began:.0f} s", file=sys.stderr)
    if lines:
        print("| row | measure | median (range) | from |", "|---" * 4 + "|", sep="\n")
        print(*lines, sep="\n")


if __name__ == "__main__":
    main()
