"""Checks a file of targets that each have a fault while FAULTY is set."""

import importlib
import sys

from helpers import run_script

from layoutfuzz._check import fuzz
from layoutfuzz._targets.declare import DECLARED

# Runs each script in one process, since importing a framework is slow.
RUN_SCRIPTS = """
import glob, os, runpy
for script in sorted(glob.glob("script-*.py")):
    runpy.run_path(script)
    os.environ["FAULTY"] = "1"
    try:
        runpy.run_path(script)
    except AssertionError as error:
        print("fails", bool(str(error)))  # the functions' own assertions have no text
    del os.environ["FAULTY"]
"""


def check_twins(source, folder, monkeypatch):
    """Each target is right unless FAULTY is set. Then it is found, and its script fails."""
    (folder / "twins.py").write_text(source)
    monkeypatch.syspath_prepend(folder)
    monkeypatch.delitem(sys.modules, "twins", raising=False)
    before = len(DECLARED)
    importlib.import_module("twins")
    targets, DECLARED[before:] = DECLARED[before:], []
    for target in targets:
        report = fuzz(target, 300, 1, None, 10)
        assert not report.findings and report.skipped + report.unstable <= 15, target.settings.name
    monkeypatch.setenv("FAULTY", "1")
    for target in targets:
        found = fuzz(target, 300, 1, None, 10).findings
        assert {finding.verdict for finding in found} == {"wrong-value"}, target.settings.name
        (folder / f"script-{target.settings.name}.py").write_text(found[0].reproducer)
    done = run_script(RUN_SCRIPTS, folder)
    assert done.stdout == "ok\nfails True\n" * len(targets), done.stderr
