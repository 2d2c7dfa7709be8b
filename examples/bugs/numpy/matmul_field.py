"""NumPy 2.5.4: `matmul` writes into the gaps if `out` is a complex field."""

import numpy as np


def run(out):
    return np.matmul(a, v, out=out)


a, v = np.ones((2, 2), complex), np.ones(2, complex)
out = np.zeros(2, "c16, f8")["f0"]
expected = run(out.copy())
np.testing.assert_allclose(run(out), expected, atol=1e-6)
