"""scikit-image 0.26.0: `graph.shortest_path` and `MCP_Geometric` reject a read-only array."""

import numpy as np
import skimage.graph


def run(x):
    return skimage.graph.shortest_path(x)[1]


x = np.arange(1.0, 21).reshape(4, 5).T
x.flags.writeable = False
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
