"""SciPy 1.18.1: the `ppf` of the generators in `stats.sampling` rejects a read-only array."""

import numpy as np
import scipy.stats.sampling


def run(x):
    return scipy.stats.sampling.FastGeneratorInversion(scipy.stats.norm()).ppf(x)


x = np.array([0.2, 0.8])
x.flags.writeable = False
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
