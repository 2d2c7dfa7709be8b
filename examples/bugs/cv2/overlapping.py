"""OpenCV 5.1.0: most functions read the wrong elements of an array whose rows overlap."""

import cv2
import numpy as np


def run(x):
    return cv2.add(x, x)


x = np.lib.stride_tricks.sliding_window_view(np.arange(20.0), 3)[:4]
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
