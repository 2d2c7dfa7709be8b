"""Makes an example of real size small, without running it at that size.

Each large extent gets a small one in its place, the same wherever it occurs. The function may
insist on some, say because another argument names them, so those are kept in ever larger sets. Of
the shapes that this gives, the smallest that the function takes wins.
"""

from __future__ import annotations

import functools
import itertools
import math
import time
from collections.abc import Iterator, Sequence

from .._targets.example import Example
from .._targets.observe import Facts
from .._targets.runner import Settings
from .experiments import Experiments, OutOfTime
from .making import Maker, Spec

LARGE = 1 << 16  # elements, of all operands
SMALL_EXTENT, MOST_CHOICES, MOST_SECONDS = 4, 6, 20


def replacements(extents: Sequence[int], start: int) -> Iterator[dict[int, int]]:
    """For extents in rising order, which they keep. A function may need more than tiny ones, or
    that one be a multiple of another."""
    yield {extent: start + k for k, extent in enumerate(extents)}
    for unit in (8, 32):
        yield {extent: min(unit * (k + 1), extent) for k, extent in enumerate(extents)}
    common = functools.reduce(math.gcd, extents, 0)
    yield {extent: extent // common * min(common, 2) for extent in extents}
    small: dict[int, int] = {}
    for k, extent in enumerate(extents):
        factors = [other for other in small if extent % other == 0 and extent // other <= 4]
        small[extent] = small[factors[-1]] * (extent // factors[-1]) if factors else start + k
    yield small


def candidates(own: Spec) -> list[Spec]:
    every = {extent for shape in own.shapes for extent in shape}
    large = sorted(extent for extent in every if extent > SMALL_EXTENT)
    start = max([2, *every.difference(large)]) + 1
    found = set()
    for count in range(len(large)):
        for kept in itertools.combinations(large[:MOST_CHOICES], count):
            for small in replacements([extent for extent in large if extent not in kept], start):
                shapes = tuple(
                    tuple(min(small.get(n, n), n) for n in shape) for shape in own.shapes
                )
                found.add(own._replace(shapes=shapes))
    smaller = [spec for spec in found if 2 * spec.elements <= own.elements]
    return sorted(smaller, key=lambda spec: (spec.elements, spec.shapes))


def with_one_own_extent(small: Spec, own: Spec) -> list[Spec]:
    """The small form with each large extent put back in turn, since a fault may need that one."""
    specs = []
    for extent in sorted({n for shape in own.shapes for n in shape if n > SMALL_EXTENT}):
        shapes = tuple(
            tuple(extent if old == extent else new for old, new in zip(theirs, ours))
            for theirs, ours in zip(own.shapes, small.shapes)
        )
        specs.append(small._replace(shapes=shapes))
    return [spec for spec in specs if spec.elements <= 4 * LARGE][-MOST_CHOICES:]


def made_small(example: Example, settings: Settings, timeout: float) -> Spec | None:
    """None if the example is small already, or the function takes nothing smaller."""
    maker = Maker(example, settings.where)
    if maker.own.elements <= LARGE:
        return None
    experiments = Experiments(maker, settings, maker.own, Facts([]), timeout)
    experiments.allow(min(MOST_SECONDS, settings.deadline - time.monotonic()))
    everything = frozenset(range(len(example.slots)))
    tried = (
        spec._replace(kept=kept)
        for spec in candidates(maker.own)
        for kept in (frozenset(), everything)
    )
    try:
        return next((spec for spec in tried if experiments.holds("result_shapes", spec)), None)
    except OutOfTime:
        return None
    finally:
        experiments.close()
