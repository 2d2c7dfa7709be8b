"""What to record. Each process finds it in its environment."""

from __future__ import annotations

import json
import os
from typing import NamedTuple

VARIABLE = "LAYOUTFUZZ_HARVEST"
EMULATION_VARIABLE = "LAYOUTFUZZ_EMULATE_GPU"  # as in _emulation/state.py
STARTUP = os.path.join(os.path.dirname(os.path.abspath(__file__)), "startup")


class Orders(NamedTuple):
    folder: str  # absolute
    modules: list[str]
    private: bool
    most_bytes: int
    hooks_library: str

    def environment(self) -> dict[str, str]:
        """The variables that make a Python process record, and those that it starts too."""
        path = os.pathsep.join(filter(None, [STARTUP, os.environ.get("PYTHONPATH")]))
        return {VARIABLE: json.dumps(self), "PYTHONPATH": path}


def given_orders() -> Orders:
    return Orders(*json.loads(os.environ[VARIABLE]))
