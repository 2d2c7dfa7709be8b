"""scikit-learn 1.10.0: `utils.arrayfuncs.cholesky_delete` reads a factor in Fortran order as if it
were contiguous."""

import numpy as np
import sklearn.utils.arrayfuncs


def run(x):
    sklearn.utils.arrayfuncs.cholesky_delete(x, 0)
    return x


x = np.asfortranarray(np.linalg.cholesky(np.array([[4.0, 1, 2], [1, 5, 3], [2, 3, 9]])))
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
