"""Draws faults found against cases."""

import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from matplotlib import pyplot, rc_context

COLOURS = ["#000000", "#0072b2", "#009e73", "#56b4e9", "#d55e00", "#e69f00", "#cc79a7"]


class Curve(NamedTuple):
    label: str
    runs: Sequence[Sequence[int]]  # for each seed, the case that found each fault
    ours: bool

    def found(self, cases: int) -> list[int]:
        return [sum(after <= cases for after in run) for run in self.runs]


def draw(curves: Sequence[Curve], faults: int, most_cases: int, file: Path) -> None:
    """A line for the median of the seeds, in a band from the least to the greatest."""
    cases = sorted({round(most_cases ** (step / 60)) for step in range(61)})
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 10}):
        figure, axes = pyplot.subplots(figsize=(8, 5.6), layout="constrained")
        for curve, colour in zip(curves, COLOURS, strict=True):
            found = [curve.found(n) for n in cases]
            medians = [statistics.median(counts) for counts in found]
            axes.plot(cases, medians, "-" if curve.ours else "--", color=colour, label=curve.label)
            least, greatest = list(map(min, found)), list(map(max, found))
            axes.fill_between(cases, least, greatest, color=colour, alpha=0.12, linewidth=0)
        axes.set(xscale="log", xlim=(1, most_cases), ylim=(0, faults))
        axes.set(xlabel="cases for each kernel", ylabel=f"faults found, of {faults}")
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
        figure.legend(loc="outside lower center", ncols=2, frameon=False)
        figure.savefig(file, metadata={"Date": None})
