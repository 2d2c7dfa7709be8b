"""scikit-image 0.26.0: `restoration.denoise_tv_bregman` rejects a read-only array."""

import numpy as np
import skimage.restoration


def run(x):
    return skimage.restoration.denoise_tv_bregman(x)


x = (np.arange(1, 37).reshape(6, 6) * 7 % 11) / 11
x.flags.writeable = False
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
