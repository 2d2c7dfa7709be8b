"""OpenCV 5.1.0: `matchShapes` takes a contour with padded rows for an image."""

import cv2
import numpy as np


def run(x):
    return cv2.matchShapes(x, other, 1, 0)


other = np.array([[0, 0], [4, 0], [4, 3], [1, 7]], "f4")
x = np.array([[0, 0, 9], [4, 0, 9], [4, 3, 9]], "f4")[:, :2]
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
