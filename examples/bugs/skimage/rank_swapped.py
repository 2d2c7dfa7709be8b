"""scikit-image 0.26.0: the filters of `filters.rank` cut 16-bit images to 8 bits in the other byte
order."""

import numpy as np
import skimage.filters


def run(x):
    return skimage.filters.rank.maximum(x, np.ones((3, 3), bool))


x = (100 * np.arange(1.0, 21).reshape(4, 5)).astype(">u2")
expected = run(x.astype("u2"))
np.testing.assert_allclose(run(x), expected, atol=1e-6)
