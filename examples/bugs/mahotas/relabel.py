"""mahotas 1.4.19: `labeled.relabel` and `remove_regions` reject labels in Fortran order."""

import mahotas
import numpy as np


def run(x):
    return mahotas.labeled.relabel(x)[0]


x = np.asfortranarray([[0, 2, 2], [5, 0, 2]], "i4")
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
