"""Makes one call for the core.

The core lays out a case's tensors in its own memory. A runner makes the framework's views of that
memory, calls the function on them, and copies what it returns into the memory of the results. Views
are slow to make, so a runner caches a maker for each layout, keyed by the bytes of its record.
"""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
import json
import math
import os
import traceback
import zlib
from collections.abc import Callable, Sequence
from typing import Any

from .. import _core
from .._core import LIMITS, OK, RECORD, ROUNDOFF, TENSORS, Layout, answer, encode, trait_bits
from .._emulation.state import EMULATION
from ..adapters import TooWide, Unsupported, loaded
from . import compiling, emulated
from .call import Node, Slot, compile_call
from .copies import Copy
from .results import leaves_of
from .warning_text import packed

MOST_CACHED = 8192  # layouts of one operand


class Skip(Exception):
    """Raise it from a function under test to declare a case invalid."""


@dataclasses.dataclass
class Settings:
    """What a user says of a target, beside the call."""

    name: str
    file: str = ""
    line: int = 0
    rtol: float = 0
    atol: float = 0
    where: str = ""
    grad: bool = False
    ignore: Sequence[str] = ()
    may_refuse: Callable[[BaseException], bool] | None = None  # whether an error is a skip
    vary: frozenset[str] = frozenset()  # of an example
    reference: Callable[..., Any] | None = None
    seconds: float = math.inf  # for its whole turn, triage included
    deadline: float = math.inf  # by time.monotonic(), for running the example


