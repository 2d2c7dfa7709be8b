"""Runs variations on plain layouts, to see which the function takes.

Trials makes the calls, in a fork. Experiments is the side that asks, and turns a crash or a hang
into a reason like any other.
"""

from __future__ import annotations

import math
import resource
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .._core import DTYPES, ITEM_BYTES, ROUNDOFF, pack, unpack
from .._targets import compiling, emulated, forks
from .._targets.contract import set_plainest
from .._targets.copies import Copy
from .._targets.example import Example
from .._targets.example_runner import FEW_CALLS, Converted, as_results
from .._targets.isolated import Died, Isolated
from .._targets.observe import NO_NUMBERS, Facts, Observer, run_example
from .._targets.results import Form, leaves_of, read
from .._targets.runner import Call, Settings, refusal_text
from .making import NONFINITE, Maker, Spec
from .nature import Shape
from .values import Impossible

MOST_RESULT_ELEMENTS = 1 << 17  # unless the example's own are more
SPARE_MEMORY = 1 << 30  # a result may grow with a product of all dims
LEAST_TIMEOUT, SLOW_SECONDS, SLOWDOWN = 2.0, 0.1, 30

Results = list[tuple[Form, bytes]]


class OutOfTime(Exception):
    """No more experiments can be run."""


class Dropped(Exception):
    """Says why a variation is outside the function's contract, or not worth its time."""


def elements_of(forms: list[Form]) -> int:
    return sum(math.prod(form.shape) for form in forms)


def nonfinite_part(results: Results) -> float:
    numbers = [
        n
        for form, data in results
        if form.dtype in ROUNDOFF
        for n in unpack(form.dtype, data[: 1 << 14])
    ]
    return sum(not math.isfinite(n.real + n.imag) for n in numbers) / max(len(numbers), 1)


def agree(got: tuple[Form, bytes], want: tuple[Form, bytes], spacing: float) -> bool:
    """Up to the rounding of a dtype that has this spacing, or to integers if `got` has those."""
    if not (got[0].dtype and want[0].dtype) or got[0].shape != want[0].shape:
        return not got[0].dtype and not want[0].dtype
    numbers, expected = unpack(got[0].dtype, got[1]), unpack(want[0].dtype, want[1])
    scale = max((abs(n) for n in expected if math.isfinite(abs(n))), default=0)
    allowed = (
        min(max(16 * spacing, 1e-4), 1 / 8) * scale
        if want[0].dtype in ROUNDOFF or got[0].dtype in ROUNDOFF
        else 0
    )
    allowed += want[0].dtype in ROUNDOFF and got[0].dtype not in ROUNDOFF
    return all(
        a == b or abs(a - b) <= allowed or (a != a and b != b) for a, b in zip(numbers, expected)
    )


def limit_memory() -> None:
    used = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if soft == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_DATA, (used + SPARE_MEMORY, hard))


