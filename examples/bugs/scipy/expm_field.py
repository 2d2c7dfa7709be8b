"""SciPy 1.18.1: `linalg.expm` and `sqrtm` are wrong on a field."""

import numpy as np
import scipy.linalg


def run(x):
    return scipy.linalg.expm(x)


values = np.array([[4.0, 1, 2], [1, 5, 3], [2, 3, 9]])
x = np.zeros(values.shape, "f8, f4")["f0"]  # one field of an array of records
x[...] = values
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
