"""Runs `layoutfuzz fuzz` on one target until its first finding."""

import json
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Optional

_POLL_SECONDS = 0.02


class Run(NamedTuple):
    found_after: Optional[int]  # cases; None if there was no finding
    finding: str
    cases: int
    unjudged: int  # skipped or unstable


class Fuzzer(NamedTuple):
    program: Path
    seed: int
    options: Sequence[str]

    def run(self, source: Path, target: str, cases: int) -> Run:
        environment = {**os.environ, "LAYOUTFUZZ_CACHE": str(source.parent / "cache")}
        with tempfile.TemporaryDirectory(dir=source.parent) as name:
            out, log, summary = Path(name), Path(name, "log"), Path(name, "report.json")
            command = [str(self.program), "fuzz", str(source), "-t", target, "--out", name]
            command += ["--no-corpus", "--cases", str(cases), "--seed", str(self.seed)]
            with log.open("w") as stream:
                process = subprocess.Popen(
                    [*command, *self.options],
                    cwd=source.parent,  # in another folder, the source would be compiled again
                    env=environment,
                    stdout=stream,
                    stderr=stream,
                )
            _stop_at_first_witness(process, out / "findings")
            if process.returncode == 2 or not summary.exists():
                errors = log.read_text(errors="replace")[-3000:]
                raise SystemExit(f"{target}: status {process.returncode} from fuzz:\n{errors}")
            return _read_summary(summary)


def _stop_at_first_witness(process: "subprocess.Popen[bytes]", findings: Path) -> None:
    """Triage of further findings would take most of the benchmark's time."""
    while not any(findings.rglob("*.json")):
        if process.poll() is not None:
            return
        time.sleep(_POLL_SECONDS)
    process.send_signal(signal.SIGTERM)
    process.wait()


def _read_summary(summary: Path) -> Run:
    report = json.loads(summary.read_text())
    (target,) = report["targets"]
    counts = target["cases"], target["skipped"] + target["unstable"]
    if not report["findings"]:
        return Run(None, "", *counts)
    first = min(report["findings"], key=lambda finding: finding["found_after"])
    return Run(first["found_after"], f"{first['verdict']}, {first['cause']}", *counts)
