"""Runs an example on plain copies, to learn what a signature would otherwise have to say.

The runs answer these questions, in this order, because each needs the answers before it:
1. Does the function resize an empty operand?
2. Which operands does it write? This runs without gradients, since a written tensor is tracked in
   another way than one that is only read.
3. Which operands can take a gradient?
4. What does it return, and which outputs need an incoming gradient (a cotangent)?
5. Which results differ from run to run, being random or uninitialised?
6. Do the configs of an emulated autotuner agree? Does it draw random numbers, and yet the same
   ones each time?
7. Of the operands that it writes, which does it never read, and which does only the backward pass
   use as scratch space?

The first call also shows whether it changes any other argument; see state.py.
"""

from __future__ import annotations

import contextlib
import dataclasses
import math
import os
import time
from collections.abc import Callable, Iterator
from typing import Any

from .._core import DTYPES, ROUNDOFF, byte_count, pack, unpack
from .._emulation.state import EMULATION
from ..adapters import loaded, owner_of
from . import compiling
from .call import Node, Slot
from .contract import set_plainest
from .copies import LIBC, Copy
from .emulated import Usage
from .isolated import Died, Isolated
from .results import Form, leaves_of, read, walk
from .runner import Call, watch_random_draws
from .state import snapshots

GROSS = 1 / 16  # of the largest number of a result; no rounding moves one as far
NO_NUMBERS = "the function returns no numbers and writes no operand"


class Heap:
    can_be_filled = hasattr(LIBC, "mallopt")  # glibc only


def set_heap_byte(byte: int = 0x5A) -> None:
    """Has malloc fill what it hands out, so that a result cannot be right by reusing the last."""
    if Heap.can_be_filled:
        LIBC.mallopt(-6, byte)  # M_PERTURB


def stop_filling_heap() -> bool:
    """For the rest of this process and its forks. False if it was not being filled."""
    set_heap_byte(0)
    was_filled, Heap.can_be_filled = Heap.can_be_filled, False
    return was_filled


