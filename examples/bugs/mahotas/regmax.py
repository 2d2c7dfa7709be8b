"""mahotas 1.4.19: `regmax` and `regmin` read a transposed image as if it were contiguous."""

import mahotas
import numpy as np


def run(x):
    return mahotas.regmax(x)


x = (np.arange(1, 37).reshape(6, 6) * 7 % 11).T
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
