"""Runs `layoutfuzz fuzz` on one target until its first finding."""

import json
import os
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Optional

_POLL_SECONDS = 0.01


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
        command = [str(self.program), "fuzz", str(source), "--json", "--no-corpus", "-t", target]
        command += ["--cases", str(cases), "--seed", str(self.seed), *self.options]
        environment = {**os.environ, "LAYOUTFUZZ_CACHE": str(source.parent / "cache")}
        with tempfile.TemporaryDirectory(dir=source.parent) as name:
            folder = Path(name)
            with (folder / "stdout").open("w") as stdout, (folder / "stderr").open("w") as stderr:
                process = subprocess.Popen(
                    command,
                    cwd=folder,
                    env=environment,
                    stdout=stdout,
                    stderr=stderr,
                )
            _stop_at_first_witness(process, folder / "layoutfuzz-out/findings")
            summary = folder / "layoutfuzz-out/report.json"
            if process.returncode == 2 or not summary.exists():
                errors = (folder / "stderr").read_text(errors="replace")[-3000:]
                raise SystemExit(f"{target}: status {process.returncode} from fuzz:\n{errors}")
            return _read_summary(summary)


def _stop_at_first_witness(process: "subprocess.Popen[bytes]", findings: Path) -> None:
    """Triage of further findings would take most of the benchmark's time."""
    while not any(findings.rglob("*.json")):
        try:
            process.wait(_POLL_SECONDS)
            return
        except subprocess.TimeoutExpired:
            pass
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
