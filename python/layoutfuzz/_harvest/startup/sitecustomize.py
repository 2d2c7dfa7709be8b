"""Python imports this as it starts, since `layoutfuzz harvest` puts the folder on PYTHONPATH."""

import importlib
import importlib.util
import os
import sys
from typing import Any

FOLDER = os.path.dirname(os.path.abspath(__file__))
PACKAGE = "_layoutfuzz_harvest"


def run_hidden_sitecustomize() -> None:
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != FOLDER]
    ours = sys.modules.pop(__name__)
    if importlib.util.find_spec(__name__):
        importlib.import_module(__name__)
    sys.modules.setdefault(__name__, ours)


def import_package(name: str, folder: str) -> Any:
    spec = importlib.util.spec_from_file_location(name, os.path.join(folder, "__init__.py"))
    assert spec and spec.loader
    package = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
    return package


def start_recording() -> None:
    harvest = os.path.dirname(FOLDER)
    # A Python without Triton is one that only starts the tests, as tox does.
    if os.environ.get("LAYOUTFUZZ_EMULATE_GPU") and importlib.util.find_spec("triton"):
        import_package("layoutfuzz", os.path.dirname(harvest)).emulate_gpu()
    import_package(PACKAGE, harvest)
    importlib.import_module(PACKAGE + ".recorder").start()


try:
    run_hidden_sitecustomize()
finally:
    if "LAYOUTFUZZ_HARVEST" in os.environ and sys.hexversion >= 0x03090000:
        start_recording()
