"""mahotas 1.4.19: `fullhistogram` and `otsu` reject a read-only image."""

import mahotas
import numpy as np


def run(x):
    return mahotas.fullhistogram(x)


x = (np.arange(1, 37).reshape(6, 6) * 7 % 11).astype("u1")
x.flags.writeable = False
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
