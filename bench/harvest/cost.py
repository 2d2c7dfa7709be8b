"""`cost.py LAYOUTFUZZ PYTHON MODULE TESTS...` prints the time of a recorded suite over its own.

That leaves out what `harvest` does afterwards, which is to import the library once more.
"""

import statistics
import subprocess
import sys
import tempfile

TURNS = 3


def seconds(command: list[str], folder: str) -> float:
    done = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True)
    return float(done.stderr.split()[-1])


def main() -> None:
    layoutfuzz, python, module, *tests = sys.argv[1:]
    suite = [python, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--pyargs", *tests]
    suite = ["bash", "-c", 'TIMEFORMAT=%R; time "$@"', "bash", *suite]
    recorded = [layoutfuzz, "harvest", module, "-o", "calls", "--", *suite]
    with tempfile.TemporaryDirectory() as folder:
        turns = [(seconds(recorded, folder), seconds(suite, folder)) for _ in range(TURNS)]
    ratios = [ours / alone for ours, alone in turns]
    print(
        f"{' '.join(tests)}: {statistics.median(ratios):.2f} ({min(ratios):.2f} to "
        f"{max(ratios):.2f}) times the {statistics.median(t[1] for t in turns):.0f} s that it takes"
    )


if __name__ == "__main__":
    main()
