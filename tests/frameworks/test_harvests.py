"""Harvests of released libraries, from their doctests alone."""

import json

from harvested import ENVIRONMENT, groups_of


def test_the_broadcast_fault_of_ndimage_is_one_group(lf):
    lf("harvest", "scipy.ndimage", "-o", "h", "--doctests", env=ENVIRONMENT)
    chosen = [f"-t=scipy.ndimage.{name}" for name in ("correlate", "median*", "black*", "label")]
    done = lf("fuzz", "h", "--json", "--seed", 1, *chosen, status=1, env=ENVIRONMENT)
    (group,) = groups_of(json.loads(done.stdout))
    assert {"scipy.ndimage.correlate", "scipy.ndimage.black_tophat"} <= set(group)
