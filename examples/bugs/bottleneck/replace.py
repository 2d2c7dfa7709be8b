"""Bottleneck 1.6.1: `replace` misses elements of a field."""

import bottleneck
import numpy as np


def run(x):
    bottleneck.replace(x, 1, 0)
    return x


values = np.ones((2, 3))
x = np.zeros(values.shape, "f8, f4")["f0"]  # one field of an array of records
x[...] = values
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
