"""scikit-image 0.26.0: `segmentation.relabel_sequential` and `join_segmentations` reject a read-
only array."""

import numpy as np
import skimage.segmentation


def run(x):
    return skimage.segmentation.relabel_sequential(x)[0]


x = np.arange(1, 37).reshape(6, 6) * 7 % 11
x.flags.writeable = False
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
