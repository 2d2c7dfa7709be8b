"""NumPy 2.5.4: `einsum` reads an element of an empty operand that has a stride of 0."""

import numpy as np


def run(x):
    return np.einsum("ij,jk->ik", a, x)


a = np.ndarray((1, 0), float, np.ones(4), 0, (8, 8))
x = np.ndarray((0, 2), float, np.full(2, np.nan), 0, (0, 8))
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
