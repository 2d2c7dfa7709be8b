"""The memory of a run without sanitizers, summed over its processes."""

import contextlib
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from measuring import LAYOUTFUZZ, Row, number, spread

TARGET = "batchnorm_backward"  # of the built-in ones it has the most tensors
SECONDS = 12
RUNS = 3


def megabytes_under(root: int) -> float:
    """Resident pages and page tables, which huge strides add to. Shared pages count each time."""
    processes = {}
    for status in Path("/proc").glob("[0-9]*/status"):
        with contextlib.suppress(OSError):
            fields = dict(line.split(":", 1) for line in status.read_text().splitlines())
            kibibytes = sum(int(fields.get(key, "0").split()[0]) for key in ("VmRSS", "VmPTE"))
            processes[int(fields["Pid"])] = int(fields["PPid"]), kibibytes
    family = [root]
    for member in family:
        family += [pid for pid, (parent, _) in processes.items() if parent == member]
    return sum(processes[pid][1] for pid in family if pid in processes) * 1024 / 1e6


def samples(seed: int) -> list[float]:
    options = ["--engine", "random", "--no-sanitizers", "-t", TARGET, "--time", str(SECONDS)]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            [str(LAYOUTFUZZ), "fuzz", *options, "--seed", str(seed)],
            cwd=folder,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ) as run,
    ):
        taken = []
        while run.poll() is None:
            taken.append(megabytes_under(run.pid))
            time.sleep(0.05)
    if run.returncode not in (0, 1):
        raise SystemExit(f"layoutfuzz ended with status {run.returncode} on {TARGET}")
    return taken


def memory() -> list[Row]:
    runs = [samples(seed) for seed in range(1, RUNS + 1)]
    peaks = [max(run) for run in runs]
    # Buffers fill up early, and a rare wide layout makes a brief peak. Neither is growth.
    middle, last = (
        statistics.median(
            size for run in runs for size in run[n * len(run) // 3 : (n + 1) * len(run) // 3]
        )
        for n in (1, 2)
    )
    detail = f"typically {number(middle)} in a run's middle third, {number(last)} in its last"
    return [Row("peak memory without sanitizers, in MB", spread(peaks), detail)]
