"""OpenCV 5.1.0: functions read past a column whose size-1 dim has a negative stride, if it is
broadcast."""

import cv2
import numpy as np


def run(x):
    return cv2.add(x, x)


x = np.broadcast_to(np.array([[0.25, 9.0, 7.0]])[:, :1][:, ::-1], (2, 1))
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
