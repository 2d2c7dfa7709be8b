"""SciPy 1.18.1: `linalg.inv`, `det`, `lu`, `eig`, `svd`, `expm` and others are wrong in the other
byte order."""

import numpy as np
import scipy.linalg


def run(x):
    return scipy.linalg.inv(x)


x = np.array([[4.0, 1, 2], [1, 5, 3], [2, 3, 9]]).astype(">f8")
expected = run(x.astype(float))
np.testing.assert_allclose(run(x), expected, atol=1e-6)
