"""The variations that are worth trying. Each is proposed as a function that gives its Spec, or
raises Dropped, so that no experiment is run for one that the budget does not reach."""

from __future__ import annotations

import functools
import itertools
import random
from collections.abc import Callable, Iterator, Sequence

from .._core import DTYPES, LIMITS, ROUNDOFF
from .._targets.call import Slot
from .experiments import Dropped
from .making import Spec
from .ties import Shapes, Tie

Proposal = Callable[[], Spec]

MOST_TIES = 6  # that are tried one at a time
MOST_ELEMENTS = 20_000  # of all operands, unless the example has more
HIGH_RANK = 5  # memory formats and unrolled loops go up to here
# Of vectors and tiles.
WIDTHS = (5, 8, 9, 16, 17, 31, 32, 33, 64, 65, 128, 129, 256, 257, 513, 1025)
LONG = (1 << 14) + 1  # past the usual sizes of buffers and blocks; halved until it fits
REALS = ("f32", "f64", "bf16", "f16", "c128", "c64", "i64", "i32", "u8")
COMPLEX = ("c64", "c128", "f64", "f32")
INTEGERS = ("i64", "i32", "i16", "u8", "f64", "f32")


def other_dtypes(spec: Spec, slots: Sequence[Slot], tolerance: float) -> list[tuple[str, ...]]:
    """All operands of one dtype change together. A given tolerance rules out those that round by
    more than it."""
    found = []
    for old in dict.fromkeys(dtype for dtype in spec.dtypes if dtype != "bool"):
        group = [slot for slot, dtype in zip(slots, spec.dtypes) if dtype == old]
        has_gradient = any(slot.tracked or slot.requires_grad for slot in group)
        options = COMPLEX if DTYPES[old].parts == 2 else REALS if old in ROUNDOFF else INTEGERS
        for rank, new in enumerate(options):
            is_known = all(slot.adapter and new in slot.adapter.dtypes.values() for slot in group)
            is_too_coarse = tolerance and DTYPES[new].spacing > max(
                tolerance / 16, DTYPES[old].spacing
            )
            if (
                new != old
                and is_known
                and not is_too_coarse
                and (new in ROUNDOFF or not has_gradient)
            ):
                found.append(
                    (
                        rank + len(REALS) * (old not in ROUNDOFF),
                        tuple(new if d == old else d for d in spec.dtypes),
                    )
                )
    return [dtypes for _, dtypes in sorted(found)]


