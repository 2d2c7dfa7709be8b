"""scikit-image 0.26.0: `morphology.skeletonize` rejects a read-only array."""

import numpy as np
import skimage.morphology


def run(x):
    return skimage.morphology.skeletonize(x)


x = (np.arange(1, 37).reshape(6, 6) * 7 % 11) > 3
x.flags.writeable = False
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
