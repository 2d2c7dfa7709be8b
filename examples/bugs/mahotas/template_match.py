"""mahotas 1.4.19: `template_match` reads a transposed template as if it were contiguous."""

import mahotas
import numpy as np


def run(x):
    return mahotas.template_match(image, x)


image = np.arange(1.0, 21).reshape(4, 5)
x = np.array([[1.0, 2], [7, 4]]).T
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
