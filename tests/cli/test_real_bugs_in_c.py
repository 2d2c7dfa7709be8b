"""Builds and runs the plain C reproducers that docs/real-bugs.md names."""

import os
import re
import signal
import subprocess

import pytest
from libraries import EXAMPLES, blis_kernels, flags_of, openblas_kernels
from support import ROOT

PAGE = (ROOT / "docs/real-bugs.md").read_text()
ROWS = re.findall(r"\[(\w+)\.c\]\(\.\./examples/bugs/\1\.c\)(.*) \|$", PAGE, re.M)
NAMED = [(library, name) for library, names in ROWS for name in re.findall(r"`(\w+)`", names)]
LIBRARIES = sorted(file.stem for file in (EXAMPLES / "bugs").glob("*.c"))


def faulty_kernels(library, name):
    """The environment in which the bug shows, or None if it cannot on this processor."""
    if library == "openblas":
        return openblas_kernels(name)
    return blis_kernels() if library == "blis" else {}


def check_reproducers(library, tmp_path):
    program = tmp_path / library
    flags = flags_of("blis_gemm" if library == "blis" else library)
    subprocess.run(["cc", EXAMPLES / f"bugs/{library}.c", "-o", program, *flags, "-lm"], check=True)
    names = [name for each, name in NAMED if each == library]
    assert names
    for name in names:
        kernels = faulty_kernels(library, name)
        how = {"env": {**os.environ, **(kernels or {})}, "cwd": tmp_path, "timeout": 120}
        assert subprocess.call([program, name, "control"], **how) == 0, name
        if kernels is not None:
            failure = -signal.SIGSEGV if library == "openblas" else 1
            assert subprocess.call([program, name], **how) == failure, name


@pytest.mark.parametrize("library", [name for name in LIBRARIES if name != "ggml"])
def test_each_reproducer_fails_and_its_control_passes(library, tmp_path):
    """tests/frameworks has the same for ggml."""
    check_reproducers(library, tmp_path)
