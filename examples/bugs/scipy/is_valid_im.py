"""SciPy 1.18.1: `cluster.hierarchy.is_valid_im` and `is_valid_linkage` call a valid matrix invalid
in the other byte order."""

import numpy as np
import scipy.cluster


def run(x):
    return scipy.cluster.hierarchy.is_valid_im(x)


x = np.ones((2, 4), ">f8")
expected = run(x.astype(float))
np.testing.assert_allclose(run(x), expected, atol=1e-6)