class Trials:
    """`root` is the variation that is listed, and `usual` what its runs have shown."""

    def __init__(
        self, maker: Maker, settings: Settings, root: Spec, usual: Facts, note: Callable[[], object]
    ) -> None:
        self.maker, self.settings, self.note = maker, settings, note
        self.root, self.usual = root, usual
        self.usual_nonfinite: float | None = None

    def forward(
        self, example: Example, replace: Callable[[list[Any]], object] = id
    ) -> tuple[list[Any], list[Any]]:
        """The leaves, and the operands afterwards. `replace` may put others in their places."""
        for slot in example.slots:
            slot.tracked, slot.requires_grad = False, slot.requires_grad and not self.settings.grad
        set_plainest(example.slots, self.settings.where)
        call, values = (
            Call(example.node, example.slots),
            [Copy(s, s.values).make() for s in example.slots],
        )
        replace(values)
        self.note()
        try:
            return leaves_of(call.forward(values)[0]), values
        finally:
            for finish in call.after_call:
                finish()

    def results(self, example: Example) -> Results:
        """Those that can be compared, the written operands included."""
        leaves, values = self.forward(example)
        compared = [leaf for k, leaf in enumerate(leaves) if k not in self.usual.varying]
        compared += [
            v
            for v, s, role in zip(values, example.slots, self.usual.roles)
            if role != "input" and not s.is_scratch
        ]
        if sum(math.prod(getattr(leaf, "shape", ())) for leaf in compared) > max(
            2 * MOST_RESULT_ELEMENTS, 4 * self.root.elements + 2 * elements_of(self.usual.forms)
        ):
            raise Dropped("its results are too large")
        return list(map(read, compared))

    def told_shapes(self, spec: Spec, outputs: list[int], how: str) -> dict[int, Shape]:
        """The shapes that the function wants for some outputs, shown by giving it "empty" ones to
        resize, or "none" so that it returns its own."""

        def replace(values: list[Any]) -> None:
            for i in outputs:
                values[i] = values[i].clone() if how == "empty" else None

        leaves, values = self.forward(
            self.maker.example_for(spec.with_shapes(dict.fromkeys(outputs, (0,)))), replace
        )
        made = [values[i] for i in outputs] if how == "empty" else leaves[: len(outputs)]
        return {i: tuple(made[k].shape) for k, i in enumerate(outputs)}

    def result_shapes(self, spec: Spec) -> list[Shape]:
        return [form.shape for form, _ in self.results(self.maker.example_for(spec))]

    def last_element_matters(self, spec: Spec, i: int) -> bool:
        """If not, the function may only have overlooked that the tensor has grown."""
        usual, dtype = self.results(self.maker.example_for(spec)), spec.dtypes[i]
        numbers = unpack(dtype, self.maker.values(spec, i)[-ITEM_BYTES[dtype] * 256 :])
        size = max(map(abs, numbers), default=0) + 1
        others = (
            [2 * size, -2 * size]
            if dtype in ROUNDOFF
            else [min(numbers, default=0), max(numbers, default=0)]
        )
        for other in others if numbers else []:
            example = self.maker.example_for(spec)
            slot = example.slots[i]
            slot.values = slot.values[: -ITEM_BYTES[dtype]] + pack(dtype, [other])
            try:
                if self.results(example) != usual:
                    return True
            except Exception:  # it has looked at that element
                return True
        return False

    def check_dtypes(self, spec: Spec) -> None:
        """Runs both dtypes on values that both can hold."""
        new, old = (
            self.maker.example_for(spec),
            self.maker.example_for(spec._replace(dtypes=self.root.dtypes)),
        )
        spacing = 0.0
        for ours, theirs in zip(new.slots, old.slots):
            numbers = unpack(ours.dtype, ours.values)
            if DTYPES[ours.dtype].parts != DTYPES[theirs.dtype].parts:
                numbers = [number.real for number in numbers]
            numbers = (
                numbers
                if theirs.dtype in ROUNDOFF or ours.dtype not in ROUNDOFF
                else [round(n.real) for n in numbers]
            )
            theirs.values = pack(theirs.dtype, numbers)
            numbers = unpack(theirs.dtype, theirs.values)
            if DTYPES[ours.dtype].parts == 1:
                numbers = [n.real if ours.dtype in ROUNDOFF else round(n.real) for n in numbers]
            ours.values = pack(ours.dtype, numbers)
            spacing = max(spacing, DTYPES[ours.dtype].spacing, DTYPES[theirs.dtype].spacing)
        got, want = self.results(new), self.results(old)
        if not any(form.dtype for form, _ in want) or self.usual.unjudgeable:
            raise Dropped("no result shows whether the function takes this dtype")
        if len(got) != len(want) or not all(agree(a, b, spacing) for a, b in zip(got, want)):
            raise Dropped("with this dtype the result disagrees with the example's")

    def check_finite(self, spec: Spec) -> None:
        if self.usual_nonfinite is None:
            self.usual_nonfinite = nonfinite_part(self.results(self.maker.example_for(self.root)))
        part = nonfinite_part(self.results(self.maker.example_for(spec)))
        is_empty = not all(map(math.prod, spec.shapes))
        if part > self.usual_nonfinite + 0.2 and spec.values != NONFINITE and not is_empty:
            raise Dropped("its results are not finite")

    def check_reference(self, observer: Observer, example: Example) -> None:
        with observer.prepared_call({}) as (_, values):
            call = Call(example.call_of(self.settings.reference), example.slots)
            try:
                expected = as_results(run_example(call, observer.facts, values), observer.facts)
            except Exception as error:
                raise Dropped(f"the reference declines it ({refusal_text(error)})") from None
        # Two functions that mean the same on matrices need not do so on a stack of them.
        if [len(slot.shape) for slot in example.slots] == list(map(len, self.root.shapes)):
            return
        for k, (got, want) in enumerate(zip(observer.run({})[0], expected)):
            if k not in observer.facts.ignored and isinstance(want, Converted):
                if not agree(got, want, DTYPES[want.form.dtype].spacing):
                    raise Dropped("at this rank, the reference computes something else")

    def facts(self, spec: Spec) -> tuple[Facts, list[bytes]]:
        """And the values, which the other side need not draw again."""
        usual, is_own = self.usual, spec == self.maker.own
        if not is_own:
            self.check_finite(spec)
        if spec.dtypes != self.root.dtypes:
            self.check_dtypes(spec)
        example = self.maker.example_for(spec)
        observer = Observer(example.node, example.slots, self.settings.where, self.note)
        # Other values may give it nothing to write, and an empty tensor shows nothing at all.
        observer.also_written = {i for i, role in enumerate(usual.roles) if role != "input"}
        observer.also_varying = usual.varying  # a tiny uninitialised result can look stable
        facts = observer.observe()
        for i, role in enumerate(usual.roles):
            # Outputs come last, and the operands must keep their order.
            if facts.roles[i] == "output" and role != "output":
                facts.roles[i] = "inout"
        if not usual.unjudgeable and (facts.unjudgeable or (facts.varying and not usual.varying)):
            raise Dropped(
                facts.unjudgeable
                if facts.unjudgeable == NO_NUMBERS
                else "the same call gives different results"
            )
        facts.unjudgeable = usual.unjudgeable  # even if a random function has no choice at size 1
        slow = min(SLOW_SECONDS, self.settings.seconds / FEW_CALLS / 4)
        if not (is_own or usual.usage.work) and facts.seconds > max(slow, SLOWDOWN * usual.seconds):
            raise Dropped("it is far slower than the example")
        if self.settings.reference:
            self.check_reference(observer, example)
        return facts, [slot.values for slot in example.slots]


