"""Finds the memory layouts that break tensor functions. docs/python.md is the manual."""

from ._check import check
from ._emulation import emulate_gpu
from ._report import Finding, LayoutError, LayoutWarning, Report
from ._targets.declare import example, target
from ._targets.runner import Skip

__version__ = "0.1.0"
__all__ = [
    "Finding",
    "LayoutError",
    "LayoutWarning",
    "Report",
    "Skip",
    "check",
    "emulate_gpu",
    "example",
    "target",
]
