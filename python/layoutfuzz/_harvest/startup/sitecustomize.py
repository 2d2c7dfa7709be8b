"""Python imports this as it starts, since `layoutfuzz harvest` puts the folder on PYTHONPATH."""

import importlib
import importlib.util
import os
import sys

FOLDER = os.path.dirname(os.path.abspath(__file__))
PACKAGE = "_layoutfuzz_harvest"


def run_hidden_sitecustomize() -> None:
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != FOLDER]
    ours = sys.modules.pop(__name__)
    if importlib.util.find_spec(__name__):
        importlib.import_module(__name__)
    sys.modules.setdefault(__name__, ours)


def start_recording() -> None:
    start = os.path.join(os.path.dirname(FOLDER), "__init__.py")
    spec = importlib.util.spec_from_file_location(PACKAGE, start)
    assert spec and spec.loader
    sys.modules[PACKAGE] = importlib.util.module_from_spec(spec)
    importlib.import_module(PACKAGE + ".recorder").start()


try:
    run_hidden_sitecustomize()
finally:
    if "LAYOUTFUZZ_HARVEST" in os.environ and sys.hexversion >= 0x03090000:
        start_recording()