class Proposer:
    def __init__(
        self, shapes: Shapes, ties: list[Tie], dtypes: list[tuple[str, ...]], block: int
    ) -> None:
        """`block` is the widest of an emulated kernel, or 0."""
        self.shapes, self.ties, self.dtypes, self.block = shapes, ties, dtypes, block
        self.spec = shapes.spec

    def resized(self, extents: dict[Tie, int], dtypes: tuple[str, ...] = ()) -> Spec:
        """To stay quick, it first narrows the other ties, and then these."""
        most = max(MOST_ELEMENTS, self.spec.elements)

        def sized(extents: dict[Tie, int]) -> Spec:
            whole = {
                t: -(-n // t.multiple) * t.multiple if n > 1 else n for t, n in extents.items()
            }
            return self.shapes.changed(whole)

        if sized(extents).elements > most:
            extents = {tie: min(tie.extent, 2) for tie in self.ties} | extents
        while sized(extents).elements > most and max(extents.values()) > 2:
            widest = max(extents, key=extents.__getitem__)
            extents = extents | {widest: (extents[widest] + 1) // 2}
        return self.shapes.completed(sized(extents))._replace(dtypes=dtypes or self.spec.dtypes)

    def sizes(self, *choices: dict[Tie, int]) -> list[Proposal]:
        return [functools.partial(self.resized, extents) for extents in choices if extents]

    def with_rank(self, change: int) -> Spec:
        try:
            return self.shapes.with_rank(change, at_end=False)
        except Dropped:
            return self.shapes.with_rank(change, at_end=True)

    def ranks(self) -> list[Proposal]:
        rank = max(map(len, self.spec.shapes))
        changes = [1, -1, *range(2, HIGH_RANK - rank + 1), *range(-2, -rank, -1)]
        able = [change for change in changes if rank and rank + change <= LIMITS.MAX_RANK]
        proposals: list[Proposal] = [functools.partial(self.with_rank, change) for change in able]
        if sum(len(shape) == rank > 1 for shape in self.spec.shapes) > 1:  # as a vector by a matrix
            proposals.append(functools.partial(self.shapes.with_rank, -1, False, only_first=True))
        return proposals

    def siblings(self, ties: Sequence[Tie]) -> list[dict[Tie, int]]:
        """Two operands' own extents on a dim may add up, and the sum is 1 only if one is empty."""
        return [
            {a: 1, b: 0}
            for a, b in itertools.combinations(ties, 2)
            if len(a.dims) == len(b.dims) == 1 and min(a.dims)[1] == min(b.dims)[1]
        ][:2]

    def mixed(self, chance: random.Random) -> Spec:
        extents = {tie: chance.choice((1, 1, 2, 3, 4, 7, tie.extent)) for tie in self.ties}
        for tie in chance.sample(self.ties, min(len(self.ties), chance.choice((0, 1, 1, 2)))):
            extents[tie] = chance.choice(WIDTHS)
        return self.resized(extents, chance.choice([(), *self.dtypes]))

    def to_explore(
        self, varies_shapes: bool, chance: random.Random, mixtures: int
    ) -> Iterator[Proposal]:
        """The likeliest to show a fault come first."""
        ties = self.ties[:MOST_TIES]
        inner = sorted(ties, key=lambda t: max(d - len(self.spec.shapes[i]) for i, d in t.dims))[
            ::-1
        ]
        ranks = self.ranks() if varies_shapes else []
        retyped = [functools.partial(self.spec._replace, dtypes=dtypes) for dtypes in self.dtypes]
        # So that a loop over blocks runs twice. The interpreter is slow, so the others are narrow.
        narrow = {tie: min(tie.extent, 2) for tie in ties}
        yield from self.sizes(*(narrow | {tie: self.block + 3} for tie in inner if self.block))
        yield from self.sizes(*({tie: 1} for tie in inner))
        yield from retyped[:1]
        yield from self.sizes(dict(zip(inner, (129, 65))), {tie: 33 for tie in ties})
        yield from ranks
        # A fast path may need whole vectors or tiles.
        yield from self.sizes({tie: 16 for tie in ties}, dict(zip(inner, (256, 64))))
        yield from self.sizes(*({tie: 0} for tie in ties), *self.siblings(ties))
        yield from retyped[1:]
        yield from self.sizes(*({tie: 129} for tie in inner), {tie: 10 for tie in ties})
        yield from self.sizes(
            *({other: 1 for other in ties if other is not tie} for tie in inner[:3])
        )
        yield from self.sizes(
            *({tie: chance.choice(WIDTHS[-4:])} for tie in inner[:1]), {tie: 1 for tie in ties}
        )
        yield from self.sizes(
            {tie: 1 for tie in inner[-2:]}, {tie: 4 for tie in ties}, dict(zip(inner, [LONG]))
        )
        # The kernels of 16-bit floats are mostly written apart from the others, with wide vectors.
        for dtypes in (some for some in self.dtypes if inner and "bf16" in some):
            yield functools.partial(self.resized, {inner[0]: 33}, dtypes)
        yield from [functools.partial(self.mixed, chance)] * (mixtures if ties else 0)

    def to_shrink(self, varies_shapes: bool, own_dtypes: tuple[str, ...]) -> Iterator[Proposal]:
        yield functools.partial(self.spec._replace, dtypes=own_dtypes)
        if varies_shapes and max(map(len, self.spec.shapes)) > 1:
            yield functools.partial(self.with_rank, -1)
        yield from self.sizes({tie: 2 for tie in self.ties if tie.extent > 2})
        for tie in sorted(self.ties, key=lambda tie: -tie.extent):
            n = tie.extent
            lower = sorted({1, 2, 3, n // 4, n // 2, n - n // 4, n - tie.multiple})
            yield from self.sizes(*({tie: extent} for extent in lower if 0 < extent < n))
