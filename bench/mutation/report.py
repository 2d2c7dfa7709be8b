"""Prints the benchmark's results as Markdown."""

import math
import statistics
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Optional

from .changes import LIMIT, Change
from .fuzzing import Run
from .mutants import Mutant


class MutantResult(NamedTuple):
    mutant: Mutant
    change: Change
    run: Optional[Run]  # None if it was not fuzzed
    ranged_run: Optional[Run]  # with the values' range declared; made only after a miss

    @property
    def is_found_at_last(self) -> bool:
        return any(run and run.found_after is not None for run in (self.run, self.ranged_run))

    @property
    def found_after(self) -> Optional[int]:
        return self.run.found_after if self.run else None


class OriginalResult(NamedTuple):
    name: str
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


def _outcome_text(result: MutantResult) -> str:
    if result.run and result.run.finding:
        return result.run.finding
    if result.is_found_at_last:
        return "found once the range is declared"
    return "missed" if result.change.is_outright else "missed; shows only where terms cancel"


def _list(title: str, results: Sequence[MutantResult]) -> None:
    if not results:
        return
    print(f"{title}:\n")
    rows = [
        [
            result.mutant.name,
            f"{result.mutant.original.kernel.name}.h:{result.mutant.line}",
            f"{result.mutant.edit.operator}: {result.mutant.edit.description}",
            _change_text(result.change),
            _outcome_text(result),
        ]
        for result in results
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
        _table(["unmutated kernel", "false finding"], [[name, r.finding] for name, r in accused])
    cases = sum(result.run.cases for result in originals)
    unjudged = sum(result.run.unjudged for result in originals)
    print(f"Found {len(counted) - len(missed)} of {len(counted)} counted mutants.")
    at_last = [result for result in counted if result.is_found_at_last]
    print(f"With the values' range declared for the missed ones: {len(at_last)} of {len(counted)}.")
    found, outright = (sum(r.change.is_outright for r in some) for some in (at_last, counted))
    print(f"Less those that show only where terms cancel: {found} of {outright}.")
    print(
        f"{len(accused)} of {len(originals)} unmutated kernels have a finding; "
        f"{unjudged:,} of their {cases:,} cases were not judged."
    )
