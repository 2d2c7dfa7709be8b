"""NumPy 2.5.4: `isnan` is wrong if `out` has a step."""

import numpy as np


def run(out):
    return np.isnan(x, out=out)


x = np.zeros(33)
out = np.ones(66, bool)[::2]
expected = run(out.copy())
np.testing.assert_allclose(run(out), expected, atol=1e-6)
