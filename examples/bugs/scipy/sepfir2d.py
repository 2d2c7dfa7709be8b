"""SciPy 1.18.1: `signal.sepfir2d` is wrong on a field."""

import numpy as np
import scipy.signal


def run(x):
    return scipy.signal.sepfir2d(x, np.ones(3), np.ones(3))


values = np.arange(1.0, 21).reshape(4, 5).astype("c16")
x = np.zeros(values.shape, "c16, f8")["f0"]  # one field of an array of records
x[...] = values
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
