"""The SOURCE FILE.py: the targets that files declare when they are imported."""

import importlib
import importlib.util
import os
import sys
from pathlib import Path

from .._targets.declare import DECLARED, Target


def import_file(file: str) -> None:
    """As `import` would, with the file's folder on the path; in a package, as a part of it."""
    path = Path(os.path.abspath(file))
    names, root = [path.stem], path.parent
    while (root / "__init__.py").is_file() and root.name.isidentifier():
        names, root = [root.name, *names], root.parent
    sys.path.insert(0, str(root))
    name = ".".join(names).removesuffix(".__init__")
    if getattr(sys.modules.get(name), "__file__", None) == str(path):
        return
    if len(names) > 1 and path.stem.isidentifier():
        importlib.import_module(name)
        return
    spec = importlib.util.spec_from_file_location(f"_{name}" if name in sys.modules else name, path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)


def load(files: list[str]) -> list[Target]:
    sys.argv = files[:1]  # a file that reads its arguments must not see the worker's
    for file in files:
        import_file(file)
    return DECLARED
