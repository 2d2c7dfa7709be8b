"""scikit-image 0.26.0: `measure.moments_hu` rejects a read-only array."""

import numpy as np
import skimage.measure


def run(x):
    return skimage.measure.moments_hu(x)


x = np.ones((4, 4))
x.flags.writeable = False
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
