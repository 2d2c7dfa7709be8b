"""SciPy 1.18.1: `linalg.inv` crashes on a symmetric indefinite matrix of integers in Fortran
order."""

import numpy as np
import scipy.linalg


def run(x):
    return scipy.linalg.inv(x)


x = np.asfortranarray([[0, 1], [1, 0]])
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
