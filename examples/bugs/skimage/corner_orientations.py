"""scikit-image 0.26.0: `feature.corner_orientations` rejects a transposed image."""

import numpy as np
import skimage.feature


def run(x):
    return skimage.feature.corner_orientations(x, np.array([[2, 2]]), np.ones((3, 3), bool))


x = np.arange(1.0, 21).reshape(4, 5).T
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
