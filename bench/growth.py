"""How the time of each command grows with the targets, the findings and the corpus."""

import tempfile
import time
from pathlib import Path

from measuring import LAYOUTFUZZ, ROOT, Row, number, output_of

SOURCE = ROOT / "bench/scaling/many.c"
FEW, MANY = 20, 200
SECONDS = 5


def seconds_of(*arguments: object, targets: int, is_faulty: bool = True) -> float:
    environment = {"TARGETS": str(targets)} | ({"FAULTY": "1"} if is_faulty else {})
    began = time.monotonic()
    output_of(LAYOUTFUZZ, *arguments, environment=environment)
    return time.monotonic() - began


def times_with(targets: int) -> dict[str, float]:
    """Each faulty target has one finding, which then becomes one case of the corpus."""
    with tempfile.TemporaryDirectory() as folder:
        out, corpus = Path(folder, "out"), Path(folder, "corpus")
        fuzz = ["fuzz", SOURCE, "--cases", 40, "--seed", 1]
        report = ["report", out, "--html", "h", "--junit", "j", "--sarif", "s", "--markdown", "m"]
        times = {
            "`fuzz`, targets": seconds_of(*fuzz, targets=targets, is_faulty=False),
            "`fuzz`, findings": seconds_of(*fuzz, "--out", out, targets=targets),
            "`report`, findings": seconds_of(*report, targets=targets),
        }
        seconds_of("accept", SOURCE, out / "findings", "--corpus", corpus, targets=targets)
        return times | {
            "`fuzz`, corpus": seconds_of(*fuzz, "--corpus", corpus, targets=targets),
            "`replay`, corpus": seconds_of("replay", SOURCE, "--corpus", corpus, targets=targets),
        }


def growth() -> list[Row]:
    seconds_of("list", SOURCE, targets=1)  # which compiles it
    few, many = times_with(FEW), times_with(MANY)
    rows = [
        Row(
            f"time of {work.replace(', ', ' with ten times the ')}",
            number(many[work] / few[work]),
            f"{number(many[work])} s and {number(few[work])} s",
        )
        for work in few
    ]
    for targets in (MANY, 500):
        taken = seconds_of("fuzz", SOURCE, "--time", SECONDS, targets=targets, is_faulty=False)
        measure = f"time of `fuzz --time {SECONDS}` over {SECONDS} s, with {targets} targets"
        rows.append(Row(measure, number(taken / SECONDS)))
    return rows
