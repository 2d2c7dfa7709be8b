"""SciPy 1.18.1: `linalg.det` and `lu` reject a misaligned matrix, with an error about its
dtype."""

import numpy as np
import scipy.linalg


def run(x):
    return scipy.linalg.det(x)


values = np.array([[4.0, 1, 2], [1, 5, 3], [2, 3, 9]])
x = np.ndarray(values.shape, values.dtype, bytearray(values.nbytes + 1), 1)  # misaligned
x[...] = values
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
