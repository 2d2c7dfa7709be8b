"""mahotas 1.4.19: `polygon.convexhull` raises `SystemError` on a read-only image."""

import mahotas.polygon
import numpy as np


def run(x):
    return mahotas.polygon.convexhull(x)


x = (np.arange(1, 37).reshape(6, 6) * 7 % 11) > 5
x.flags.writeable = False
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
