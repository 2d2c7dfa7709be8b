"""A default check() of each kernel in tests/triton_emulator/triton_zoo.py."""

import importlib
import statistics
import sys
import time
import warnings

import layoutfuzz

layoutfuzz.emulate_gpu()
warnings.simplefilter("ignore")
accused: dict[bool, list[bool]] = {True: [], False: []}
seconds, latest = [], 0
for name, entry in importlib.import_module("triton_zoo").ZOO.items():
    began = time.monotonic()
    report = layoutfuzz.check(entry.function, entry.args, grad=entry.grad, raise_exception=False)
    seconds.append(time.monotonic() - began)
    accused[":" in name].append(bool(report.findings))
    latest = max(latest, min((f.found_after for f in report.findings), default=0))
    print(f"{name}: {[f.verdict for f in report.findings]}, {seconds[-1]:.1f} s", flush=True)
print(f"found {sum(accused[True])} of {len(accused[True])} faults, each within {latest} cases")
print(f"accused {sum(accused[False])} of {len(accused[False])} correct kernels")
print(f"a check takes {statistics.median(seconds):.1f} s (median), {max(seconds):.1f} s at most")
sys.exit(not all(accused[True]) or any(accused[False]))
