"""OpenCV 5.1.0: `contourArea`, `convexHull`, `fitEllipse` and other functions of points reject
padded rows."""

import cv2
import numpy as np


def run(x):
    return cv2.contourArea(x)


x = np.array([[0, 0, 9], [4, 0, 9], [4, 3, 9]], "f4")[:, :2]
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
