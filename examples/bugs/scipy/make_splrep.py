"""SciPy 1.18.1: `interpolate.make_splrep` rejects knots with a step."""

import numpy as np
import scipy.interpolate


def run(knots):
    return scipy.interpolate.make_splrep(x, x**2, k=1, s=1, t=knots)(x)


x = np.arange(8.0)
knots = np.array([0.0, 0, 3, 7, 7]).repeat(2)[::2]
expected = run(knots.copy())
np.testing.assert_allclose(run(knots), expected, atol=1e-6)
