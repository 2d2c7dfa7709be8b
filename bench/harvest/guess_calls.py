"""`guess_calls.py MODULE...` calls each function of the modules on guessed arguments.

It stands in for the tests of a library that ships neither tests nor doctests. A guess that raises
is simply not recorded. No guess is a string, so no function is given the name of a file.
"""

from __future__ import annotations

import contextlib
import importlib
import inspect
import os
import random
import re
import signal
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

TRIES, ENOUGH, SECONDS = 300, 6, 3
HAS_SIDE_EFFECTS = re.compile(
    r"imshow|[wW]indow$|waitKey|pollKey|ROIs?$|Trackbar|^(set|save|load|export|reset|clear|seed|test)"
)
# By a parameter's name or type. The first pattern that matches decides.
OPTIONS: dict[str, list[Any]] = {
    r"sample_rate|_freq\b.*int": [8000, 16000],
    r"freq|f_max": [1000.0],
    r"bool": [False, True],
    r"ddepth|dtype$": [-1, 5, 6],
    r"[kK]size|kernel_size|[bB]lockSize|win.*[sS]ize": [3, (3, 3), [3, 3]],
    r"[sS]ize\b|shape": [(8, 6), [4, 5], 4, (-1,)],
    r"^(pt\d?|center|org|seedPoint|position|axes):": [(2, 3), (9, 7)],
    r"^(color|newVal):": [(200, 90, 30)],
    r"^axis|^dim|axes": [0, 1, -1, [0]],
    r"(?i)(list|sequence|tuple)\[(int|float)": [[1, 2], [2, 1, 3], [1, 0, 2]],
    r":.*float(?!.*(array|Tensor))|sigma|thresh|alpha|beta|gamma|scale|eps": [0.5, 2.0, 20.0],
    r":.*\bint\b(?!.*(array|Tensor))|code|flag|type|mode|method|^(op|d[xy]|k|n):": [
        0,
        1,
        2,
        3,
        4,
        8,
    ],
}


def arrays() -> list[Any]:
    draw = np.random.default_rng(0)
    gray = draw.integers(0, 256, (16, 20), dtype=np.uint8)
    square = draw.random((3, 3)) + 3 * np.eye(3)
    boxes = np.sort(draw.random((5, 2, 2)) * 15, 1).reshape(5, 4)
    floats = [(16, 20), (16, 20, 3), (3, 16, 20), (2, 3, 8, 10), (4, 5), (2, 3, 4), (2, 64), (8,)]
    points = [draw.random(shape) * 15 for shape in ((8, 2), (8, 1, 2), (8, 3), (4, 2), (3, 2))]
    return [
        *[gray, gray > 128, (gray > 128).astype("u1"), gray[:4, :5] % 4 + np.int32(0)],
        *[draw.integers(0, 256, shape, dtype=np.uint8) for shape in ((16, 20, 3), (3, 16, 20))],
        *[draw.random(shape, np.float32) for shape in floats],
        *[some.astype("f4") for some in (*points, boxes, square @ square.T, draw.random(5))],
        *[points[1].astype("i4"), square, square[:2], draw.random((3, 1)), draw.random((16, 20))],
        *[np.array([2, 0, 1]), (draw.random((2, 9, 6)) + 1j * draw.random((2, 9, 6))).astype("c8")],
    ]


def converter_for(package: str) -> Any:
    if package == "mlx":
        return importlib.import_module("mlx.core").array
    return importlib.import_module("torch").tensor if package.startswith("torch") else np.array


def required_parameters(function: Any) -> list[str]:
    """Each as "NAME:TYPE". A compiled function has them only in its docstring."""
    with contextlib.suppress(TypeError, ValueError):
        given = inspect.signature(function).parameters.values()
        wanted = [p for p in given if p.default is p.empty and p.kind < p.VAR_POSITIONAL]
        if wanted:
            return [f"{p.name}:{'' if p.annotation is p.empty else p.annotation}" for p in wanted]
    call = re.match(r"\s*\w+\((.*)", function.__doc__ or "")
    text = re.sub(
        r"(?<=\w)\[(?!,)[^\]]*\]+", lambda m: m[0].replace(",", ";"), call[1] if call else ""
    )
    parts = re.split(r"\[,|\)|\*", text)[0].split(",")
    return [p.strip() + ":" * (":" not in p) for p in parts if re.search(r"\w", p) and "=" not in p]


def try_guesses(function: Any, convert: Callable[[Any], Any]) -> None:
    draw, pool, successes = random.Random(0), arrays(), 0
    parameters = required_parameters(function)
    options = [next((v for k, v in OPTIONS.items() if re.search(k, p)), None) for p in parameters]

    def guess(choices: list[Any] | None, usual: Any, is_first: bool) -> Any:
        if choices or (not is_first and draw.random() < 0.15):
            return draw.choice(choices or [1, 2, 3, 0.5])
        return convert(usual if draw.random() < 0.5 else draw.choice(pool))

    for _ in range(TRIES if None in options else 0):
        usual = draw.choice(pool)
        with contextlib.suppress(Exception):
            repr(function(*[guess(some, usual, k == 0) for k, some in enumerate(options)]))
            successes += 1
        if successes == ENOUGH:
            return


def main() -> None:
    for name in sys.argv[1:]:
        module, convert = importlib.import_module(name), converter_for(name.partition(".")[0])
        for key in dir(module):
            function = getattr(module, key, None)
            if key[0] == "_" or HAS_SIDE_EFFECTS.search(key) or isinstance(function, type):
                continue
            if callable(function) and os.fork() == 0:  # a guess may crash, or never return
                try:
                    signal.alarm(SECONDS)
                    try_guesses(function, convert)
                finally:
                    os._exit(0)
            with contextlib.suppress(ChildProcessError):
                os.wait()


if __name__ == "__main__":
    main()
