"""What the tests of the examples and of their bugs share."""

import functools
import re
import subprocess
from pathlib import Path

from support import ROOT

EXAMPLES = ROOT / "examples"


@functools.cache
def flags_of(example):
    """The compiler flags of the command in the example's opening comment."""
    text = (EXAMPLES / f"{example}.c").read_text().replace("\\\n *", "")
    (flags,) = re.findall(rf"layoutfuzz fuzz examples/{example}\.c -- (.*?)(?: \*/)?$", text, re.M)
    return subprocess.check_output(["bash", "-c", f"echo {flags}"], cwd=ROOT, text=True).split()


def processor_has(*features):
    flags = re.search(r"^flags\s*:(.*)$", Path("/proc/cpuinfo").read_text(), re.M)
    return flags is not None and set(features) <= set(flags[1].split())


def openblas_kernels(routine):
    """The environment that selects the routine's faulty kernel, or None if it cannot run here."""
    core, feature = {"zdotc": ("Sandybridge", "avx"), "dsymv": ("Prescott", "pni")}[routine]
    return {"OPENBLAS_CORETYPE": core} if processor_has(feature) else None


def blis_kernels():
    """The same for dgemm. 3 is BLIS 0.9.0's number for Haswell."""
    return {"BLIS_ARCH_TYPE": "3"} if processor_has("avx2", "fma") else None
