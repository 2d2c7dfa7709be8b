"""OpenCV 5.1.0: `illuminationChange`, `colorChange` and `textureFlattening` overwrite their mask,
but only if it is contiguous."""

import cv2
import numpy as np


def run(mask):
    cv2.illuminationChange(image, mask)
    return mask


image = np.arange(768, dtype="u1").reshape(16, 16, 3)
mask = np.zeros((16, 16), "u1", order="F")
mask[4:12, 4:12] = 255
expected = run(mask.copy())
np.testing.assert_allclose(run(mask), expected, atol=1e-6)
