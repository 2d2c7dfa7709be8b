"""SciPy 1.18.1: the filters and the morphology of `ndimage` are wrong if all strides are 0."""

import numpy as np
import scipy.ndimage


def run(x):
    return scipy.ndimage.median_filter(x, 3)


x = np.broadcast_to(3.0, (3, 3))
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
