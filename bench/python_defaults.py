"""`python_defaults.py REPEATS` prints, as JSON, the seconds that a default check() takes, and one
that keeps to its example."""

import json
import sys
import time

from python_rates import subjects

import layoutfuzz


def main() -> None:
    seconds: dict[str, dict[str, list[float]]] = {}
    for call, subject in subjects().items():
        seconds[call] = {"varied": [], "kept": []}
        for seed in range(int(sys.argv[1])):
            for way, vary in (("varied", None), ("kept", ())):
                began = time.perf_counter()
                layoutfuzz.check(subject.function, subject.arguments, seed=seed, vary=vary)
                seconds[call][way].append(time.perf_counter() - began)
    print(json.dumps(seconds))


if __name__ == "__main__":
    main()
