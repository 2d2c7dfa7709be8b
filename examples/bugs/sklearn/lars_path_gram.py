"""scikit-learn 1.10.0: `linear_model.lars_path_gram` and `orthogonal_mp_gram` are wrong in the
other byte order."""

import numpy as np
import sklearn.linear_model


def run(x):
    return sklearn.linear_model.lars_path_gram(np.array([2816.0, 5376]), x, n_samples=100)[2]


x = np.array([[83.0, 7.5], [7.5, 60]]).astype(">f8")
expected = run(x.astype(float))
np.testing.assert_allclose(run(x), expected, atol=1e-6)