class Experiments:
    """Each method of Trials, by name, until a deadline. Raises Dropped."""

    def __init__(
        self, maker: Maker, settings: Settings, root: Spec, usual: Facts, timeout: float
    ) -> None:
        self.maker, self.root, self.usual = maker, root, usual
        self.trials = Trials(maker, settings, root, usual, lambda: self.child.show_life())
        self.timeout = min(timeout, max(LEAST_TIMEOUT, 3 * SLOWDOWN * usual.seconds))
        self.child = Isolated(self.in_child, self.timeout)
        self.answers: dict[Any, tuple[str, Any]] = {}
        self.calls = 0  # that the present child has answered

    def in_child(
        self, followers: set[int], name: str, arguments: tuple[Any, ...]
    ) -> tuple[str, Any]:
        self.maker.followers = followers
        if not self.calls:
            compiling.CLOCK.renew(compiling.CLOCK.budget / 4)
            emulated.watch_variations(self.usual.usage)
            if not forks.HAS_DEVICE:  # a driver reserves far more than it uses
                limit_memory()
        self.calls += 1
        try:
            return "", getattr(self.trials, name)(*arguments)
        except (Dropped, Impossible) as reason:
            return str(reason), None
        except (Exception, SystemExit) as error:
            is_over = compiling.is_over_budget(error)
            return compiling.REASON if is_over else refusal_text(error)[:200], None

    def allow(self, seconds: float) -> None:
        self.child.deadline = time.monotonic() + seconds

    @property
    def has_time(self) -> bool:
        return time.monotonic() < self.child.deadline

    def _run(self, name: str, arguments: tuple[Any, ...]) -> tuple[str, Any]:
        was_used, self.calls = self.child.channel is not None, 0
        try:
            answer: tuple[str, Any] = self.child(self.maker.followers, name, arguments)
        except Died as how:
            # An earlier variation may have spoilt the heap.
            if was_used and str(how) == "a crash":
                return self._run(name, arguments)
            answer = f"{how} on plain layouts", None
        return answer

    def ask(self, name: str, *arguments: Any) -> Any:
        key = name, repr(arguments)
        reason, result = self.answers.get(key) or self._run(name, arguments)
        if reason and not self.has_time:
            raise OutOfTime
        self.answers[key] = reason, result
        if reason:
            raise Dropped(reason)
        return result

    def holds(self, name: str, *arguments: Any) -> bool:
        """Whether the answer is no reason, and is not False."""
        try:
            return self.ask(name, *arguments) is not False
        except Dropped:
            return False

    def close(self) -> None:
        self.child.close()
