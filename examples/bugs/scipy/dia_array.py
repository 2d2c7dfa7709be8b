"""SciPy 1.18.1: `sparse.dia_array` and `spdiags` take data in the other byte order, and then
cannot convert it."""

import numpy as np
import scipy.sparse


def run(x):
    return scipy.sparse.dia_array((x, [0]), shape=(3, 3)).toarray()


x = np.ones((1, 3), ">f8")
expected = run(x.astype(float))
np.testing.assert_allclose(run(x), expected, atol=1e-6)
