"""scikit-image 0.26.0: `morphology.diameter_closing` and its relatives reject a `tree_traverser`
with a step."""

import numpy as np
import skimage.morphology


def run(x):
    return skimage.morphology.diameter_opening(image, 3, parent=parent, tree_traverser=x)


image = (np.arange(1, 37).reshape(6, 6) * 7 % 11).astype(float)
parent, order = skimage.morphology.max_tree(image)
x = order.repeat(2)[::2]
expected = run(x.copy())
np.testing.assert_allclose(run(x), expected, atol=1e-6)
