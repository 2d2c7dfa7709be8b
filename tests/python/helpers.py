"""What the tests of the Python package share."""

import subprocess
import sys

import layoutfuzz


def findings(*args, vary=(), **kwargs):
    """On the example itself, unless the test is about its variations."""
    return layoutfuzz.check(*args, raise_exception=False, vary=vary, **kwargs).findings


def blamed(*args, **kwargs):
    """{(operands, trait)} for every witness of every finding."""
    return {
        (*finding.operands, trait)
        for finding in findings(*args, **kwargs)
        for witness in finding["witnesses"]
        for trait in witness["traits"] or ["contiguous"]
    }


def run_script(script, folder, **environment):
    """Where importing layoutfuzz fails."""
    (folder / "repro.py").write_text(script)
    blocker = "import runpy, sys; sys.modules['layoutfuzz'] = None; runpy.run_path('repro.py')"
    return subprocess.run(
        [sys.executable, "-c", blocker],
        cwd=folder,
        env={**environment, "PATH": "/usr/bin:/bin"},
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
