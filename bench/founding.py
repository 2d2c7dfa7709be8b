"""How many cases the default engine takes to find each founding bug, from an empty corpus."""

import math
import os
from concurrent.futures import ThreadPoolExecutor

from measuring import Row, fuzz, spread

SEEDS = range(1, 21)
SHORT_RUN = 200  # cases

# For each target, the verdicts and the operands at fault of the bug as it was reported.
BUGS = {
    "lfilter_backward": ({"refused"}, ["dy"]),
    "overlap_add": ({"wrong-value", "stray-read"}, ["x"]),
    "batchnorm": ({"wrong-value"}, ["x"]),
    "categorical_sample": ({"refused"}, []),
    "logits_loss": ({"refused"}, ["x"]),
}


def found_after(target: str, seed: int) -> float:
    verdicts, operands = BUGS[target]
    for cases in (SHORT_RUN, 25 * SHORT_RUN):  # most are found in the short run
        report = fuzz("--no-corpus", "-t", target, "--cases", cases, "--seed", seed)
        counts = [
            float(finding["found_after"])
            for finding in report["findings"]
            if finding["verdict"] in verdicts and finding["operands"] == operands
        ]
        if counts:
            return min(counts)
    return math.inf


def founding() -> list[Row]:
    rows = []
    for target in BUGS:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            counts = list(pool.map(found_after, [target] * len(SEEDS), SEEDS))
        early = sum(count <= SHORT_RUN for count in counts)
        detail = f"{early} of {len(SEEDS)} seeds within {SHORT_RUN}"
        rows.append(Row(f"cases to find the `{target}` bug", spread(counts), detail))
    return rows
