"""mahotas 1.4.19: most functions are wrong on a field."""

import mahotas
import numpy as np


def run(x):
    return mahotas.convolve(x, np.ones((3, 3)))


values = np.arange(1.0, 21).reshape(4, 5)
x = np.zeros(values.shape, "f8, f4")["f0"]  # one field of an array of records
x[...] = values
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
