"""SciPy 1.18.1: `interpolate.BSpline`, `make_interp_spline` and their relatives reject misaligned
points."""

import numpy as np
import scipy.interpolate


def run(x):
    return scipy.interpolate.make_interp_spline(x, np.arange(5.0) ** 2)(1.5)


values = np.arange(5.0)
x = np.ndarray(values.shape, values.dtype, bytearray(values.nbytes + 1), 1)  # misaligned
x[...] = values
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
