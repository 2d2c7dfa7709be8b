"""OpenCV 5.1.0: `imdecode` rejects a buffer with padded rows."""

import cv2
import numpy as np


def run(x):
    return cv2.imdecode(x, 0)


x = np.stack([cv2.imencode(".png", np.eye(3, dtype="u1"))[1].ravel()] * 2, 1)[:, :1]
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
