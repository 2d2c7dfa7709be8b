"""SciPy 1.18.1: `linalg.interpolative.id_to_svd` rejects indices with a step."""

import numpy as np
import scipy.linalg.interpolative


def run(indices):
    return scipy.linalg.interpolative.id_to_svd(skeleton, indices, projection)[1]


skeleton, projection = np.eye(3)[:, :2], np.ones((2, 1))
indices = np.array([0, 9, 1, 9, 2])[::2]
expected = run(indices.copy())
np.testing.assert_allclose(run(indices), expected, atol=1e-6)
