"""SciPy 1.18.1: `spatial.distance.cdist` rejects an empty field."""

import numpy as np
import scipy.spatial


def run(x):
    return scipy.spatial.distance.cdist(x, np.ones((2, 2)))


x = np.ndarray((0, 2), float, np.zeros(8), 0, (24, 12))
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
