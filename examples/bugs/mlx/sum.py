"""MLX 0.32.5: `sum` is wrong on an overlapping view, or corrupts the heap."""

import mlx.core as mx
import numpy as np


def run(x):
    return x.sum(-1).tolist()


x = mx.as_strided(mx.arange(11.0), (3, 3, 4), (1, 1, 2))
expected = run(mx.contiguous(x))
np.testing.assert_allclose(run(x), expected, atol=1e-6)
