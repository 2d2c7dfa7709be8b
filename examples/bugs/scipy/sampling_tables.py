"""SciPy 1.18.1: `stats.sampling.DiscreteAliasUrn` and `DiscreteGuideTable` reject read-only
probabilities."""

import numpy as np
import scipy.stats.sampling


def run(x):
    return scipy.stats.sampling.DiscreteAliasUrn(x, random_state=0).rvs(3)


x = np.array([0.2, 0.8])
x.flags.writeable = False
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
