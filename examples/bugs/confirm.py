"""`confirm.py FILE...` checks that each reproducer fails, and only because of its layout.

A reproducer's last statement makes the call on the odd layout, and must fail. The others make it on
a plain copy, and must pass. So must the last one, if it is given that copy.
"""

from __future__ import annotations

import ast
import os
import sys
from pathlib import Path


def passes(statements: list[ast.stmt], file: str) -> bool:
    """In a fork, since some crash."""
    if os.fork() == 0:
        try:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
            exec(compile(ast.Module(statements, []), file, "exec"), {})
            os._exit(0)
        finally:
            os._exit(1)
    return os.wait()[1] == 0


def verdict(file: str) -> str:
    text = Path(file).read_text()
    program, control = ast.parse(text).body, ast.parse(text).body
    imported: dict[str, object] = {}
    for statement in program:
        if isinstance(statement, ast.Import) or "emulate_gpu()" in ast.unparse(statement):
            exec(ast.unparse(statement), imported)  # once, and not in each fork
    plain_call, last = control[-2], control[-1]
    assert isinstance(plain_call, ast.Assign) and isinstance(last, ast.Expr)
    assert isinstance(last.value, ast.Call)
    last.value.args[0] = plain_call.value
    if not passes(control, file):
        return "FAILS ON PLAIN COPIES"
    return "PASSES" if passes(program, file) else "confirmed"


def main() -> None:
    os.environ["OMP_NUM_THREADS"] = "1"  # a fork lacks the threads of its parent
    verdicts = {file: verdict(file) for file in sys.argv[1:]}
    for file, text in verdicts.items():
        print(f"{file}: {text}")
    sys.exit(set(verdicts.values()) != {"confirmed"})


if __name__ == "__main__":
    main()
