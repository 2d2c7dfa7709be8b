"""Prints the benchmark's results as Markdown."""

import math
import statistics
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Optional

from .catalog import Original
from .changes import LIMIT, Change
from .fuzzing import Run
from .mutants import Mutant


class MutantResult(NamedTuple):
    mutant: Mutant
    change: Change
    run: Optional[Run]  # None if it was not fuzzed

    @property
    def found_after(self) -> Optional[int]:
        return self.run.found_after if self.run else None


class OriginalResult(NamedTuple):
    original: Original
    run: Run


def _table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for cells in [heads, ["---"] * len(heads), *rows]:
        print("|", " | ".join(map(str, cells)), "|")
    print()


def _tally(label: str, results: Sequence[MutantResult]) -> list[object]:
    counted = [result for result in results if result.change.counts]
    cases = [result.found_after for result in counted if result.found_after is not None]
    share = f"{len(cases) / len(counted):.1%}" if counted else ""
    median = f"{statistics.median_low(cases):,}" if cases else ""
    return [label, len(results), len(counted), len(cases), share, median]


def _tallies(head: str, results: Sequence[MutantResult], key: Callable[[Mutant], str]) -> None:
    labels = sorted({key(result.mutant) for result in results})
    rows = [_tally(label, [r for r in results if key(r.mutant) == label]) for label in labels]
    heads = [head, "mutants", "counted", "found", "share", "median cases"]
    _table(heads, [*rows, _tally("all", results)])


def _change_text(change: Change) -> str:
    if change.values == "crash":
        return "a crash"
    if change.roundings == 0:
        return "none"
    amount = "unbounded" if math.isinf(change.roundings) else f"{change.roundings:.3g} roundings"
    return f"{amount}, on {change.values} values"


def _list(title: str, results: Sequence[MutantResult]) -> None:
    if not results:
        return
    print(f"{title}:\n")
    rows = [
        [
            mutant.name,
            f"{mutant.original.kernel.name}.h:{mutant.line}",
            f"{mutant.edit.operator}: {mutant.edit.description}",
            _change_text(change),
            run.finding or f"{run.unjudged:,} of {run.cases:,} cases not judged",
        ]
        for mutant, change, run in results
        if run
    ]
    _table(["kernel_dtype_size_number", "site", "mutation", "change", "layoutfuzz"], rows)


def print_report(mutants: Sequence[MutantResult], originals: Sequence[OriginalResult]) -> None:
    print(f"A mutant is counted if it changes a result by more than {LIMIT} roundings.")
    print("A change of an integer, or to or from an infinity or NaN, is unbounded.\n")
    _tallies("family", mutants, lambda mutant: mutant.original.kernel.family)
    _tallies("operator", mutants, lambda mutant: mutant.edit.operator)
    _tallies("size", mutants, lambda mutant: mutant.original.size.name)
    counted = [result for result in mutants if result.change.counts]
    missed = [result for result in counted if result.found_after is None]
    _list("Missed", missed)
    extra = [r for r in mutants if not r.change.counts and r.found_after is not None]
    _list("Found, though not counted", extra)

    accused = [result for result in originals if result.run.finding]
    if accused:
        _table(["unmutated kernel", "false finding"], [[o.name, r.finding] for o, r in accused])
    cases = sum(result.run.cases for result in originals)
    unjudged = sum(result.run.unjudged for result in originals)
    print(f"Found {len(counted) - len(missed)} of {len(counted)} counted mutants.")
    print(
        f"{len(accused)} of {len(originals)} unmutated kernels have a finding; "
        f"{unjudged:,} of their {cases:,} cases were not judged."
    )
