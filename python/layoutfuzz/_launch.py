"""Starts a worker: `python _launch.py serve TIMEOUT SOURCE...` or `... unpickle SOCKET TIMEOUT`.
`... harvest ...` carries out the command `harvest`.

It imports the package that this file lies in, even if another is installed, because the worker must
be of the same build as the front end.
"""

import importlib
import importlib.util
import os
import sys


def main() -> None:
    folder = os.path.dirname(os.path.abspath(__file__))
    if sys.path and os.path.realpath(sys.path[0]) == os.path.realpath(folder):
        del sys.path[0]
    spec = importlib.util.spec_from_file_location("layoutfuzz", f"{folder}/__init__.py")
    assert spec and spec.loader
    package = sys.modules["layoutfuzz"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
    if sys.argv[1] == "harvest":
        sys.exit(importlib.import_module("layoutfuzz._harvest.command").main(*sys.argv[2:]))
    importlib.import_module("layoutfuzz._runtime.worker").main(sys.argv[1:])


if __name__ == "__main__":
    main()
