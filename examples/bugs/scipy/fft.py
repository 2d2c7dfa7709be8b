"""SciPy 1.18.1: `fft` and its relatives raise "bad stride" on a complex field."""

import numpy as np
import scipy.fft


def run(x):
    return scipy.fft.fft(x)


values = np.arange(1.0, 21).reshape(4, 5)
x = np.zeros(values.shape, "c16, f8")["f0"]  # one field of an array of records
x[...] = values
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
