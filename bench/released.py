"""The rows that compare this checkout with the first release, which is built from git's history."""

import json
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path
from statistics import median
from typing import NamedTuple

from measuring import LAYOUTFUZZ, ROOT, Row, number, output_of, spread
from python_row import interpreter

COMMIT = "5bd4de863cf7f48361cf68996c14cc9651c71bbd"
FOLDER = ROOT / "build/released"
ONE_OPERATOR_IN = 24


@cache
def released_program() -> Path:
    if not (FOLDER / "CMakeLists.txt").exists():
        FOLDER.mkdir(exist_ok=True)
        files = subprocess.check_output(["git", "-C", ROOT, "archive", COMMIT])
        subprocess.run(["tar", "-x", "-C", FOLDER], input=files, check=True)
    build = FOLDER / "build"
    configure = ["cmake", "-G", "Ninja", "-S", str(FOLDER), "-DLF_BUILD_TESTS=OFF", "-B"]
    for command in (configure, ["cmake", "--build"]):
        subprocess.run([*command, build], stdout=sys.stderr, check=True)
    return build / "bin/layoutfuzz"


class Depth(NamedTuple):
    judged: int
    percent_of_lines: float


def default_run(program: Path, seed: int) -> Depth:
    with tempfile.TemporaryDirectory() as out:
        run = json.loads(output_of(program, "fuzz", "--json", "--seed", seed, "--out", out))
        lines = json.loads(output_of(program, "corpus", "coverage", "--json", out))
    judged = sum(t["cases"] - t["skipped"] - t["unstable"] for t in run["targets"])
    return Depth(judged, lines["percent"])


def builtin() -> list[Row]:
    turns = [[default_run(p, n) for p in (LAYOUTFUZZ, released_program())] for n in range(1, 3)]
    sides = list(zip(*turns, strict=True))
    judged = " and ".join(number(median(run.judged for run in side)) for side in sides)
    lines = " and ".join(f"{median(run.percent_of_lines for run in s):.1f}%" for s in sides)
    return [
        Row(
            "cases judged by the default run, over the first release's",
            spread([ours.judged / theirs.judged for ours, theirs in turns]),
            f"{judged} cases, which reach {lines} of the kernels' lines",
        )
    ]


class Sweep(NamedTuple):
    seconds: float
    cases: int
    findings: int


def timed_sweep(program: Path, operators: list[str], *options: str) -> Sweep:
    selection = [word for name in operators for word in ("-t", name)]
    command = [program, "fuzz", "torch:opinfo", "--json", "--seed", 1, *selection, *options]
    environment = {"LAYOUTFUZZ_PYTHON": interpreter()}
    began = time.monotonic()
    run = json.loads(output_of(*command, environment=environment))
    cases = sum(target["cases"] for target in run["targets"])
    return Sweep(time.monotonic() - began, cases, len(run["findings"]))


def sweep() -> list[Row]:
    environment = {"LAYOUTFUZZ_PYTHON": interpreter()}
    names = output_of(LAYOUTFUZZ, "list", "torch:opinfo", environment=environment).split()
    operators = names[::ONE_OPERATOR_IN]
    theirs = timed_sweep(released_program(), operators)
    rows = []
    for how, options in {"without": ["--no-variations"], "with": []}.items():
        ours = timed_sweep(LAYOUTFUZZ, operators, *options)
        rows.append(
            Row(
                f"time for {len(operators)} of PyTorch's operators, {how} variations, over the "
                "first release's",
                number(ours.seconds / theirs.seconds),
                f"{number(ours.seconds)} s and {number(theirs.seconds)} s, for "
                f"{number(ours.cases)} and {number(theirs.cases)} cases and {ours.findings} and "
                f"{theirs.findings} findings",
            )
        )
    return rows
