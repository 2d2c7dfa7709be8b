"""Values and results that repeat are not worked out again, and no fault hides behind that."""

import mmap
import struct

import numpy as np
from helpers import findings

import layoutfuzz

X = np.arange(1.0, 7).reshape(2, 3)
CASES = 2000


class Counter:
    """Counts in every fork."""

    def __init__(self):
        self.memory = mmap.mmap(-1, 8)

    def next(self):
        count = struct.unpack("q", self.memory[:])[0] + 1
        self.memory[:] = struct.pack("q", count)
        return count


def test_a_rounding_that_was_explained_is_seldom_rechecked():
    counter = Counter()

    def cancelling(x):
        counter.next()
        return (x * 0.1 if x.flags.c_contiguous else x / 10) - 0.3

    assert cancelling(X)[0, 2] != cancelling(np.asfortranarray(X))[0, 2]
    report = layoutfuzz.check(cancelling, [X], cases=CASES, seed=1, vary=())
    assert report.cases <= counter.next() < 1.5 * report.cases


def test_a_late_fault_on_repeated_values_is_found():
    counter = Counter()

    def late(x):
        return x + (counter.next() > CASES / 2 and x.strides[0] == 0)

    (finding,) = findings(late, [X], cases=CASES, seed=1)
    assert finding.verdict == "wrong-value"
