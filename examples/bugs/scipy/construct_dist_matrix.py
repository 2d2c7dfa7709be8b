"""SciPy 1.18.1: `sparse.csgraph.construct_dist_matrix` overwrites its graph, unless it has to
convert it."""

import numpy as np
import scipy.sparse.csgraph


def run(x):
    scipy.sparse.csgraph.construct_dist_matrix(x, predecessors)
    return x


predecessors = np.array([[-9999, 0], [1, -9999]], "i4")
x = np.array([[0, 3], [3, 0]], ">f8")
expected = run(x.astype(float))
np.testing.assert_allclose(run(x), expected, atol=1e-6)
