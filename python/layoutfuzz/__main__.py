"""The `layoutfuzz` command of a wheel: the C program, told which Python it came with."""

import os
import shutil
import sys

from ._core import program


def main() -> None:
    os.environ.setdefault("LAYOUTFUZZ_PYTHON", sys.executable)
    # The program repeats its name in the commands that it suggests.
    name = "layoutfuzz" if shutil.which("layoutfuzz") == sys.argv[0] else sys.argv[0]
    os.execv(program(), [name if __name__ != "__main__" else str(program()), *sys.argv[1:]])


if __name__ == "__main__":
    main()
