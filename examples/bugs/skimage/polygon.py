"""scikit-image 0.26.0: `draw.polygon` rejects a read-only array."""

import numpy as np
import skimage.draw


def run(x):
    return skimage.draw.polygon(x, [1, 7, 4])


x = np.array([1.0, 2, 8])
x.flags.writeable = False
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
