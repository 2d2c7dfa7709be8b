"""PyWavelets 1.10.0: `dwtn`, `dwt2` and others drop the imaginary part in the other byte order."""

import numpy as np
import pywt


def run(x):
    return pywt.dwt2(x, "haar")[0]


x = (np.arange(1.0, 21).reshape(4, 5) * (1 + 1j)).astype(">c16")
expected = run(x.astype(complex))
np.testing.assert_allclose(run(x), expected, atol=1e-6)
