"""OpenCV 5.1.0: most functions read the wrong bytes if the pitch of the rows is no whole number of
elements."""

import cv2
import numpy as np


def run(x):
    return cv2.add(x, x)


x = np.zeros(4, "(3,)f8, f4")["f0"]  # one field of an array of records
x[...] = np.arange(12).reshape(4, 3)
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
