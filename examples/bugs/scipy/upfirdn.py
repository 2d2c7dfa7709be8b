"""SciPy 1.18.1: `signal.upfirdn` and `resample_poly` are wrong on a field."""

import numpy as np
import scipy.signal


def run(x):
    return scipy.signal.upfirdn([1, 2, 3], x, 2, 3)


values = np.arange(1.0, 21).reshape(4, 5)
x = np.zeros(values.shape, "f8, f4")["f0"]  # one field of an array of records
x[...] = values
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
