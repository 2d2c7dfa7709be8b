"""layoutfuzz.check() beside a plain loop and Hypothesis; python_rates.py does the measuring."""

import json
import os
import subprocess
import sys

from measuring import REPEATS, ROOT, Row, output_of, ratio_row


def interpreter() -> str:
    if os.environ.get("BENCH_PYTHON"):
        return os.environ["BENCH_PYTHON"]
    subprocess.run([ROOT / "tests/make-frameworks", "newest"], stdout=sys.stderr, check=True)
    return str(ROOT / "build/frameworks/newest/bin/python")


def python() -> list[Row]:
    text = output_of(
        interpreter(),
        ROOT / "bench/python_rates.py",
        REPEATS,
        environment={"PYTHONPATH": str(ROOT / "python")},
    )
    rows = []
    for call, rates in json.loads(text).items():
        for baseline in ("a plain loop", "Hypothesis"):
            measure = f"`check` over {baseline}, {call}"
            rows.append(ratio_row(measure, rates["check"], rates[baseline]))
    return rows
