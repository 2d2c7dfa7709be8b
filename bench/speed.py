"""The rows that compare two rates of the softmax in softmax/."""

import time
from collections.abc import Callable

from measuring import PROGRAMS, ROOT, Row, fuzz, in_turns, output_of, ratio_row

SOURCES = [ROOT / "bench/softmax/targets.c", ROOT / "bench/softmax/softmax.c"]
SECONDS = 2
PLAIN = ["--engine", "random", "--no-sanitizers"]


def ours(target: str, *options: object, seconds: float = SECONDS) -> Callable[[int], float]:
    """Cases a second, with the start of the workers, the opening pass and any triage."""

    def rate(seed: int) -> float:
        report = fuzz(*SOURCES, "-t", target, "--time", seconds, "--seed", seed, *options)
        if bool(report["findings"]) != target.startswith("faulty"):
            raise SystemExit(f"{target} has {len(report['findings'])} findings")
        (counts,) = report["targets"]
        return float(counts["cases"] / counts["seconds"])

    return rate


def overhead_at(extent: int) -> Row:
    bare, judged = in_turns(
        lambda _: float(output_of(PROGRAMS / "bare-softmax", extent, SECONDS / 2)),
        ours(f"softmax_{extent}", *PLAIN),
    )
    measure = f"time of a case over its two bare calls, {extent}x{extent}"
    return ratio_row(measure, bare, judged)


def overhead() -> list[Row]:
    return [overhead_at(16), overhead_at(160)]


def minimal_harness(seed: int) -> float:
    # Its own limit and its own rate count whole seconds.
    runs = 100_000
    began = time.monotonic()
    output_of(PROGRAMS / "minimal-harness", f"-runs={runs}", f"-seed={seed}", "-detect_leaks=0")
    return runs / (time.monotonic() - began)


def engines() -> list[Row]:
    minimal, libfuzzer, afl = in_turns(
        minimal_harness, ours("softmax_16"), ours("softmax_16", "--engine", "afl")
    )
    return [
        ratio_row("libFuzzer engine over a minimal libFuzzer harness", libfuzzer, minimal),
        ratio_row("AFL++ engine over libFuzzer engine", afl, libfuzzer),
    ]


def finding() -> list[Row]:
    faulty, clean = in_turns(ours("faulty_16", seconds=5), ours("softmax_16"))
    return [ratio_row("a kernel that fails on most cases over its clean twin", faulty, clean)]


def refusal() -> list[Row]:
    returning, aborting = in_turns(
        ours("skipping_16", *PLAIN), ours("aborting_16", *PLAIN, "--refusal", "^declined")
    )
    return [ratio_row("time of a case refused by an abort over by a return", returning, aborting)]


def jobs() -> list[Row]:
    two, one = in_turns(ours("softmax_16", "-j", 2), ours("softmax_16", "-j", 1))
    return [ratio_row("`-j 2` over `-j 1`", two, one)]
