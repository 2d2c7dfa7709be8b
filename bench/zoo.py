"""How soon the faults of tests/zoo/ are found, by our engines and with other people's layouts,
and whether its correct kernels are accused."""

import json
import os
import statistics
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from measuring import LAYOUTFUZZ, PROGRAMS, REPEATS, ROOT, Row, fuzz, number, output_of, spread
from plot import Curve, draw

FAULTY = sorted((ROOT / "tests/zoo/faulty").glob("*.c*"))
SUBTLE = sorted((ROOT / "tests/zoo/subtle").glob("*.c*"))
CORRECT = sorted((ROOT / "tests/zoo/correct").glob("*.c*"))
PICKY = ROOT / "tests/zoo/picky.c"  # correct kernels and their faulty twins
MAGIC = ROOT / "tests/zoo/magic.c"  # faults behind particular extents and strides
PLOTTED_CASES = 3000
JUDGING_CASES = 5000  # for each subtle, picky or correct kernel


class Found(NamedTuple):
    target: str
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


def target_names(sources: Sequence[Path]) -> list[str]:
    listed = json.loads(output_of(LAYOUTFUZZ, "list", "--json", *sources))
    return [target["name"] for target in listed["targets"]]


def first_failures(*arguments: object, environment: Mapping[str, str]) -> list[Found]:
    """One for each target that failed; see power/first_failure.c."""
    text = output_of(
        PROGRAMS / "first-failure", "fuzz", "--timeout", 1, *arguments, environment=environment
    )
    lines = [line.split() for line in text.splitlines() if line.startswith("first-failure ")]
    return [Found(name, int(cases), float(seconds)) for _, name, cases, seconds in lines]


def faulty_rows() -> list[Row]:
    total, cases, seconds = len(target_names(FAULTY)), 1000, 3
    runs = [
        first_failures(*FAULTY, "--seed", seed, environment={"BENCH_SECONDS": str(seconds)})
        for seed in range(1, 4)
    ]
    early = [100 * sum(found.cases <= cases for found in run) / total for run in runs]
    in_time = [sum(found.seconds <= seconds for found in run) for run in runs]
    slowest = statistics.median(max(found.seconds for found in run) for run in runs)
    return [
        Row(f"zoo faults found within {cases:,} cases, in %", spread(early)),
        Row(
            f"zoo faults found within {seconds} s each, of {total}",
            spread(in_time),
            f"the slowest in {number(slowest)} s",
        ),
    ]


def selecting(names: Sequence[str]) -> list[str]:
    return [word for name in names for word in ("-t", name)]


def found_row(kind: str, sources: Sequence[Path], names: Sequence[str]) -> Row:
    arguments = [*sources, *selecting(names), "--cases", JUDGING_CASES]
    environment = {"BENCH_SECONDS": "10"}
    runs = [first_failures(*arguments, "--seed", n, environment=environment) for n in range(1, 4)]
    counts = [len(run) for run in runs]
    unfound = [name for name in names if any(name not in [f.target for f in run] for run in runs)]
    return Row(
        f"{kind} found within {JUDGING_CASES:,} cases, of {len(names)}",
        spread(counts),
        f"not found with some seed: {', '.join(unfound)}" if unfound else "",
    )


def accused_row(sources: Sequence[Path], names: Sequence[str]) -> Row:
    run = fuzz(*sources, *selecting(names), "--cases", JUDGING_CASES, "--seed", 1)
    accused = sorted({finding["target"] for finding in run["findings"]})
    return Row(
        f"correct kernels accused within {JUDGING_CASES:,} cases, of {len(names)}",
        str(len(accused)),
        ", ".join(accused),
    )


def zoo() -> list[Row]:
    picky = target_names([PICKY])
    twins = [name for name in picky if any(name.startswith(f"{other}_") for other in picky)]
    correct = target_names(CORRECT) + [name for name in picky if name not in twins]
    return [
        *faulty_rows(),
        found_row("subtle faults", SUBTLE, target_names(SUBTLE)),
        found_row("faults in picky kernels", [PICKY], twins),
        accused_row([*CORRECT, PICKY], correct),
    ]


def cases_to_each_fault(method: Method, seed: int) -> list[int]:
    baseline = {"BENCH_WORKER": str(PROGRAMS / "baseline-worker"), "BENCH_LAYOUTS": method.layouts}
    arguments = [*FAULTY, MAGIC, "--cases", PLOTTED_CASES, "--seed", seed, *method.options]
    found = first_failures(*arguments, environment=baseline if method.layouts else {})
    return [one.cases for one in found]


def power() -> list[Row]:
    total, seeds = len(target_names([*FAULTY, MAGIC])), range(1, REPEATS + 1)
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
