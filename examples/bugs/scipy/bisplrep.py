"""SciPy 1.18.1: `interpolate.bisplrep` is wrong in the other byte order, or aborts."""

import numpy as np
import scipy.interpolate


def run(z):
    return scipy.interpolate.bisplrep(u, v, z)[2]


u, v = np.mgrid[:5, :5].reshape(2, 25) / 4
z = (u + v**2).astype(">f8")
expected = run(z.astype(float))
np.testing.assert_allclose(run(z), expected, atol=1e-6)
