"""scikit-image 0.26.0: `restoration.inpaint_biharmonic` rejects a mask with a step."""

import numpy as np
import skimage.restoration


def run(x):
    return skimage.restoration.inpaint_biharmonic(image, x)


image = np.arange(1.0, 21).reshape(4, 5)
x = np.eye(4, 10, 2, bool)[:, ::2]
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