def refusal_text(error: BaseException) -> str:
    """The rest of a long message is a stack or advice, which would split one finding into many."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip()][:2]
    return f"{type(error).__name__}: {' '.join(lines)}".removesuffix(": ")


def answer_other_form(forms: object, message: str) -> int:
    """The results are not as declared. The core compares two such calls by a hash of `forms`."""
    return answer("OTHER_FORM", message, zlib.crc32(encode(repr(forms))))


class Call:
    """Calls the function on values for its slots, and runs its backward pass."""

    def __init__(self, node: Node, slots: list[Slot]) -> None:
        self.node, self.slots = node, slots
        self.function = compile_call(node, slots)
        self.adapters = list(dict.fromkeys(slot.adapter for slot in slots if slot.adapter))
        self.residents = [(i, s.resident) for i, s in enumerate(slots) if s.resident is not None]
        self.tracked = [i for i, slot in enumerate(slots) if slot.tracked]
        self.untracked = [i for i, s in enumerate(slots) if s.requires_grad and not s.tracked]
        self.after_call = [a.after_call for a in self.adapters if a.after_call]
        self.evaluators = [adapter.evaluate for adapter in loaded() if adapter.evaluate]

    def forward(self, values: list[Any]) -> tuple[Any, list[Any]]:
        """The result, and for each tracked slot the tensor that collects its gradient, or None."""
        if EMULATION.is_on:
            EMULATION.begin_call()
        for i, resident in self.residents:
            resident.data = values[i]
            values[i] = resident
        collectors: list[Any] = []
        for i in self.tracked + self.untracked:
            adapter = self.slots[i].adapter
            assert adapter
            if values[i] is None or adapter.dtypes[values[i].dtype] not in ROUNDOFF:
                collectors.append(None)
                continue
            if self.slots[i].resident is None:
                values[i] = values[i].detach()
            collectors.append(adapter.track(values[i], self.slots[i].needs_stand_in))
        result = self.function(values)
        for evaluate in self.evaluators:  # an error that this raises is the function's
            evaluate([*values, *leaves_of(result)])
        return result, collectors[: len(self.tracked)]

    def backward(
        self, outputs: list[Any], cotangents: list[Any], collectors: list[Any]
    ) -> list[Any]:
        """The gradient of each tracked slot, or None."""
        adapter = self.slots[self.tracked[0]].adapter
        assert adapter
        pairs = [
            (output, cotangent)
            for output, cotangent in zip(outputs, cotangents)
            if isinstance(output, adapter.tensor_types) and adapter.requires_grad(output)
        ]
        if pairs:
            adapter.backward(*zip(*pairs))
        return [None if tensor is None else tensor.grad for tensor in collectors]


def watch_random_draws(draws: list[bool]) -> contextlib.ExitStack:
    stack = contextlib.ExitStack()
    for adapter in loaded():
        stack.enter_context(adapter.watching(draws))
    return stack


class Runner:
    """One target of the core. `operands` follows the signature's tensors, with None for each result
    that the function returns."""

    signature: str
    by_example = can_vary = explores = is_slow = False
    usage = emulated.Usage()
    origin: bytes | None = None  # see oracle/model/target.h

    def __init__(self, settings: Settings, call: Call, operands: Sequence[Slot | None]) -> None:
        self.settings, self.call, self.operands = settings, call, list(operands)
        self.reusable: set[Slot] = set()  # a call changes nothing about these tensor objects
        self.seeds_itself = False  # it draws random numbers, and the same ones each time
        self.warnings: list[str] = []
        self.own_layouts: dict[Slot, tuple[Layout, Slot | None]] = {}  # and whose storage it is in
        records = [TENSORS[i * RECORD.size :][: RECORD.size] for i in range(len(operands))]
        self._tensors: list[tuple[memoryview, dict[bytes, Any]]] = [(r, {}) for r in records]

    def aliases_of(self, index: int) -> tuple[int, int]:
        """Sets of operands, as bits: those whose storage this one may share, and those of them that
        it shares exactly or not at all. Any two inputs may share, if nothing writes over them."""
        able = [
            i
            for i, slot in enumerate(self.operands[: index + 1])
            if slot in self.call.slots and slot.role == "input" and not slot.is_reused
            if slot.adapter and "aliased" in slot.adapter.opt_in_traits
        ]
        if index not in able:
            return 0, 0
        return sum(1 << i for i in able[:-1] if self.can_trade_values(i, index)), 0

    def can_trade_values(self, first: int, second: int) -> bool:
        return True  # the core checks their clauses

    def traits_of(self, slot: Slot) -> list[str]:
        assert slot.adapter
        return slot.adapter.traits

    def add_tensors(self) -> None:
        gradients = self.gradient_operands()
        for i, slot in enumerate(self.operands):
            usual, opt_in = ["empty"], []  # of a result that is returned
            if slot and slot.adapter:
                usual, opt_in = self.traits_of(slot), slot.adapter.opt_in_traits
            _core.library().lfpy_add_tensor(
                trait_bits(usual),
                trait_bits(opt_in),
                bool(slot and slot.is_scratch),
                slot is not None and slot not in self.call.slots,
                gradients.get(i, -1),
                slot.values if slot and self.by_example else None,  # which the core borrows
                *self.aliases_of(i),
            )
            if slot in self.own_layouts:
                layout, holder = self.own_layouts[slot]
                alias = self.operands.index(holder) if holder else -1
                _core.library().lfpy_add_own_layout(layout.record(), alias)

    def register(self, is_listed: bool = True) -> None:
        """Declares the target to the core, which will call it by its place among all targets."""
        settings = self.settings
        facts = {
            "name": encode(settings.name).decode(),
            "signature": encode(self.signature).decode(),
            "line": settings.line,
            "framework": self.call.adapters[0].name,
            "warnings": packed(self.warnings).decode(),
            "by_example": self.by_example,
            "can_vary": self.can_vary,
            "is_slow": self.is_slow,
            "most_cases": self.usage.most_cases(sum(slot is not None for slot in self.operands)),
            "configs": self.usage.configs,
            "explores": self.explores,
            "has_reference": settings.reference is not None,
            "is_listed": is_listed,
            "seconds": settings.seconds if settings.seconds < math.inf else 0,
            "rtol": float(settings.rtol),
            "atol": float(settings.atol),
        }
        self.add_tensors()
        _core.ask(
            "lfpy_register", json.dumps(facts).encode(), os.fsencode(settings.file), self.origin
        )

    def layout(self, index: int) -> Layout:
        return Layout.from_record(self._tensors[index][0])

    def layouts(self) -> list[Layout]:
        return [Layout.from_record(record) for record, _ in self._tensors]

    def _first_view(self, index: int, record: bytes) -> Any:
        """Also caches what makes the next view of this layout."""
        cache = self._tensors[index][1]
        if len(cache) > MOST_CACHED:
            cache.clear()
        layout, slot = Layout.from_record(record), self.operands[index]
        if _core.is_absent(record):
            cache[record] = itertools.repeat(None).__next__
            return None
        if slot and slot.adapter:
            layout = slot.adapter.expressed(layout)
            try:
                native = slot.adapter.native(layout.dtype) if slot.native is None else slot.native
            except Unsupported as error:
                raise Unsupported(f"'{slot.name}' is {error}") from None
            make = slot.adapter.viewer(layout, native)
            view = slot.adapter.checked(make(), layout)
            is_reused = slot in self.reusable and layout.is_contiguous
            cache[record] = itertools.repeat(view).__next__ if is_reused else make
            return view
        overwrite_freed, size = self.call.adapters[0].overwrite_freed, layout.storage_bytes

        def prepare_result() -> Layout:
            overwrite_freed(size)
            return layout

        cache[record] = prepare_result
        return prepare_result()

    def views(self) -> list[Any]:
        """A tensor for each operand, or None if it is absent, and the Layout of each result."""
        made: list[Any] = []
        for current, cache in self._tensors:
            record = current.tobytes()
            make = cache.get(record)
            made.append(make() if make else self._first_view(len(made), record))
        return made

    def __call__(self, is_reference: bool = False) -> int:
        if EMULATION.is_on:
            return emulated.call(self, is_reference)
        return self.make_call(is_reference)

    def make_call(self, is_reference: bool) -> int:
        try:
            views = self.views()
            try:
                if is_reference:
                    leaves = self.run_reference(views)
                elif self.seeds_itself:
                    return self._run_watched(views)
                else:
                    leaves = self._run_or_show_write(views)
            except (Exception, KeyboardInterrupt, SystemExit) as error:
                return self._refusal(error)
            finally:
                for finish in self.call.after_call:
                    finish()
                promise = self.call.adapters[0].broken_promise()
            status = self.deliver(leaves, views)
            return answer("FAKE_STRIDES", promise) if promise and status == OK else status
        except TooWide as error:
            return answer("SKIP", str(error))
        except Unsupported as error:
            return answer("BROKEN", f"the operand {error}")
        except Exception:
            return answer("BROKEN", traceback.format_exc()[1 - LIMITS.MAX_DETAIL :])

    def _run_or_show_write(self, views: list[Any]) -> list[Any]:
        """A write to an input is one fault, whether or not that input is readonly. So if the write
        changes anything once it is allowed, the core is left to see that."""
        try:
            return self.run(views)
        except Exception as error:
            layouts = {i: layout for i, layout in enumerate(self.layouts()) if layout.readonly}
            if not (layouts and any(a.is_write_attempt(error) for a in self.call.adapters)):
                raise
            before, writable = [layout.gather() for layout in layouts.values()], list(views)
            for i, layout in layouts.items():
                slot = self.operands[i]
                assert slot and slot.adapter
                dtype = slot.adapter.dtype_of(views[i])
                writable[i] = slot.adapter.viewer(layout._replace(readonly=False), dtype)()
            leaves = self.run(writable)
            if before == [layout.gather() for layout in layouts.values()]:
                raise
            return leaves

    def _run_watched(self, views: list[Any]) -> int:
        """Random numbers fill a tensor in memory order, so even seeded ones follow its layout."""
        draws: list[bool] = []
        with watch_random_draws(draws):
            leaves = self.run(views)
        writes_strided = any(
            slot and slot.role != "input" and not layout.is_contiguous
            for slot, layout in zip(self.operands, self.layouts())
        )
        if any(draws) or writes_strided:
            return answer("UNSTABLE", "random numbers are drawn in memory order")
        return self.deliver(leaves, views)

    def _refusal(self, error: BaseException) -> int:
        if isinstance(error, SystemExit):
            os._exit(error.code if isinstance(error.code, int) else int(error.code is not None))
        if compiling.is_over_budget(error):
            return answer("SKIP", compiling.REASON)
        text, may_refuse = refusal_text(error), self.settings.may_refuse
        if emulated.lacks_gpu(error):
            return answer("BROKEN", emulated.NO_GPU)
        if emulated.lacks_cpu_kernel(error):
            return emulated.unsupported(f"PyTorch cannot do this on the CPU ({text[:200]})")
        is_skip = isinstance(error, Skip) or (may_refuse and may_refuse(error))
        if is_skip or any(adapter.is_our_fault(error) for adapter in self.call.adapters):
            return answer("SKIP", text)
        return answer("REFUSED", text)

    def run(self, views: list[Any]) -> list[Any]:
        """Makes the call, and gives the leaves of its result and then the gradients."""
        raise NotImplementedError

    def run_reference(self, views: list[Any]) -> list[Any]:
        """The same for the reference, if the settings have one."""
        raise NotImplementedError

    def plain_views(self, views: list[Any]) -> list[Any]:
        """Copies of them, in their plainest layouts."""
        copies = list(views)
        for i, (slot, layout) in enumerate(zip(self.operands, self.layouts())):
            if slot and slot.adapter and views[i] is not None:
                layout = slot.adapter.expressed(layout)
                like = dataclasses.replace(slot, dtype=layout.dtype, shape=layout.shape)
                like.native = slot.adapter.native(layout.dtype)
                copies[i] = Copy(like, slot.adapter.to_bytes(views[i])).make()
        return copies

    def deliver(self, leaves: list[Any], views: list[Any]) -> int:
        """Copies the leaves into the memory of the results, and gives the call's status."""
        raise NotImplementedError

    def gradient_operands(self) -> dict[int, int]:
        """Maps the index of a tensor to that of the result which is its gradient."""
        raise NotImplementedError

    def outline(self, views: list[Any]) -> Outline:
        raise NotImplementedError


@dataclasses.dataclass
class Outline:
    """One call, for a reproducer."""

    values: dict[Slot, Any]  # of the call's slots, and of the cotangents
    results: list[str]  # the text that reaches each leaf that is compared
    backward: list[tuple[str | Slot, Slot]]  # each output, and its cotangent
    # As `results`, for leaves that are no numbers and are compared by their repr().
    others: list[str] = dataclasses.field(default_factory=list)
    reference: Node | None = None
