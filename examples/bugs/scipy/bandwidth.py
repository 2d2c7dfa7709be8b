"""SciPy 1.18.1: `linalg.bandwidth` is wrong on a field."""

import numpy as np
import scipy.linalg


def run(x):
    return scipy.linalg.bandwidth(x)


values = np.tril(np.ones((5, 5))) - np.tril(np.ones((5, 5)), -2)
x = np.zeros(values.shape, "f8, f4")["f0"]  # one field of an array of records
x[...] = values
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
