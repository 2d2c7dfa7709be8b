"""Generates mutants, measures what they change, and fuzzes them. bench/run mutation starts it."""

import argparse
import fnmatch
import itertools
import os
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from . import changes
from .catalog import FOLDER, ORIGINALS, Original
from .fuzzing import Fuzzer
from .mutants import Mutant, every_mutant, sample
from .report import MutantResult, OriginalResult, print_report
from .sources import RANGED, write_source


class Batch(NamedTuple):
    """A kernel in one dtype, which is compiled as one file."""

    originals: Sequence[Original]
    mutants: Sequence[Mutant]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="bench/run mutation",
        description="Plants faults in correct kernels, and counts how many layoutfuzz finds.",
        epilog="Options after -- go to `layoutfuzz fuzz`. The status is 1 if an unmutated kernel "
        "has a finding.",
    )
    add = parser.add_argument
    built = FOLDER.parents[1] / "build/bin/layoutfuzz"
    add("--layoutfuzz", type=Path, default=built, metavar="PROGRAM", help="the one to measure")
    add(
        "-t",
        "--target",
        action="append",
        metavar="GLOB",
        help="only these, as in 'sum_*' or '*_f16_large'; a mutant's full name selects it alone",
    )
    add("-j", "--jobs", type=int, default=os.cpu_count(), help="default: one for each core")
    add("--seed", type=int, default=1, help="of the fuzzing (default: 1)")
    add("--draw", type=int, default=1, help="which sample of the mutants (default: 1)")
    add("--each", type=int, default=3, help="mutants of a kernel in a dtype and size (default: 3)")
    add("--cases", type=int, default=5000, help="the most for a mutant (default: 5000)")
    add("--original-cases", type=int, default=1000, help="for an unmutated kernel (default: 1000)")
    add("--uncounted", action="store_true", help="also fuzz mutants that change little or nothing")
    add("--keep", type=Path, metavar="DIR", help="write the sources here, and leave them")
    add("fuzz_options", nargs="*", help=argparse.SUPPRESS)
    return parser


def _batches(patterns: Sequence[str], each: int, draw: int) -> list[Batch]:
    chosen: dict[Original, list[Mutant]] = {}
    for original in ORIGINALS:
        matches = any(fnmatch.fnmatchcase(original.name, pattern) for pattern in patterns)
        drawn = sample(original, each, draw) if matches else []
        mutants = [m for m in every_mutant(original) if m in drawn or m.name in patterns]
        if matches or mutants:
            chosen[original] = mutants
    groups = [list(group) for _, group in itertools.groupby(chosen, lambda o: (o.kernel, o.dtype))]
    return [Batch(group, [m for original in group for m in chosen[original]]) for group in groups]


def _run_batch(
    batch: Batch, driver: Path, fuzzer: Fuzzer, options: argparse.Namespace
) -> tuple[list[MutantResult], list[OriginalResult]]:
    source = write_source(driver.parent, batch.originals, batch.mutants)
    library = changes.build_library(source)
    mutants, originals = [], []
    for original in batch.originals:
        has_twin = original.ranged_signature != original.signature
        for name in [original.name] + [original.name + RANGED] * has_twin:
            originals.append(OriginalResult(name, fuzzer.run(source, name, options.original_cases)))
        own = [mutant for mutant in batch.mutants if mutant.original == original]
        measured = changes.measure(driver, library, original, [mutant.name for mutant in own])
        for mutant in own:
            change = measured[mutant.name]
            is_fuzzed = change.counts or options.uncounted
            outcome = fuzzer.run(source, mutant.name, options.cases) if is_fuzzed else None
            tries_twin = has_twin and outcome and outcome.found_after is None
            ranged = fuzzer.run(source, mutant.name + RANGED, options.cases) if tries_twin else None
            mutants.append(MutantResult(mutant, change, outcome, ranged))
    missed = sum(result.change.counts and result.found_after is None for result in mutants)
    print(f"{source.name}: {len(mutants)} mutants, {missed} missed", file=sys.stderr)
    return mutants, originals


def main() -> int:
    parser = _parser()
    options = parser.parse_args()
    batches = _batches(options.target or ["*"], options.each, options.draw)
    if not batches:
        parser.error("no kernel or mutant matches; they are named as in sum_f16_large_012")
    if not os.access(options.layoutfuzz, os.X_OK):
        parser.error(f"{options.layoutfuzz} is not a program")
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")
    fuzzer = Fuzzer(options.layoutfuzz.resolve(), options.seed, options.fuzz_options)

    began = time.monotonic()
    with tempfile.TemporaryDirectory() as temporary, ThreadPoolExecutor(options.jobs) as pool:
        folder = (options.keep or Path(temporary)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        driver = changes.build_driver(folder)
        results = list(pool.map(lambda batch: _run_batch(batch, driver, fuzzer, options), batches))
    originals = [result for _, some in results for result in some]
    print_report([result for some, _ in results for result in some], originals)
    print(f"measured in {time.monotonic() - began:.0f} s", file=sys.stderr)
    if options.keep:
        again = f"{fuzzer.program} fuzz {folder}/KERNEL_DTYPE.c -t NAME --seed {options.seed}"
        print(f"to run one again: {again} --cases {options.cases}", file=sys.stderr)
    return int(any(result.run.finding for result in originals))


if __name__ == "__main__":
    sys.exit(main())
