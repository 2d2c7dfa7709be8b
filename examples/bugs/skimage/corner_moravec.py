"""scikit-image 0.26.0: `feature.corner_moravec` rejects a read-only array."""

import numpy as np
import skimage.feature


def run(x):
    return skimage.feature.corner_moravec(x)


x = (np.arange(1, 37).reshape(6, 6) * 7 % 11) / 11
x.flags.writeable = False
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
