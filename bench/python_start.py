"""`python_start.py REPEATS` prints, as JSON, the seconds of a short check() and of a bare fork."""

import json
import os
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial

from python_rates import subjects

import layoutfuzz

CALLS = 20


def bare_fork() -> None:
    pid = os.fork()
    if pid == 0:
        os._exit(0)
    os.waitpid(pid, 0)


def seconds_of(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    for _ in range(CALLS):
        work()
    return (time.perf_counter() - began) / CALLS


def main() -> None:
    warnings.simplefilter("ignore", layoutfuzz.LayoutWarning)  # of the traits that 20 cases lack
    seconds: dict[str, dict[str, list[float]]] = {}
    for call, (function, arguments, *_) in subjects().items():
        check = partial(layoutfuzz.check, function, arguments, cases=20, vary=())
        check()  # the first one imports
        turns = [(seconds_of(check), seconds_of(bare_fork)) for _ in range(int(sys.argv[1]))]
        seconds[call] = {"check": [a for a, _ in turns], "fork": [b for _, b in turns]}
    print(json.dumps(seconds))


if __name__ == "__main__":
    main()
