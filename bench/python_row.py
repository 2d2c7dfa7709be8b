"""layoutfuzz.check() beside other ways to test. The other python_*.py scripts measure."""

import json
import os
import subprocess
import sys
from statistics import median
from typing import Any

from measuring import REPEATS, ROOT, Row, number, output_of, ratio_row, spread


def interpreter() -> str:
    if os.environ.get("BENCH_PYTHON"):
        return os.environ["BENCH_PYTHON"]
    subprocess.run([ROOT / "tests/make-frameworks", "newest"], stdout=sys.stderr, check=True)
    return str(ROOT / "build/frameworks/newest/bin/python")


def measured_by(script: str) -> Any:
    environment = {"PYTHONPATH": str(ROOT / "python")}
    text = output_of(interpreter(), ROOT / "bench" / script, REPEATS, environment=environment)
    return json.loads(text)


def time_rows(script: str, measure: str, over: str, under: str) -> list[Row]:
    rows = []
    for call, seconds in measured_by(script).items():
        ratios = [a / b for a, b in zip(seconds[over], seconds[under], strict=True)]
        times = f"{number(median(seconds[over]))} s and {number(median(seconds[under]))} s"
        rows.append(Row(f"time of {measure}, {call}", spread(ratios), times))
    return rows


def variation() -> list[Row]:
    return time_rows("python_defaults.py", "a default `check` over `vary=()`", "varied", "kept")


def start() -> list[Row]:
    return time_rows("python_start.py", "a 20-case `check` over a bare fork", "check", "fork")


def python() -> list[Row]:
    rows = []
    for call, rates in measured_by("python_rates.py").items():
        for baseline in ("a plain loop", "Hypothesis"):
            measure = f"`check` over {baseline}, {call}"
            rows.append(ratio_row(measure, rates["check"], rates[baseline]))
    return rows
