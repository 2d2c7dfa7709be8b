"""SciPy 1.18.1: `sparse.csgraph.floyd_warshall` and `shortest_path` do not search a graph in
Fortran order."""

import numpy as np
import scipy.sparse.csgraph


def run(x):
    return scipy.sparse.csgraph.floyd_warshall(x)


x = np.asfortranarray([[0.0, 1, 9], [1, 0, 1], [9, 1, 0]])
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
