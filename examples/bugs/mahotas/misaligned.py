"""mahotas 1.4.19: `interpolate.zoom`, `features.lbp` and others reject a misaligned image."""

import mahotas.interpolate
import numpy as np


def run(x):
    return mahotas.interpolate.zoom(x, 2, order=1)


values = np.arange(1.0, 21).reshape(4, 5)
x = np.ndarray(values.shape, values.dtype, bytearray(values.nbytes + 1), 1)  # misaligned
x[...] = values
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
