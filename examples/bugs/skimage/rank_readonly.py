"""scikit-image 0.26.0: `filters.rank.mean_bilateral` and `windowed_histogram` reject a read-only
array."""

import numpy as np
import skimage.filters


def run(x):
    return skimage.filters.rank.mean_bilateral(x, np.ones((3, 3), bool))


x = (np.arange(1, 37).reshape(6, 6) * 7 % 11).astype("u1")
x.flags.writeable = False
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
