"""mahotas 1.4.19: `cdilate` is wrong on images in Fortran order."""

import mahotas
import numpy as np


def run(f, g):
    return mahotas.cdilate(f, g, element, 1)


element = np.array([[0, 1], [1, 0]], bool)
f = np.asfortranarray([[1, 0], [1, 1], [0, 0]], bool)
g = np.asfortranarray([[1, 0], [1, 0], [1, 1]], bool)
expected = run(f.copy(), g.copy())
np.testing.assert_allclose(run(f, g), expected, atol=1e-6)
