"""SciPy 1.18.1: `signal.sosfilt` rejects read-only coefficients."""

import numpy as np
import scipy.signal


def run(sos):
    return scipy.signal.sosfilt(sos, np.ones(8))


sos = scipy.signal.butter(4, 0.3, output="sos")
sos.flags.writeable = False
expected = run(sos.copy())
np.testing.assert_allclose(run(sos), expected, atol=1e-6)
