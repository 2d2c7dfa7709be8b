"""PyWavelets 1.10.0: `downcoef` and `upcoef` reject a read-only array."""

import numpy as np
import pywt


def run(x):
    return pywt.downcoef("a", x, "haar")


x = np.arange(8.0)
x.flags.writeable = False
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
