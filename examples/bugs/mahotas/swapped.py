"""mahotas 1.4.19: `mean_filter`, `center_of_mass`, `haar` and others are wrong in the other byte
order."""

import mahotas
import numpy as np


def run(x):
    return mahotas.mean_filter(x, np.ones((3, 3)))


x = np.arange(1.0, 21).reshape(4, 5).astype(">f8")
expected = run(x.astype(float))
np.testing.assert_allclose(run(x), expected, atol=1e-6)
