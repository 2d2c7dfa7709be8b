"""Works out by experiment which dims are tied together.

Dims of one extent are first taken to be one. Any few of them that the function lets grow by
themselves are then set apart. A function may also fail to notice that shapes disagree, so such
growth must show in its results, or else all dims of that extent stay together. Last, dims that
cannot grow at all are tried with others that follow them, as an output's do in a concatenation.
"""

from __future__ import annotations

import collections
import contextlib
import dataclasses
import itertools
from collections.abc import Mapping, Sequence

from .experiments import Dropped, Experiments
from .making import Spec

Dim = tuple[int, int]  # a slot, and a dim of it
MOST_SUBSETS, MOST_STUCK = 48, 6


@dataclasses.dataclass(eq=False)
class Tie:
    """Dims that change together."""

    extent: int
    dims: dict[Dim, int]  # how much each grows when the extent grows by 1
    multiple: int = 1  # of which the extent must be one, as far as is known


class Shapes:
    """The shapes that one variation's can become."""

    def __init__(self, experiments: Experiments, spec: Spec, how_told: str) -> None:
        self.experiments, self.spec, self.how_told = experiments, spec, how_told
        self.followers = sorted(experiments.maker.followers)

    def completed(self, spec: Spec) -> Spec:
        """With the outputs' shapes that the function tells. Raises Dropped."""
        if not self.followers:
            return spec
        blank = spec.with_shapes(dict.fromkeys(self.followers, (0,)))
        return spec.with_shapes(
            self.experiments.ask("told_shapes", blank, self.followers, self.how_told)
        )

    def changed(self, extents: Mapping[Tie, int]) -> Spec:
        """Not yet completed()."""
        shapes = [list(shape) for shape in self.spec.shapes]
        for tie, extent in extents.items():
            for (i, d), factor in tie.dims.items():
                shapes[i][d] += factor * (extent - tie.extent)
        return self.spec._replace(shapes=tuple(tuple(max(n, 0) for n in shape) for shape in shapes))

    def grown(self, tie: Tie) -> Spec | None:
        """Also sets the tie's `multiple`."""
        for step in dict.fromkeys([1, 2, tie.extent or 3]):
            with contextlib.suppress(Dropped):
                spec = self.completed(self.changed({tie: tie.extent + step}))
                self.experiments.ask("result_shapes", spec)
                tie.multiple = step if tie.extent % step == 0 else 1
                return spec
        return None

    def shows(self, tie: Tie, grown: Spec) -> bool:
        with contextlib.suppress(Dropped):
            ask, slots = self.experiments.ask, sorted({i for i, _ in tie.dims})
            return ask("result_shapes", grown) != ask("result_shapes", self.spec) or any(
                self.experiments.holds("last_element_matters", grown, i) for i in slots
            )
        return False

    def split(self, extent: int, dims: list[Dim]) -> tuple[list[Tie], list[Dim]]:
        """The ties among dims of one extent, and the dims that cannot grow."""
        whole = Tie(extent, dict.fromkeys(dims, 1))
        sizes = range(1, min(len(dims), 4))
        subsets = itertools.chain.from_iterable(
            itertools.combinations(dims, size) for size in sizes
        )
        ties, rest = [], list(dims)
        for subset in itertools.islice(subsets, MOST_SUBSETS):
            tie = Tie(extent, dict.fromkeys(subset, 1))
            if set(subset) < set(rest) and (spec := self.grown(tie)) and self.shows(tie, spec):
                ties.append(tie)
                rest = [dim for dim in rest if dim not in subset]
        last = Tie(extent, dict.fromkeys(rest, 1))
        if not (spec := self.grown(last)):
            return ties, rest
        if ties and not self.shows(last, spec) and self.grown(whole):
            return [whole], []
        return [*ties, last], []

    def with_follower(self, dims: list[Dim], stuck: Sequence[list[Dim]]) -> Tie | None:
        def extent_of(some: list[Dim]) -> int:
            return self.spec.shapes[some[0][0]][some[0][1]]

        extent = extent_of(dims)
        leaders = [dims, *([dim] for dim in dims if len(dims) > 1)]
        for leader, others in itertools.product(leaders, stuck):
            if others is dims:
                continue
            for factor in dict.fromkeys([1, max(extent_of(others) // max(extent, 1), 1), 2]):
                tie = Tie(extent, dict.fromkeys(leader, 1) | dict.fromkeys(others, factor))
                if self.grown(tie):
                    return tie
        return None

    def ties(self) -> list[Tie]:
        """In the order of their first dims."""
        by_extent = collections.defaultdict(list)
        for i, shape in enumerate(self.spec.shapes):
            for d, extent in enumerate(shape if i not in self.followers else ()):
                by_extent[extent].append((i, d))
        splits = [self.split(extent, dims) for extent, dims in sorted(by_extent.items())]
        ties = [tie for some, _ in splits for tie in some]
        stuck = [dims for _, dims in splits if dims][:MOST_STUCK]
        for k, dims in enumerate(stuck):
            ties += filter(None, [self.with_follower(dims, stuck[k:])])
        return sorted(ties, key=lambda tie: min(tie.dims))

    def with_rank(self, change: int, at_end: bool, only_first: bool = False) -> Spec:
        """Gives some operands more dims, or takes their first or last away. Those that are written
        go with the first operand. Raises Dropped."""
        shapes, roles = self.spec.shapes, self.experiments.usual.roles
        able = [i for i, shape in enumerate(shapes) if shape and i not in self.followers]
        highest = [i for i in able if len(shapes[i]) == max(len(shapes[k]) for k in able)]
        written = [i for i in able if roles[i] != "input"]
        reason = Dropped("no operand has a dim")
        groups = [highest, able, able[:1] + written, highest[:1]]
        for group in dict.fromkeys(map(frozenset, groups[2:3] if only_first else groups)):
            added = ((2, 3) * 4)[: max(change, 0)]
            changed = {
                i: shapes[i][: len(shapes[i]) + min(change, 0)] + added
                if at_end
                else added + shapes[i][max(-change, 0) :]
                for i in group
            }
            try:
                spec = self.completed(self.spec.with_shapes(changed))
                self.experiments.ask("result_shapes", spec)
            except Dropped as error:
                reason = error
                continue
            holds = self.experiments.holds
            read = [i for i in group if roles[i] != "output" and 0 not in shapes[i]]
            if all(
                holds("last_element_matters", spec, i)
                or not holds("last_element_matters", self.spec, i)
                for i in read
            ):
                return spec
            reason = Dropped("at this rank, the function overlooks a part of an operand")
        raise reason
