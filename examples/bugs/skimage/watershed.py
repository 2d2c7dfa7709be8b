"""scikit-image 0.26.0: `segmentation.watershed` does not flood if the markers and the mask are in
Fortran order."""

import numpy as np
import skimage.segmentation


def run(markers, mask):
    return skimage.segmentation.watershed(image, markers, mask=mask)


image = np.zeros((3, 3))
markers = np.asfortranarray([[1, 0, 0], [0, 0, 0], [0, 0, 2]])
mask = np.ones((3, 3), bool, order="F")
expected = run(markers.copy(), mask.copy())
np.testing.assert_allclose(run(markers, mask), expected, atol=1e-6)
