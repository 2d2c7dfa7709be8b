"""layoutfuzz.check() beside other ways to test; python_rates.py and python_defaults.py measure."""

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


def variation() -> list[Row]:
    rows = []
    for call, seconds in measured_by("python_defaults.py").items():
        varied, kept = seconds["varied"], seconds["kept"]
        ratios = [a / b for a, b in zip(varied, kept, strict=True)]
        times = f"{number(median(varied))} s and {number(median(kept))} s"
        rows.append(Row(f"time of a default `check` over `vary=()`, {call}", spread(ratios), times))
    return rows


def python() -> list[Row]:
    rows = []
    for call, rates in measured_by("python_rates.py").items():
        for baseline in ("a plain loop", "Hypothesis"):
            measure = f"`check` over {baseline}, {call}"
            rows.append(ratio_row(measure, rates["check"], rates[baseline]))
    return rows
