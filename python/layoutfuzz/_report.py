"""What check() gives back."""

from __future__ import annotations

import collections
import dataclasses
from collections.abc import Iterable
from typing import Any


def total(counts: Iterable[dict[str, int]]) -> dict[str, int]:
    """Adds up the counts of an example's parts."""
    summed: collections.Counter[str] = collections.Counter()
    for some in counts:
        summed.update(some)
    return dict(summed)


@dataclasses.dataclass(frozen=True)
class Finding:
    """One fault. Any key of a finding in `fuzz --json` can also be had as `finding[key]`."""

    target: str
    variant: str
    verdict: str
    operands: list[str]
    traits: list[str]
    known: bool
    found_after: int
    detail: str
    case: str  # the file of the simplest witness
    screen: str = dataclasses.field(repr=False)  # as `explain` prints it
    reproducer: str = dataclasses.field(repr=False)
    json: dict[str, Any] = dataclasses.field(repr=False, compare=False)
    severity: str = ""  # high, medium or low
    group: str = ""  # equal for findings that have one cause

    @classmethod
    def from_json(cls, json: dict[str, Any]) -> Finding:
        keys = [field.name for field in dataclasses.fields(cls) if field.name in json]
        return cls(**{key: json[key] for key in keys}, json=json)

    def __getitem__(self, key: str) -> Any:
        return self.json[key]

    def __str__(self) -> str:
        others = " | ".join(witness["cause"] for witness in self["witnesses"][1:])
        also = f"  also with  {others}\n" if others else ""
        file = self.json.get("reproducer_file")
        script = f" too long to show, so it is in {file}" if file else f"\n\n{self.reproducer}"
        return f"{self.screen}{also}  case       {self.case}\n\nReproducer:{script}"


@dataclasses.dataclass(frozen=True)
class Report:
    findings: list[Finding]  # the known ones too
    cases: int
    skipped: int
    unstable: int
    traits: dict[str, dict[str, int]]  # for each operand and trait, the judged cases that had it
    json: dict[str, Any] = dataclasses.field(repr=False, compare=False)  # as `fuzz --json` gives it
    warnings: list[str] = dataclasses.field(default_factory=list)  # what the run does not prove
    skipped_because: dict[str, int] = dataclasses.field(default_factory=dict)  # cases, by reason
    unstable_because: dict[str, int] = dataclasses.field(default_factory=dict)
    dropped_because: dict[str, int] = dataclasses.field(default_factory=dict)  # variations
    variations: list[str] = dataclasses.field(default_factory=list, repr=False)  # those tried

    @classmethod
    def from_json(cls, json: dict[str, Any]) -> Report:
        targets = json["targets"]
        keys = "cases", "skipped", "unstable"
        cases, skipped, unstable = (sum(t[key] for t in targets) for key in keys)
        operands = dict.fromkeys(name for t in targets for name in t["traits"])
        traits = {name: total(t["traits"].get(name, {}) for t in targets) for name in operands}
        findings = [Finding.from_json(finding) for finding in json["findings"]]
        warnings = list(dict.fromkeys(line for t in targets for line in t.get("warnings", [])))
        reasons = [total(t.get(f"{key}_because", {}) for t in targets) for key in keys[1:]]
        varied = [t["variations"] for t in targets if "variations" in t]
        dropped = total(some["dropped_because"] for some in varied)
        tried = [one["signature"] for some in varied for one in some["tried"]]
        counts = cases, skipped, unstable
        return cls(
            findings, *counts, traits, json, warnings, reasons[0], reasons[1], dropped, tried
        )

    @property
    def new_findings(self) -> list[Finding]:
        return [finding for finding in self.findings if not finding.known]

    def __str__(self) -> str:
        new = self.new_findings
        heading = f"{len(new)} new layout finding{'s' * (len(new) != 1)} in {self.cases} cases"
        return "\n\n".join([heading, *map(str, new)])


class LayoutError(AssertionError):
    """A function fails on some layout. `report` has the findings."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report
        self.findings = report.findings


class LayoutWarning(UserWarning):
    """A check proves less than it seems to."""