def distinct_values(dtype: str, count: int, key: int) -> bytes:
    """They are exact in every floating dtype, and never 0."""
    reals = [((i * 73 + key * 29) % 127 - 63.5) / 32 for i in range(128)]
    numbers = [complex(a, b) if DTYPES[dtype].parts == 2 else a for a, b in zip(reals, reals[1:])]
    return (pack(dtype, numbers) * (count // 127 + 1))[: byte_count(dtype, [count])]


@dataclasses.dataclass
class Facts:
    """What the runs showed. Slots are numbered with the cotangents after the call's own, and leaves
    with the gradients after the result's own."""

    tracked: list[int]  # slots whose gradients are compared
    requiring_grad: list[int] = dataclasses.field(default_factory=list)  # slots
    resized: dict[int, tuple[int, ...]] = dataclasses.field(default_factory=dict)  # by slot
    roles: list[str] = dataclasses.field(default_factory=list)  # by slot
    reusable: list[int] = dataclasses.field(default_factory=list)  # see Runner.reusable
    # For each cotangent: whether its output is a slot or a leaf, that one's number, and its form.
    outputs: list[tuple[bool, int, Form]] = dataclasses.field(default_factory=list)
    names: list[str] = dataclasses.field(default_factory=list)  # by leaf, as are the next two
    accesses: list[str] = dataclasses.field(default_factory=list)
    forms: list[Form] = dataclasses.field(default_factory=list)
    varying: set[int] = dataclasses.field(default_factory=set)  # leaves that differ between runs
    ignored: set[int] = dataclasses.field(default_factory=set)  # those, and returned operands
    unjudgeable: str = ""  # why no values can be compared
    reused: list[int] = dataclasses.field(default_factory=list)  # see Slot.is_reused
    unused: list[int] = dataclasses.field(default_factory=list)  # those on which no result depends
    changed: list[int] = dataclasses.field(default_factory=list)  # see state.with_fresh_state()
    seconds: float = math.inf  # of the quickest call
    usage: Usage = dataclasses.field(default_factory=Usage)  # of the emulator
    error: str = ""  # how the example failed
    seeds_itself: bool = False
    starts_threads: bool = False
    failed: bool = False
    hung: bool = False

    def apply(self, slots: list[Slot]) -> None:
        """Brings the call's slots up to date."""
        for i, slot in enumerate(slots):
            slot.tracked, slot.requires_grad = i in self.tracked, i in self.requiring_grad
            slot.is_reused = i in self.reused
            if self.resized.get(i, slot.shape) != slot.shape:
                slot.shape = self.resized[i]
                slot.plainest = None
                slot.values = bytes(byte_count(slot.dtype, slot.shape))
        for slot, role in zip(slots, self.roles):
            slot.role = "inout" if slot.is_scratch else role

    def cotangents(self, slots: list[Slot]) -> list[Slot]:
        """The core lets a backward pass write over them, so they stay inputs."""
        made = []
        for k, (_, _, form) in enumerate(self.outputs):
            adapter = slots[self.tracked[0]].adapter
            assert adapter
            slot = Slot(f"grad.{k}", adapter, dtype=form.dtype, is_reused=True)
            slot.native, slot.shape = adapter.native(form.dtype), form.shape
            slot.values = distinct_values(form.dtype, math.prod(form.shape), k)
            made.append(slot)
        return made

    def after_failure(self, slots: list[Slot], how: str) -> Facts:
        """Keeps what is known of the operands. Until their roles are known, any may be written."""
        roles = self.roles or ["inout"] * len(slots)
        kept = Facts(self.tracked, self.requiring_grad, self.resized, roles, outputs=self.outputs)
        kept.failed, kept.unjudgeable = True, f"the example failed at first ({how})"
        kept.error = how
        return kept


def run_example(
    call: Call, facts: Facts, values: list[Any], before_backward: Callable[[], object] = object
) -> list[Any]:
    """Takes the values of the slots and the cotangents, and gives the leaves and the gradients."""
    result, collectors = call.forward(values)
    leaves = leaves_of(result)
    if not collectors:
        return leaves
    # What is left in a scratch operand means nothing, so no gradient comes from there.
    outputs = [
        (None if call.slots[i].is_scratch else values[i]) if is_slot else leaves[i]
        for is_slot, i, _ in facts.outputs
    ]
    before_backward()
    return leaves + call.backward(outputs, values[len(call.slots) :], collectors)


class Observer:
    def __init__(
        self, node: Node, slots: list[Slot], where: str, on_call: Callable[[], object]
    ) -> None:
        self.node, self.slots, self.where, self.on_call = node, slots, where, on_call
        self.facts = Facts([i for i, slot in enumerate(slots) if slot.tracked])
        self.cotangents: list[Slot] = []
        self.copies: list[Copy] = []
        # Whatever the runs show.
        self.also_written: set[int] = set()  # slots
        self.also_varying: set[int] = set()  # leaves

    @contextlib.contextmanager
    def prepared_call(self, replaced: dict[int, bytes]) -> Iterator[tuple[Call, list[Any]]]:
        """The call as the facts so far have it, and its operands. `replaced` gives some slots other
        values than the example's. A copy is used again until it has been written."""
        self.facts.apply(self.slots)
        set_plainest(self.slots + self.cotangents, self.where)
        wanted = [
            (s, replaced.get(i, s.values)) for i, s in enumerate(self.slots + self.cotangents)
        ]
        clean = {(c.slot, id(c.values)): c for c in self.copies if not c.was_written()}
        self.copies = [clean.get((s, id(values))) or Copy(s, values) for s, values in wanted]
        self.on_call()
        call = Call(self.node, self.slots)
        try:
            yield call, [copy.make() for copy in self.copies]
        finally:
            for finish in call.after_call:
                finish()

    def run(self, replaced: dict[int, bytes]) -> tuple[list[tuple[Form, bytes]], list[bytes]]:
        """The leaves, and what each operand then holds."""
        with self.prepared_call(replaced) as (call, values):
            began = time.perf_counter()
            results = run_example(call, self.facts, values)
            self.facts.seconds = min(self.facts.seconds, time.perf_counter() - began)
            self.facts.usage = Usage.of_last_call()
            leaves = [read(leaf) for leaf in results]
        return leaves, [copy.memory.tobytes() for copy in self.copies]

    def roles_in_last_run(self) -> list[str]:
        copies = enumerate(self.copies[: len(self.slots)])
        return [
            "inout" if i in self.also_written or c.was_written() else "input" for i, c in copies
        ]

    def error_if_readonly(self, readonly: list[int]) -> Exception | None:
        with self.prepared_call({}) as (call, values):
            for i in readonly:
                copy = self.copies[i]
                values[i] = copy.adapter.viewer(
                    copy.layout._replace(readonly=True), copy.slot.native
                )()
            try:
                call.forward(values)
            except Exception as error:
                return error
        return None

    def is_written_under_other_masks(self, i: int) -> bool:
        masks = {k: slot for k, slot in enumerate(self.slots) if k != i and is_mask(slot)}
        for flag in (0, 1) if masks else ():
            with contextlib.suppress(Exception):
                self.run({k: pack(s.dtype, [flag]) * math.prod(s.shape) for k, s in masks.items()})
                if self.copies[i].was_written():
                    return True
        return False

    def find_idle_writes(self) -> None:
        """As `x[x < 0] = 0` makes, even with values on which it changes nothing."""
        inputs = [
            (i, slot.adapter)
            for i, slot in enumerate(self.slots)
            if self.facts.roles[i] == "input" and slot.adapter and "readonly" in slot.adapter.traits
        ]
        if not (inputs and self.error_if_readonly([i for i, _ in inputs])):
            return
        for i, adapter in inputs:
            error = self.error_if_readonly([i])
            if error and (adapter.is_write_attempt(error) or self.is_written_under_other_masks(i)):
                self.also_written.add(i)

    def find_resized(self) -> None:
        """PyTorch gives an empty `out` the shape that it needs."""
        with self.prepared_call({}) as (call, values):
            values = [v.clone() if 0 in v.shape and hasattr(v, "resize_") else v for v in values]
            call.forward(values)
        for i, (slot, value) in enumerate(zip(self.slots, values)):
            if 0 in slot.shape and tuple(value.shape) != slot.shape:
                self.facts.resized[i] = tuple(value.shape)

    def is_differentiable(self, i: int) -> bool:
        """Running statistics, the weights of a loss and `out` refuse to require a gradient."""
        slot = self.slots[i]
        if slot.resident is not None and slot.adapter:
            return slot.adapter.is_parameter(slot.resident)
        self.facts.tracked = [i]
        with contextlib.suppress(Exception):
            with self.prepared_call({}) as (call, values):
                call.forward(values)
            return slot.dtype in ROUNDOFF
        return False

    def find_results(self) -> None:
        facts, slots = self.facts, self.slots
        with self.prepared_call({}) as (call, values):
            before = [(value, metadata(slot, value)) for slot, value in zip(slots, values)]
            found = walk(call.forward(values)[0])
            for i, (value, was) in enumerate(before):
                if was and metadata(slots[i], value) == was:
                    facts.reusable.append(i)
        facts.names = [name for name, _, _ in found]
        facts.names += [f"{slots[i].name}.grad" for i in facts.tracked]
        facts.accesses = [access for _, access, _ in found]
        leaves = [leaf for _, _, leaf in found]
        written = {id(v) for s, v in zip(slots, values) if s.role != "input" and not s.is_scratch}
        facts.ignored = {k for k, leaf in enumerate(leaves) if id(leaf) in written}
        outputs = [(False, k, leaf) for k, leaf in enumerate(leaves) if k not in facts.ignored]
        outputs += [(True, i, values[i]) for i, slot in enumerate(slots) if slot.needs_stand_in]
        for is_slot, i, output in outputs if facts.tracked else []:
            adapter = owner_of(type(output))
            if adapter and adapter.requires_grad(output):
                form = read(output)[0]
                if form.dtype and adapter.native(form.dtype) == output.dtype:
                    facts.outputs.append((is_slot, i, form))
        self.cotangents = facts.cotangents(slots)

    def is_repeated(self, first: tuple[Form, bytes], again: tuple[Form, bytes]) -> bool:
        """Atomic additions come in any order, which changes the last bits of a right result."""
        is_loose = any(slot.adapter and slot.adapter.has_atomics for slot in self.slots)
        return is_near(first, again, math.sqrt(ROUNDOFF.get(first[0].dtype, 0)) * is_loose)

    def find_variation(self) -> bool:
        """Whether runs differ. Each run has a heap filled with another byte, which shows
        uninitialised results as well as random ones."""
        facts = self.facts
        leaves, held = self.run({})
        roles = self.roles_in_last_run()
        facts.forms = [form for form, _ in leaves]
        facts.varying |= self.also_varying.intersection(range(len(leaves)))
        for byte in (0x11, 0xEE, 0x77):
            set_heap_byte(byte)
            for size in {len(data) for _, data in leaves}:
                for adapter in loaded():  # its allocator keeps a few freed blocks of each size
                    blocks = [adapter.filled(size, byte) for _ in range(8 if size < 1 << 16 else 1)]
                    del blocks
            again, held_again = self.run({})
            pairs = enumerate(zip(leaves, again))
            facts.varying |= {k for k, (a, b) in pairs if not self.is_repeated(a, b)}
            forms = [Form(slot.dtype, (), "") for slot in self.slots + self.cotangents]
            is_kept = all(map(self.is_repeated, zip(forms, held), zip(forms, held_again)))
            if not is_kept or len(leaves) != len(again):
                facts.unjudgeable = "the same call gives different results"
        set_heap_byte()
        facts.roles, facts.ignored = roles, facts.ignored | facts.varying
        varies = bool(facts.varying or facts.unjudgeable)
        compared = [form for k, form in enumerate(facts.forms) if k not in facts.ignored]
        if not any(form.is_informative for form in compared) and set(roles) == {"input"}:
            facts.unjudgeable = NO_NUMBERS
            if facts.varying:
                facts.unjudgeable = "the results are random or uninitialised"
        return varies

    def compare_configs(self) -> Usage:
        """Runs each of an autotuner's, since any may be the fastest on a GPU."""

        def results() -> list[tuple[Form, bytes]]:
            leaves, held = self.run({})
            compared = [leaf for k, leaf in enumerate(leaves) if k not in self.facts.varying]
            written = [(s, h) for s, h in zip(self.slots, held) if not s.is_scratch]
            return compared + [(Form(slot.dtype, (), ""), data) for slot, data in written]

        usage, deviant = self.facts.usage, set()
        first = results() if usage.configs_to_compare() else []
        for config in usage.configs_to_compare():
            EMULATION.config = config
            with contextlib.suppress(Exception):  # the cases will meet this error too
                if not all(is_near(a, b, GROSS) for a, b in zip(first, results())):
                    deviant.add(config)
                usage.widest_block = max(usage.widest_block, EMULATION.widest_block)
        EMULATION.config = 0
        return dataclasses.replace(usage, deviant_configs=frozenset(deviant))

    def draws_random_numbers(self) -> bool:
        draws: list[bool] = []
        with contextlib.suppress(Exception), compiling.uncompiled(), watch_random_draws(draws):
            with self.prepared_call({}) as (call, values):
                run_example(call, self.facts, values)
        return bool(draws)

    def is_never_read(self, i: int) -> bool:
        def compared(replaced: dict[int, bytes]) -> Any:
            leaves, held = self.run(replaced)
            return [leaf for k, leaf in enumerate(leaves) if k not in self.facts.ignored], held

        slot, usual = self.slots[i], compared({})
        # Zeros and ones come first: if the operand holds indices, the others are out of range.
        contents = [b"\0", pack(slot.dtype, [1]), b"\x4c", b"\xa5", b"\xff"]
        with contextlib.suppress(Exception):
            return all(compared({i: c * (len(slot.values) // len(c))}) == usual for c in contents)
        return False

    def sort_backward_write(self, i: int) -> None:
        """For an operand that only the backward pass writes. If that adds to it, and uses it for
        nothing else, its contents are a result. Otherwise they are what happened to be left."""
        slot, (leaves, held) = self.slots[i], self.run({})
        is_read = is_added_to = True
        with contextlib.suppress(Exception):
            others = [pack(slot.dtype, [n]) * math.prod(slot.shape) for n in (0, 1)]
            runs = [self.run({i: values}) for values in others]
            is_read = any(other != leaves for other, _ in runs)
            is_added_to = any(other[i] != held[i] for _, other in runs)
        if is_read or not is_added_to:
            self.facts.roles[i] = "input"
            self.facts.reused.append(i)
            self.facts.unused += [i] * (not is_read)

    def observe(self, watches_state: bool = False) -> Facts:
        """With `watches_state`, it gives up once it finds that the call changes an object."""
        facts, threads = self.facts, len(os.listdir("/proc/self/task"))
        wanted, facts.tracked = facts.tracked, []
        requiring_grad = [i for i, slot in enumerate(self.slots) if slot.requires_grad]
        before = snapshots(self.node, self.slots) if watches_state else []
        if any(0 in slot.shape for slot in self.slots):
            self.find_resized()
        try:
            self.run({})
        except Exception:
            if not wanted and not requiring_grad:  # otherwise it may only lack its gradients
                raise
        after = snapshots(self.node, self.slots) if watches_state else []
        facts.changed = [k for k, (was, now) in enumerate(zip(before, after)) if was != now]
        if facts.changed:
            return facts
        facts.roles = self.roles_in_last_run()
        self.find_idle_writes()
        facts.roles = ["inout" if i in self.also_written else r for i, r in enumerate(facts.roles)]
        forward_roles, facts.requiring_grad = facts.roles, requiring_grad
        facts.tracked = [i for i in wanted if self.is_differentiable(i)] or wanted
        self.find_results()
        varies = self.find_variation()
        usage = self.compare_configs()
        facts.seeds_itself = self.draws_random_numbers() and not varies
        for i, slot in enumerate(self.slots):
            if (
                facts.tracked
                and facts.roles[i] != forward_roles[i] == "input"
                and slot.resident is None
            ):
                self.sort_backward_write(i)
        facts.apply(self.slots)
        for i, slot in enumerate(self.slots):
            has_gradient = slot.tracked or slot.requires_grad
            if slot.role == "inout" and not has_gradient and not facts.unjudgeable:
                facts.roles[i] = "output" if self.is_never_read(i) else "inout"
        facts.usage = usage
        facts.starts_threads = len(os.listdir("/proc/self/task")) > threads
        return facts


def is_near(first: tuple[Form, bytes], other: tuple[Form, bytes], part: float) -> bool:
    """Whether no two numbers are further apart than this part of the largest."""
    form = first[0]
    if first == other or not part or form != other[0] or form.dtype not in ROUNDOFF:
        return first == other
    numbers, others = unpack(form.dtype, first[1]), unpack(form.dtype, other[1])
    allowed = part * max((abs(n) for n in numbers if math.isfinite(abs(n))), default=0)
    return all(abs(a - b) <= allowed or repr(a) == repr(b) for a, b in zip(numbers, others))


def is_mask(slot: Slot) -> bool:
    return slot.dtype not in ROUNDOFF and set(unpack(slot.dtype, slot.values)) <= {0, 1}


def metadata(slot: Slot, tensor: Any) -> Any:
    """All about a tensor but its values, or None if each call needs a new tensor anyway."""
    adapter, has_gradient = slot.adapter, slot.tracked or slot.requires_grad
    if not adapter or adapter.after_call or slot.role != "input" or has_gradient:
        return None
    own = list(getattr(tensor, "__dict__", ())), adapter.requires_grad(tensor)
    return adapter.layout_of(tensor), tuple(tensor.shape), tensor.dtype, own


def error_text(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def observe(
    node: Node,
    slots: list[Slot],
    where: str = "",
    on_call: Callable[[], object] = object,
    watches_state: bool = False,
) -> Facts:
    """An example that fails is no error here: the core will find that too, and report it."""
    observer = Observer(node, slots, where, on_call)
    try:
        return observer.observe(watches_state)
    except (Exception, SystemExit) as error:
        return observer.facts.after_failure(slots, error_text(error))


def observe_in_child(
    node: Node,
    slots: list[Slot],
    where: str,
    timeout: float,
    deadline: float,
    watches_state: bool = False,
) -> Facts:
    """Survives a crash or a hang. The timeout holds for each call."""
    child: Isolated = Isolated(
        lambda: observe(node, slots, where, child.show_life, watches_state), timeout, deadline
    )
    try:
        facts: Facts = child()
    except Died as how:
        known = Facts([i for i, slot in enumerate(slots) if slot.tracked])
        facts = known.after_failure(slots, str(how))
        facts.hung = str(how) == "a hang"
    child.close()
    return facts
