"""A small library with a test suite, for the tests of `harvest`."""

import os
import sys
import textwrap
from pathlib import Path

from support import ROOT

FILES = {
    "lib/__init__.py": """
        from . import lazy
        from ._core import Filter, doubled, flat_plus_one, flat_times_two, halves, own_fault
        from ._core import never_called, other_fault, wants_contiguous, warns, writes_a_file
        from numpy import sum  # not its own
        __version__ = "1.2"
    """,
    "lib/_core.py": '''
        import warnings
        import numpy as np

        def _flat(x):
            return x.ravel("K")

        def _in_any_order(x):
            return x.ravel("K")

        def flat_plus_one(x):
            """
            >>> missing_name
            >>> flat_plus_one(np.arange(6.0).reshape(2, 3))
            """
            return _flat(x) + 1

        def flat_times_two(values):
            """
            >>> import os; os.abort()
            """
            return 2 * _flat(values)

        def own_fault(x):
            top = _in_any_order(x).max(initial=0)
            return x.flatten("K") + top

        def other_fault(x):
            top = _in_any_order(x).max(initial=0)
            return x.flatten("K") - top

        def doubled(x, mode="plain"):
            """
            >>> doubled(np.ones((2, 2)))  # doctest: +SKIP
            """
            return x * 2

        def halves(x):
            x /= 2

        def wants_contiguous(x):
            if not x.flags.c_contiguous:
                raise ValueError("x must be contiguous")
            return x + 1

        def warns(x):
            warnings.warn("old", stacklevel=2)
            return x + 1

        def writes_a_file(name, x):
            np.save(name, x)
            return x + 1

        def never_called(x):
            return x

        class Filter:
            def __init__(self, gain):
                self.gain = gain + 0

            def apply(self, x):
                return x * self.gain[0]

            @staticmethod
            def negated(x):
                return -x
    ''',
    "lib/lazy/__init__.py": """
        import importlib
        __all__ = ["tripled"]

        def __getattr__(name):
            if name not in __all__:
                raise AttributeError(name)
            return importlib.import_module("lib.lazy._tripled").tripled
    """,
    "lib/lazy/_tripled.py": "def tripled(x): return 3 * x",
    "test_lib.py": """
        import subprocess, sys, types, warnings
        import numpy as np
        import pytest
        import lib
        from lib import flat_plus_one

        X = np.random.random((3, 4))

        def test_faulty():
            for function in (flat_plus_one, lib.flat_times_two, lib.own_fault, lib.other_fault):
                assert function(X).shape == (12,) and type(function) is types.FunctionType

        def test_correct():
            x = X.copy()
            lib.halves(x), lib.wants_contiguous(x), lib.lazy.tripled(x), lib.sum(x)
            lib.Filter(x[0]).apply(X), lib.Filter.negated(X)

        def test_a_warning_names_its_caller():
            with warnings.catch_warnings(record=True) as caught:
                lib.warns(X)
            assert [warning.filename for warning in caught] == [__file__]

        def test_an_error_is_passed_on():
            with pytest.raises(ValueError):
                lib.wants_contiguous(np.ones((2, 2, 2)).T)

        def test_a_file(tmp_path):
            lib.writes_a_file(tmp_path / "x", X)

        def test_a_subprocess():
            program = "import lib, numpy; lib.doubled(numpy.eye(3))"
            subprocess.run([sys.executable, "-c", program], check=True)
    """,
}
PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
ENVIRONMENT = {"LAYOUTFUZZ_PYTHON": sys.executable, "PYTHONDONTWRITEBYTECODE": "1"}


def write_library(folder, **more):
    for name, text in (FILES | more).items():
        file = Path(folder, name)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(textwrap.dedent(text))


def with_plugin():
    return os.environ | ENVIRONMENT | {"PYTHONPATH": str(ROOT / "python")}


def calls_in(folder):
    """{function: its calls' files}"""
    functions = {path.name: sorted(path.glob("*.call")) for path in Path(folder, "calls").iterdir()}
    return {name: files for name, files in functions.items() if files}


def function_of(finding):
    return finding["target"].partition("/")[0]


def groups_of(run):
    """The sets of functions whose findings share a group."""
    groups = {}
    for finding in run["findings"]:
        groups.setdefault(finding["group"], set()).add(function_of(finding))
    return sorted(map(sorted, groups.values()))
