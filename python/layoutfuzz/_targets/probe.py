"""Runs an example on contiguous copies to learn what the function writes, returns and varies."""

from __future__ import annotations

import contextlib
import ctypes
import dataclasses
import functools
import math
import mmap
import os
import pickle
import select
import signal
from collections.abc import Callable, Iterator
from typing import Any

from .._core import FIRST_ADDRESS, ITEM_BYTES, MEMORY, ROUNDOFF, Layout, pack
from ..adapters import loaded, owner_of
from .call import Node, Slot
from .results import Form, leaves_of, read, walk
from .runner import Call, watch

HEAP_BYTE = 0x5A


def set_heap_byte(byte: int) -> None:
    """Has malloc fill what it hands out, so that a result cannot be right by reusing the last."""
    mallopt = getattr(ctypes.CDLL(None), "mallopt", None)  # glibc only
    if mallopt:
        mallopt(-6, byte)  # M_PERTURB


def distinct_values(dtype: str, count: int, key: int) -> bytes:
    """Exact in every floating dtype, and never 0."""
    reals = [((i * 73 + key * 29) % 127 - 63.5) / 32 for i in range(128)]
    numbers = [complex(a, b) for a, b in zip(reals, reals[1:])] if dtype[0] == "c" else reals[:127]
    return (pack(dtype, numbers) * (count // 127 + 1))[: count * ITEM_BYTES[dtype]]


def map_file(file: int, size: int, flags: int) -> int:
    """For good, as the function may keep a view. Python's own mmap holds a descriptor for each."""
    libc = ctypes.CDLL(None)
    libc.mmap.restype = ctypes.c_ssize_t
    access = mmap.PROT_READ | mmap.PROT_WRITE
    address: int = libc.mmap(None, ctypes.c_size_t(size), access, flags, file, ctypes.c_long(0))
    if address == -1:
        raise MemoryError("there is no room for a copy of an operand")
    return address


def memory_at(address: int, size: int) -> memoryview:
    return MEMORY[address - FIRST_ADDRESS :][:size]


class Copy:
    """A contiguous copy in a private mapping of a file. That shows even a write of equal values:
    a page that was written no longer follows the file."""

    def __init__(self, slot: Slot, values: bytes) -> None:
        assert slot.adapter
        self.slot, self.values = slot, values
        self.size, room = len(values), len(values) + 16
        file = ctypes.CDLL(None).memfd_create(b"operand", 1)  # not every build has it in os
        os.ftruncate(file, room)
        shared, self.address = (
            map_file(file, room, mmap.MAP_SHARED),
            map_file(file, room, mmap.MAP_PRIVATE),
        )
        os.close(file)
        self.file, self.own = memory_at(shared, self.size), memory_at(self.address, self.size)
        self.file[:] = values
        layout = Layout.contiguous(self.address, slot.dtype, slot.shape)
        self.make = slot.adapter.viewer(layout, slot.native)
        view = None if slot.adapter.after_call else slot.adapter.checked(self.make(), layout)
        self.write_count = functools.partial(slot.adapter.write_count, view)

    def was_written(self) -> bool:
        written = self.write_count() > 0
        for at in range(0, self.size, mmap.PAGESIZE):
            was, self.file[at] = self.file[at], self.own[at] ^ 1
            written |= self.own[at] != self.file[at]
            self.file[at] = was
        return written


@dataclasses.dataclass
class Facts:
    """Leaves count the result's and then the gradients. Slots count the cotangents too."""

    failed: bool = True
    resized: dict[int, tuple[int, ...]] = dataclasses.field(default_factory=dict)
    roles: list[str] = dataclasses.field(default_factory=list)
    tracked: list[int] = dataclasses.field(default_factory=list)
    steady: list[int] = dataclasses.field(default_factory=list)  # whose tensors can serve again
    live: list[int] = dataclasses.field(default_factory=list)  # slots that require a gradient
    # For each cotangent: whether its output is a slot or a leaf, which one, and its form.
    outputs: list[tuple[bool, int, Form]] = dataclasses.field(default_factory=list)
    names: list[str] = dataclasses.field(default_factory=list)
    accesses: list[str] = dataclasses.field(default_factory=list)
    forms: list[Form] = dataclasses.field(default_factory=list)
    ignored: set[int] = dataclasses.field(default_factory=set)  # leaves that vary, or are operands
    varying: set[int] = dataclasses.field(default_factory=set)
    unjudgeable: str = ""
    seeds_itself: bool = False
    starts_threads: bool = False
    hung: bool = False

    def apply(self, slots: list[Slot]) -> list[Slot]:
        """Updates the call's slots, and gives the cotangents."""
        for i, shape in self.resized.items():
            slots[i].shape = shape
            slots[i].values = bytes(math.prod(shape) * ITEM_BYTES[slots[i].dtype])
        for i, slot in enumerate(slots):
            slot.tracked, slot.requires_grad = i in self.tracked, i in self.live
        cotangents = []
        for k, (_, _, form) in enumerate(self.outputs):
            adapter = slots[self.tracked[0]].adapter
            assert adapter
            values = distinct_values(form.dtype, math.prod(form.shape), k)
            native = adapter.native(form.dtype)
            cotangents.append(
                Slot(
                    f"grad.{k}",
                    adapter,
                    dtype=form.dtype,
                    native=native,
                    shape=form.shape,
                    values=values,
                )
            )
        for slot, role in zip([*slots, *cotangents], self.roles):
            slot.role = "inout" if slot.is_scratch else role
        return cotangents


def run_example(call: Call, facts: Facts, values: list[Any]) -> list[Any]:
    """`values` are the slots' and then the cotangents'."""
    result, collectors = call.forward(values)
    leaves = leaves_of(result)
    if not collectors:
        return leaves
    outputs = [(values if is_slot else leaves)[i] for is_slot, i, _ in facts.outputs]
    return leaves + call.backward(outputs, values[len(call.slots) :], collectors)


class Probe:
    def __init__(self, node: Node, slots: list[Slot], on_call: Callable[[], object]) -> None:
        self.node, self.slots, self.every, self.on_call = node, slots, slots, on_call
        self.facts = Facts(tracked=[i for i, slot in enumerate(slots) if slot.tracked])
        self.copies: list[Copy] = []
        self.varies = False

    @contextlib.contextmanager
    def operands(self, replaced: dict[int, bytes]) -> Iterator[tuple[Call, list[Any]]]:
        # A copy serves again until it is written.
        wanted = [(slot, replaced.get(i, slot.values)) for i, slot in enumerate(self.every)]
        clean = {(c.slot, id(c.values)): c for c in self.copies if not c.was_written()}
        self.copies = [clean.get((s, id(values))) or Copy(s, values) for s, values in wanted]
        self.on_call()
        call = Call(self.node, self.slots)
        try:
            yield call, [copy.make() for copy in self.copies]
        finally:
            for finish in call.finishers:
                finish()

    def run(self, replaced: dict[int, bytes]) -> tuple[list[tuple[Form, bytes]], list[bytes]]:
        """The leaves, and what each operand then holds."""
        with self.operands(replaced) as (call, values):
            leaves = [read(leaf) for leaf in run_example(call, self.facts, values)]
        return leaves, [copy.own.tobytes() for copy in self.copies]

    def find_resized(self) -> None:
        """PyTorch gives an empty `out` the shape that it needs."""
        with self.operands({}) as (call, values):
            values = [v.clone() if 0 in v.shape and hasattr(v, "resize_") else v for v in values]
            call.forward(values)
        for i, (slot, value) in enumerate(zip(self.slots, values)):
            if 0 in slot.shape and tuple(value.shape) != slot.shape:
                self.facts.resized[i] = tuple(value.shape)

    def find_written(self) -> None:
        self.facts.roles = ["inout" if copy.was_written() else "input" for copy in self.copies]

    def state(self, i: int, tensor: Any) -> Any:
        """All about a tensor but its values, or None if each call does need a new one."""
        slot = self.slots[i]
        adapter, is_plain = slot.adapter, not (slot.tracked or slot.requires_grad)
        if not adapter or adapter.after_call or slot.role != "input" or not is_plain:
            return None
        own = list(getattr(tensor, "__dict__", ())), adapter.requires_grad(tensor)
        return adapter.layout_of(tensor), tuple(tensor.shape), tensor.dtype, own

    def find_results(self) -> None:
        facts = self.facts
        with self.operands({}) as (call, values):
            before = [(value, self.state(i, value)) for i, value in enumerate(values)]
            leaves = list(walk(call.forward(values)[0]))
            facts.steady = [
                i for i, (value, was) in enumerate(before) if was and self.state(i, value) == was
            ]
        written = [i for i, slot in enumerate(self.slots) if slot.role != "input"]
        facts.names = [name for name, _, _ in leaves]
        facts.accesses = [access for _, access, _ in leaves]
        facts.ignored = {k for k, x in enumerate(leaves) if any(x[2] is values[i] for i in written)}
        candidates = [(False, k, x[2]) for k, x in enumerate(leaves) if k not in facts.ignored]
        for is_slot, i, output in [
            *candidates,
            *[(True, i, values[i]) for i in written if self.slots[i].needs_stand_in],
        ]:
            adapter = owner_of(type(output))
            if facts.tracked and adapter and adapter.requires_grad(output):
                form = read(output)[0]
                if form.dtype and adapter.native(form.dtype) == output.dtype:
                    facts.outputs.append((is_slot, i, form))
        facts.names += [f"{self.slots[i].name}.grad" for i in facts.tracked]

    def find_variation(self) -> None:
        """Runs again on another heap, which shows uninitialised results as well as random ones."""
        facts = self.facts
        leaves, held = self.run({})
        self.find_written()
        facts.forms = [form for form, _ in leaves]
        varying = facts.varying
        for byte in (0x11, 0xEE, 0x77):
            set_heap_byte(byte)
            for size in {len(data) for _, data in leaves}:
                for adapter in loaded():  # allocators keep a few blocks of each size
                    _ = [adapter.filled(size, byte) for _ in range(8 if size < 1 << 16 else 1)]
                    del _
            again, held_again = self.run({})
            varying |= {k for k, pair in enumerate(zip(leaves, again)) if pair[0] != pair[1]}
            if held != held_again or len(leaves) != len(again):
                facts.unjudgeable = "the same call gives different results"
        set_heap_byte(HEAP_BYTE)
        facts.ignored |= varying
        self.varies = bool(varying or facts.unjudgeable)
        judged = [k for k, form in enumerate(facts.forms) if k not in facts.ignored and form.tells]
        if not judged and set(facts.roles) == {"input"}:
            facts.unjudgeable = (
                "the results are random or uninitialised"
                if varying
                else "the function returns no numbers and writes no operand"
            )

    def find_seeding(self) -> None:
        draws: list[bool] = []
        with contextlib.suppress(Exception), watch(loaded(), draws):
            with self.operands({}) as (call, values):
                run_example(call, self.facts, values)
        self.facts.seeds_itself = bool(draws) and not self.varies

    def ignores_contents(self, i: int) -> bool:
        def judged(replaced: dict[int, bytes]) -> Any:
            leaves, held = self.run(replaced)
            return [leaf for k, leaf in enumerate(leaves) if k not in self.facts.ignored], held

        slot, usual = self.slots[i], judged({})
        size, count = len(slot.values), math.prod(slot.shape)
        # Harmless contents first, since an index that is read would stray on the others.
        for byte in (0, None, 0x4C, 0xA5, 0xFF):
            junk = pack(slot.dtype, [1]) * count if byte is None else bytes([byte]) * size
            try:
                if judged({i: junk}) != usual:
                    return False
            except Exception:
                return False
        return True

    def learn(self) -> Facts:
        facts, tracked = self.facts, self.facts.tracked
        threads = len(os.listdir("/proc/self/task"))
        # Without gradients first, as a leaf that is written needs other treatment.
        live = [i for i, slot in enumerate(self.slots) if slot.requires_grad]
        facts.tracked = []
        facts.apply(self.slots)
        if any(0 in slot.shape for slot in self.slots):
            self.find_resized()
            facts.apply(self.slots)
        try:
            self.run({})
        except Exception:
            if not tracked and not live:  # with them it may only work when they are on
                raise
        self.find_written()
        facts.live = live
        facts.apply(self.slots)
        facts.tracked = [i for i in tracked if self.is_differentiable(i)]
        facts.apply(self.slots)
        if tracked and not facts.tracked:
            facts.tracked = tracked
            facts.apply(self.slots)
        self.find_results()
        self.every = [*self.slots, *facts.apply(self.slots)]
        self.find_variation()
        facts.apply(self.slots)
        self.find_seeding()
        for i, slot in enumerate(self.slots):
            if slot.role == "inout" and not (
                slot.tracked or slot.requires_grad or facts.unjudgeable
            ):
                facts.roles[i] = "output" if self.ignores_contents(i) else "inout"
        facts.starts_threads = len(os.listdir("/proc/self/task")) > threads
        facts.failed = False
        return facts

    def is_differentiable(self, i: int) -> bool:
        """Running statistics, weights of a loss and `out` refuse to require a gradient."""
        slot = self.slots[i]
        if slot.resident is not None and slot.adapter:
            return slot.adapter.is_parameter(slot.resident)
        slot.tracked = True
        try:
            with self.operands({}) as (call, values):
                call.forward(values)
        except Exception:
            return False
        finally:
            slot.tracked = False
        return slot.dtype in ROUNDOFF


def failed(slots: list[Slot], how: str) -> Facts:
    """Any operand may be one that the function writes."""
    tracked = [i for i, slot in enumerate(slots) if slot.tracked]
    reason = f"the example failed at first ({how})"
    return Facts(roles=["inout"] * len(slots), tracked=tracked, unjudgeable=reason)


def probe(node: Node, slots: list[Slot], on_call: Callable[[], object] = object) -> Facts:
    """If the example itself fails, the core will find that too, and say how."""
    learner = Probe(node, slots, on_call)
    try:
        return learner.learn()
    except (Exception, SystemExit) as error:
        facts = learner.facts
        failure = failed(slots, f"{type(error).__name__}: {error}")
        failure.resized, failure.outputs, failure.live = facts.resized, facts.outputs, facts.live
        failure.tracked, failure.roles = facts.tracked, facts.roles or failure.roles
        return failure


def probe_apart(node: Node, slots: list[Slot], timeout: float) -> Facts:
    """In a child, which may crash or hang. It sends a dot for each call, and then the facts."""
    reading, writing = os.pipe()
    pid = os.fork()
    if pid == 0:
        try:
            ctypes.CDLL(None).prctl(1, signal.SIGKILL)  # PR_SET_PDEATHSIG
            facts = probe(node, slots, lambda: os.write(writing, b"."))
            with open(writing, "wb") as pipe:
                pipe.write(pickle.dumps(facts))
        finally:
            os._exit(0)
    os.close(writing)
    received = b""
    waiting = select.poll()
    waiting.register(reading, select.POLLIN)
    while (answers := waiting.poll(1000 * timeout)) and (more := os.read(reading, 1 << 16)):
        received += more
    os.close(reading)
    os.kill(pid, signal.SIGKILL)  # the core reaps it later, which spares waiting for its memory
    try:
        facts = pickle.loads(received.lstrip(b"."))
    except (EOFError, pickle.UnpicklingError):
        facts = failed(slots, "a crash" if answers else "a hang")
        facts.hung = not answers
    return facts
