"""scikit-image 0.26.0: `morphology.local_maxima` rejects a read-only array."""

import numpy as np
import skimage.morphology


def run(x):
    return skimage.morphology.local_maxima(x, allow_borders=False)


x = (np.arange(1, 37).reshape(6, 6) * 7 % 11) / 11
x.flags.writeable = False
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
