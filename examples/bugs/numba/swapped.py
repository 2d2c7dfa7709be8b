"""numba 0.68.1: a function that has run on a native array reads one in the other byte order as
native."""

import numba
import numpy as np


def run(x):
    return total(x)


total = numba.njit(lambda x: x.sum())
x = np.arange(4, dtype=">f8")
expected = run(x.astype(float))
np.testing.assert_allclose(run(x), expected, atol=1e-6)
