"""SciPy 1.18.1: `interpolate.NdBSpline.design_matrix` rejects points in Fortran order."""

import numpy as np
import scipy.interpolate


def run(x):
    return scipy.interpolate.NdBSpline.design_matrix(x, (knots, knots), 1).toarray()


knots = np.array([0.0, 0, 1, 1])
x = np.asfortranarray([[0.2, 0.4], [0.5, 0.9]])
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
