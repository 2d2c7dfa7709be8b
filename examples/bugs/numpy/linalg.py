"""NumPy 2.5.4: `linalg.inv`, `solve`, `eig`, `svd`, `cholesky` and others are wrong on a complex
field."""

import numpy as np


def run(x):
    return np.linalg.inv(x)


values = np.array([[4.0, 1, 2], [1, 5, 3], [2, 3, 9]])
x = np.zeros(values.shape, "c16, f8")["f0"]  # one field of an array of records
x[...] = values
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
