"""How soon the faults of tests/zoo/ are found, by our engines and with other people's layouts."""

import json
import os
import statistics
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from measuring import LAYOUTFUZZ, PROGRAMS, REPEATS, ROOT, Row, number, output_of, spread
from plot import Curve, draw

FAULTY = sorted((ROOT / "tests/zoo/faulty").glob("*.c*"))
MAGIC = ROOT / "tests/zoo/magic.c"  # faults behind particular extents and strides
PLOTTED_CASES = 3000


class Found(NamedTuple):
    cases: int
    seconds: float


class Method(NamedTuple):
    label: str
    options: Sequence[str]
    layouts: str = ""  # see power/baseline_layouts.c


UNGUIDED = ["--engine", "random", "--no-opening"]
METHODS = [
    Method("default: opening pass, then libFuzzer", []),
    Method("libFuzzer alone", ["--engine", "libfuzzer", "--no-opening"]),
    Method("AFL++ alone", ["--engine", "afl", "--no-opening"]),
    Method("random alone", UNGUIDED),
    Method("random permute, step and expand", UNGUIDED, "naive"),
    Method("a fixed set", UNGUIDED, "fixed"),
    Method("PyTorch's doubled strides", UNGUIDED, "doubled"),
]


def fault_count(sources: Sequence[Path]) -> int:
    return len(json.loads(output_of(LAYOUTFUZZ, "list", "--json", *sources))["targets"])


def first_failures(*arguments: object, environment: Mapping[str, str]) -> list[Found]:
    """One for each target that failed; see power/first_failure.c."""
    text = output_of(
        PROGRAMS / "first-failure", "fuzz", "--timeout", 1, *arguments, environment=environment
    )
    lines = [line.split() for line in text.splitlines() if line.startswith("first-failure ")]
    return [Found(int(cases), float(seconds)) for _, _, cases, seconds in lines]


def zoo() -> list[Row]:
    total, cases, share, seconds = fault_count(FAULTY), 1000, 85, 3
    runs = [
        first_failures(*FAULTY, "--seed", seed, environment={"BENCH_SECONDS": str(seconds)})
        for seed in range(1, 4)
    ]
    early = [100 * sum(found.cases <= cases for found in run) / total for run in runs]
    in_time = [sum(found.seconds <= seconds for found in run) for run in runs]
    slowest = statistics.median(max(found.seconds for found in run) for run in runs)
    return [
        Row(
            f"zoo faults found within {cases:,} cases, in %",
            spread(early),
            f"at least {share}",
            statistics.median(early) >= share,
        ),
        Row(
            f"zoo faults found within {seconds} s each",
            spread(in_time),
            f"all {total}",
            statistics.median(in_time) == total,
            f"the slowest in {number(slowest)} s",
        ),
    ]


def cases_to_each_fault(method: Method, seed: int) -> list[int]:
    baseline = {"BENCH_WORKER": str(PROGRAMS / "baseline-worker"), "BENCH_LAYOUTS": method.layouts}
    arguments = [*FAULTY, MAGIC, "--cases", PLOTTED_CASES, "--seed", seed, *method.options]
    found = first_failures(*arguments, environment=baseline if method.layouts else {})
    return [one.cases for one in found]


def power() -> list[Row]:
    total, seeds = fault_count([*FAULTY, MAGIC]), range(1, REPEATS + 1)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        runs = [pool.map(cases_to_each_fault, [method] * REPEATS, seeds) for method in METHODS]
    curves = [
        Curve(method.label, list(found), ours=not method.layouts)
        for method, found in zip(METHODS, runs, strict=True)
    ]
    draw(curves, total, PLOTTED_CASES, PROGRAMS / "power.svg")
    print(f"the plot is {PROGRAMS / 'power.svg'}", file=sys.stderr)

    marks = [30, 100, 300, 1000, PLOTTED_CASES]
    print(f"| faults found, of {total} | " + " | ".join(f"{n:,} cases" for n in marks) + " |")
    print("|---" * (1 + len(marks)) + "|")
    for curve in curves:
        print(f"| {curve.label} | " + " | ".join(spread(curve.found(n)) for n in marks) + " |")
    print()
    return []
