"""SciPy 1.18.1: `signal.symiirorder1` and `cspline2d` read a signal with a step as if it were
contiguous."""

import numpy as np
import scipy.signal


def run(x):
    return scipy.signal.symiirorder1(x, 0.5, 0.1)


x = np.sin(np.arange(80.0))[::2]
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
