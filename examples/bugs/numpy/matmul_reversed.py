"""NumPy 2.5.4: `matmul` writes outside a reversed `out`."""

import numpy as np


def run(out):
    return np.matmul(a, v, out=out)


a, v = np.arange(6.0).reshape(2, 3), np.ones(3)
out = np.zeros(8)[3:1:-1]
expected = run(out.copy())
np.testing.assert_allclose(run(out), expected, atol=1e-6)
