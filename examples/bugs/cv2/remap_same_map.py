"""OpenCV 5.1.0: `remap` reads past its maps if both start at one address."""

import cv2
import numpy as np


def run(rows):
    return cv2.remap(image, columns, rows, cv2.INTER_LINEAR)


image = np.arange(16, dtype="f4").reshape(4, 4)
columns = np.array([[0.5, 1.5, 2.5, 0.25, 1, 2, 0, 1]], "f4")[:, :4]
expected = run(columns.copy())
np.testing.assert_allclose(run(columns), expected, atol=1e-6)
