"""Answers the core's requests for variations. fuzz/worker/variations.h describes them."""

from __future__ import annotations

import collections
import contextlib
import json
import math
import random
import re
from collections.abc import Iterator
from typing import Any

from .._core import DTYPES, ROUNDOFF
from .._emulation.state import StrayAccess
from .._targets import compiling
from .._targets.contract import value_clauses
from .._targets.emulated import CALLS_TO_OBSERVE
from .._targets.example import Example
from .._targets.example_parts import runners_for
from .._targets.example_runner import FEW_CALLS, ExampleRunner
from .._targets.observe import Facts, observe_in_child
from .._targets.runner import Runner, Settings
from .declined import DeclinedRunner
from .experiments import Dropped, Experiments, OutOfTime
from .making import NONFINITE, OWN, Maker, Spec, spec_of
from .proposals import Proposal, Proposer, other_dtypes
from .small import with_one_own_extent
from .ties import Shapes
from .values import Impossible

MOST_OWN_ELEMENTS = 1 << 22  # with which an example that was made small is still run as it is
# Of shapes and dtypes drawn at random. A larger budget gets more.
MIXTURES, MOST_MIXTURES, MIXTURES_A_SECOND, CASES_A_MIXTURE = 4, 200, 4, 500


class Variations:
    """Of one example. `root` is that of its listed target: the example itself, or a small form."""

    def __init__(
        self, settings: Settings, example: Example, small: Spec | None, facts: Facts, timeout: float
    ) -> None:
        self.settings, self.facts, self.timeout = settings, facts, timeout
        self.listed = Maker(example, settings.where).example_for(small) if small else example
        facts.apply(self.listed.slots)  # which may resize an output
        self.maker = Maker(example, settings.where)
        self.root = (small or self.maker.own)._replace(shapes=spec_of(self.listed.slots).shapes)
        self.experiments = Experiments(self.maker, settings, self.root, facts, timeout)
        # See Trials.told_shapes(); "" if the function does not tell.
        self.how_told: str | None = None

    def adopt(self, runner: ExampleRunner, spec: Spec) -> ExampleRunner:
        runner.variations, runner.spec = self, spec
        runner.can_vary = bool(self.settings.vary) and not runner.facts.failed
        if spec != self.maker.own:
            runner.origin = json.dumps(self.maker.origin(spec)).encode()
        return runner

    def listed_runners(self) -> list[ExampleRunner]:
        runners = [
            self.adopt(r, self.root) for r in runners_for(self.settings, self.listed, self.facts)
        ]
        runners[0].explores = runners[0].can_vary
        if self.root != self.maker.own and self.maker.own.elements > MOST_OWN_ELEMENTS:
            runners[0].warnings.append(
                f"The example has {self.maker.own.elements} elements, so only smaller forms of it "
                "are run. A fault that needs several of its large extents at once is missed."
            )
        return runners

    def observed(self, spec: Spec) -> tuple[Example, Facts]:
        """Raises Dropped."""
        if spec != self.maker.own or spec == self.root:
            facts, values = self.experiments.ask("facts", spec)
            return self.maker.example_for(spec, values), facts
        # The user has promised that this one works, so its failure is a finding.
        example = self.maker.example_for(spec, [slot.values for slot in self.maker.example.slots])
        deadline = self.experiments.child.deadline
        facts = observe_in_child(
            example.node, example.slots, self.settings.where, self.timeout, deadline
        )
        if facts.failed and not self.experiments.has_time:
            raise OutOfTime
        return example, facts

    def number_of(self, spec: Spec, name: str, registered: list[Runner]) -> int:
        """Of its part with this name, which is registered unless it was before. Raises Dropped."""
        for number, known in enumerate(registered):
            if isinstance(known, ExampleRunner) and (
                known.variations,
                known.spec,
                known.settings.name,
            ) == (self, spec, name):
                return number
        try:
            parts = runners_for(self.settings, *self.observed(spec))
            runner = next((part for part in parts if part.settings.name == name), None)
            if not runner:
                raise Dropped("it has fewer results, and so fewer parts")
            self.adopt(runner, spec).register(is_listed=False)
        except ValueError as error:
            raise Dropped(
                "the where clauses rule it out" if self.settings.where else str(error)
            ) from None
        registered.append(runner)
        return len(registered) - 1

    def find_followers(self) -> None:
        outputs = [i for i, role in enumerate(self.facts.roles) if role == "output"]
        own = {i: self.root.shapes[i] for i in outputs}
        self.maker.followers = set(outputs)
        for how in ("empty", "none") if outputs else ():
            with contextlib.suppress(Dropped):
                if self.experiments.ask("told_shapes", self.root, outputs, how) == own:
                    self.how_told = how
                    return
        self.how_told, self.maker.followers = "", set()

    def with_values(self, name: str) -> Spec:
        """If the function does not take other values for all operands, it is asked of each."""
        spec, slots = self.root._replace(values=name), range(len(self.root.shapes))
        if self.experiments.holds("check_finite", spec):
            return spec
        kept = frozenset(slots)
        for i in slots:
            if self.experiments.holds("check_finite", spec._replace(kept=kept - {i})):
                kept -= {i}
        return spec._replace(kept=kept)

    def proposer(self, spec: Spec) -> Proposer:
        settings, varies_shapes = self.settings, "shapes" in self.settings.vary
        if varies_shapes and self.how_told is None:
            self.find_followers()
        shapes = Shapes(self.experiments, spec, self.how_told or "")
        dtypes = other_dtypes(spec, self.listed.slots, max(settings.rtol, settings.atol))
        if settings.reference:  # which may well drop an imaginary part, or not round to integers
            dtypes = [some for some in dtypes if kinds_of(some) == kinds_of(spec.dtypes)]
        return Proposer(
            shapes,
            shapes.ties() if varies_shapes else [],
            dtypes * ("dtypes" in settings.vary),
            self.facts.usage.widest_block,
        )

    def own_size(self) -> Iterator[Proposal]:
        if self.root != self.maker.own and self.maker.own.elements <= MOST_OWN_ELEMENTS:
            yield lambda: self.maker.own

    def proposals(self, seed: int, mixtures: int) -> Iterator[Proposal]:
        yield from self.own_size()
        if self.root != self.maker.own:
            yield from map(proposal_of, with_one_own_extent(self.root, self.maker.own))
        vary, first = self.settings.vary, self.with_values(f"draw {seed}")
        if "values" in vary and len(first.kept) < len(first.shapes):
            yield lambda: first
        if any(
            value_clauses(slot, self.settings.where).get("nonfinite") for slot in self.listed.slots
        ):
            yield lambda: first._replace(values=NONFINITE)
        proposer = self.proposer(first if "values" in vary else first._replace(values=OWN))
        yield from list(proposer.to_explore("shapes" in vary, random.Random(seed), mixtures))
        if "values" in vary and len(first.kept) < len(first.shapes):
            yield lambda: first._replace(values=f"draw {seed + 1}")

    def cases_for(self, runner: Runner, spec: Spec) -> int:
        """Enough for each trait on each operand. The example's own shapes get twice that. A large
        variation gets fewer, and so does a slow one if the time is limited."""
        assert isinstance(runner, ExampleRunner)
        operands = sum(slot is not None for slot in runner.operands)
        cases = min(12 + 18 * (operands + (operands > 1)), 150)
        if spec.shapes == self.root.shapes:
            cases *= 2
        elif not all(map(math.prod, spec.shapes)):
            cases = cases * 2 // 3  # fewer traits apply
        cases = max(min(cases, (1 << 18) // (spec.elements + 1)), 8 * (operands + 1))
        if runner.usage.work:  # each everyday layout, and most traits
            return (10 if spec.shapes == self.root.shapes else 7) * (operands + 1)
        affordable = self.settings.seconds / FEW_CALLS * 3 / max(runner.facts.seconds, 1e-9)
        return int(max(min(cases, affordable), 4 * (operands + 1)))

    def stray_warning(self, spec: Spec, reason: str) -> list[str]:
        """A wrapper may take its rank and dtypes for granted, but seldom its extents."""
        kind, _, access = reason.partition(": ")
        is_resized = spec.dtypes == self.root.dtypes and spec.shapes != self.root.shapes
        has_rank = list(map(len, spec.shapes)) == list(map(len, self.root.shapes))
        if kind != StrayAccess.__name__ or not (is_resized and has_rank and spec.elements):
            return []
        return [
            f"On the shapes {', '.join(map(str, spec.shapes))}, a kernel strays even if all is "
            f"contiguous: {access}. If it should take those, give them as an example."
        ]

    def explore(
        self, request: dict[str, Any], name: str, registered: list[Runner]
    ) -> dict[str, Any]:
        if request.get("own_size_only") and not any(self.own_size()):
            return {"targets": [], "dropped_because": {}, "untried": 0, "out_of_time": False}
        room = 2 * request.get("cases", math.inf)  # a variation is still worth half of its cases
        calls = 4 * self.facts.usage.most_cases(len(self.root.shapes)) or FEW_CALLS
        work_left = self.facts.usage.work_of_variations(request)
        if self.facts.seconds * min(calls, FEW_CALLS) > self.settings.seconds or (
            self.facts.usage.work * CALLS_TO_OBSERVE > work_left
        ):  # the example needs them all
            return {"targets": [], "dropped_because": {}, "untried": 1, "out_of_time": True}
        if request.get("own_size_only"):
            proposals = self.own_size()
        else:
            mixtures = MIXTURES + MIXTURES_A_SECOND * request.get("fuzzing_seconds", 0)
            mixtures += request.get("cases", 0) / CASES_A_MIXTURE
            proposals = self.proposals(request["seed"] % 1000, int(min(mixtures, MOST_MIXTURES)))
        targets: dict[Spec, dict[str, int]] = {}
        dropped: collections.Counter[str] = collections.Counter()
        seen, untried, strays = {self.root}, 0, []
        try:
            for propose in proposals if room > 0 else []:
                if min(room, work_left) <= 0 or not self.experiments.has_time:
                    untried += 1
                    continue
                spec = self.root
                try:
                    if (spec := propose()) not in seen:
                        seen.add(spec)
                        number = self.number_of(spec, name, registered)
                        targets[spec] = {
                            "number": number,
                            "cases": self.cases_for(registered[number], spec),
                        }
                        room -= targets[spec]["cases"]
                        calls = targets[spec]["cases"] + CALLS_TO_OBSERVE
                        work_left -= calls * registered[number].usage.work_of_case
                except Dropped as reason:
                    dropped[str(reason)] += 1
                    strays += self.stray_warning(spec, str(reason))
        except OutOfTime:
            untried += 1
        real_size_last = sorted(targets, key=lambda spec: spec == self.maker.own)
        return {
            "targets": [targets[spec] for spec in real_size_last],
            "dropped_because": by_wording(dropped),
            "warnings": strays[:1],
            "untried": untried,
            "out_of_time": untried > 0 and min(room, work_left) > 0,
        }

    def smaller(self, of: ExampleRunner, registered: list[Runner]) -> dict[str, Any]:
        numbers: list[int] = []
        with contextlib.suppress(OutOfTime):
            is_large = of.spec == self.maker.own != self.root
            proposer = self.proposer(self.root if is_large else of.spec)
            proposals = proposer.to_shrink("shapes" in self.settings.vary, self.root.dtypes)
            to_root: list[Proposal] = [lambda: self.root]
            for propose in to_root if is_large else proposals:
                with contextlib.suppress(Dropped):
                    spec = propose()
                    if spec.dtypes != of.spec.dtypes or size_of(spec) < size_of(of.spec):
                        numbers.append(self.number_of(spec, of.settings.name, registered))
        return {"targets": [{"number": number} for number in dict.fromkeys(numbers)]}

    def for_case(
        self, request: dict[str, Any], of: ExampleRunner, registered: list[Runner]
    ) -> dict[str, Any]:
        origin, maker = request["variation"], self.maker
        try:
            if origin and not maker.is_its_origin(origin):
                types = ", ".join(
                    f"{name}: {text}" for name, text in maker.types(maker.own).items()
                )
                return {
                    "error": f"variation.example: this example has {types}",
                    "is_of_another": True,
                }
            spec = maker.spec_from(origin) if origin else maker.own
        except (ValueError, TypeError, AttributeError, KeyError) as error:
            return {"error": f"variation: it is not as layoutfuzz writes it ({error})"}
        if not origin and any(slot.corner for slot in maker.example.slots):
            spec = self.root
        try:
            return {"targets": [{"number": self.number_of(spec, of.settings.name, registered)}]}
        except (Dropped, Impossible, OutOfTime) as reason:
            why = str(reason)
        try:
            runner = DeclinedRunner(of, request["tensors"], why)
            runner.origin = json.dumps(origin).encode()
            runner.register(is_listed=False)
        except ValueError as error:
            return {"error": f"the function does not take this variation: {why} ({error})"}
        registered.append(runner)
        return {"targets": [{"number": len(registered) - 1}]}


def proposal_of(spec: Spec) -> Proposal:
    return lambda: spec


def kinds_of(dtypes: tuple[str, ...]) -> list[tuple[bool, int]]:
    return [(dtype in ROUNDOFF, DTYPES[dtype].parts) for dtype in dtypes]


def by_wording(counts: dict[str, int]) -> dict[str, int]:
    """Of reasons that differ only in their numbers, the first stands for all."""
    first: dict[str, str] = {}
    merged: collections.Counter[str] = collections.Counter()
    for reason, count in counts.items():
        merged[first.setdefault(re.sub(r"[\d, ]", "", reason), reason)] += count
    return merged


def size_of(spec: Spec) -> int:
    """Falls with each step of shrinking, for empty tensors too."""
    return sum(len(shape) + sum(shape) for shape in spec.shapes)


def reply_to(request: dict[str, Any], registered: list[Runner]) -> dict[str, Any]:
    of = registered[request["target"]]
    assert isinstance(of, ExampleRunner)
    variations: Variations = of.variations
    variations.experiments.allow(request.get("seconds", math.inf))
    try:
        if request["want"] == "explore":
            compiling.CLOCK.renew(2 * request["seconds"])
            return variations.explore(request, of.settings.name, registered)
        if request["want"] == "smaller":
            return variations.smaller(of, registered)
        return variations.for_case(request, of, registered)
    finally:
        variations.experiments.close()
        if request["want"] == "explore":
            variations.experiments.answers.clear()  # a source may have thousands of examples
