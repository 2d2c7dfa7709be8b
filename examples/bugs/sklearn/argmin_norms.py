"""scikit-learn 1.10.0: `metrics.pairwise_distances_argmin` rejects a `Y_norm_squared` with a
step."""

import numpy as np
import sklearn.metrics


def run(x):
    return sklearn.metrics.pairwise_distances_argmin(
        points, points, metric_kwargs={"Y_norm_squared": x}
    )


points = np.eye(2)
x = np.ones(4)[::2]
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
