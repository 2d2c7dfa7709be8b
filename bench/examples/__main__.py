"""Runs check() on a catalog of examples, with no option but the seed, and lists what it finds.

    bench/run examples everyday|known [--seed N] [--shard I/N] [NAME...]

It fails if an everyday call has a finding that TRUE_FINDINGS lacks, or if a known bug is missed.
"""

import argparse
import statistics
import sys
import time
import warnings

import layoutfuzz

from . import everyday, known_bugs
from .call import Call
from .expected import has_only_true_findings, shows_its_bug, witnesses


def checked(call: Call, seed: int) -> tuple[layoutfuzz.Report, float]:
    began = time.perf_counter()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        report = layoutfuzz.check(
            call.function, call.args, call.kwargs, grad=call.grad, seed=seed, raise_exception=False
        )
    return report, time.perf_counter() - began


def main() -> int:
    parser = argparse.ArgumentParser("bench/run examples", description=__doc__)
    parser.add_argument("catalog", choices=["everyday", "known"])
    parser.add_argument("names", nargs="*", help="parts of the names of the calls to run")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--shard", default="0/1")
    options = parser.parse_intermixed_args()
    index, count = map(int, options.shard.split("/"))
    calls = (everyday if options.catalog == "everyday" else known_bugs).calls()
    calls = [c for c in calls if any(name in c.name for name in options.names or [""])]
    wrong, seconds, judged, cases = 0, [], 0, 0
    for call in calls[index::count]:
        report, took = checked(call, options.seed)
        is_expected = shows_its_bug if options.catalog == "known" else has_only_true_findings
        is_right = is_expected(call.name, report)
        wrong += not is_right
        seconds.append(took)
        empty = sum(target["empty"] for target in report.json["targets"])
        own = report.cases - report.skipped - report.unstable - empty
        judged, cases = judged + own, cases + report.cases
        counts = f"{took:.1f} s, {own} of {report.cases} cases, {len(report.variations)} variations"
        print(f"{'ok  ' if is_right else 'FAIL'} {call.name}: {counts}", flush=True)
        for witness in witnesses(report):
            print(f"       {witness['verdict']} with {witness['cause']}: {witness['detail'][:90]}")
        for warning in report.warnings:
            print(f"       {warning}")
    median = statistics.median(seconds)
    print(
        f"{len(seconds)} calls, {wrong} failed, {judged / cases:.1%} judged, median {median:.2f} s"
    )
    return int(wrong > 0)


sys.exit(main())
