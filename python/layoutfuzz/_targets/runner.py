"""Makes one call for the core: views over its storage in, results back into it."""

from __future__ import annotations

import contextlib
import ctypes
import dataclasses
import itertools
import os
import traceback
import zlib
from collections.abc import Callable, Sequence
from typing import Any

from .. import _core
from .._core import MAX_TENSORS, ROUNDOFF, TENSOR_FRAME, Layout, Trait
from ..adapters import Adapter, Unsupported, loaded
from .call import Node, Slot, compile_call
from .warnings import packed

MOST_CACHED = 8192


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
    may_refuse: Callable[[str], bool] | None = None


def say(status: int, message: str) -> int:
    _core.frame().message = _core.encode(message)[: _core.MAX_DETAIL - 1]
    return status


def say_other_form(forms: object, message: str) -> int:
    _core.frame().other_form = 1 + zlib.crc32(_core.encode(repr(forms)))
    return say(_core.CALL_OTHER_FORM, message)


class Call:
    """A function on its slots' values, and with `cotangents` its backward pass too."""

    def __init__(self, node: Node, slots: list[Slot]) -> None:
        self.node, self.slots = node, slots
        self.function = compile_call(node, slots)
        self.adapters = list(dict.fromkeys(slot.adapter for slot in slots if slot.adapter))
        self.residents = [(i, s.resident) for i, s in enumerate(slots) if s.resident is not None]
        self.tracked = [i for i, slot in enumerate(slots) if slot.tracked]
        self.live = [i for i, s in enumerate(slots) if s.requires_grad and not s.tracked]
        self.finishers = [a.after_call for a in self.adapters if a.after_call]

    def forward(self, values: list[Any]) -> tuple[Any, list[Any]]:
        """The result, and for each tracked slot the leaf that collects its gradient, or None."""
        for i, resident in self.residents:
            resident.data = values[i]
            values[i] = resident
        leaves: list[Any] = []
        for i in self.tracked + self.live:
            adapter = self.slots[i].adapter
            assert adapter
            if adapter.dtypes[values[i].dtype] not in ROUNDOFF:
                leaves.append(None)
                continue
            if self.slots[i].resident is None:
                values[i] = values[i].detach()
            leaves.append(adapter.track(values[i], self.slots[i].needs_stand_in))
        return self.function(values), leaves[: len(self.tracked)]

    def backward(self, outputs: list[Any], cotangents: list[Any], leaves: list[Any]) -> list[Any]:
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
        return [None if leaf is None else leaf.grad for leaf in leaves]


def watch(adapters: Sequence[Adapter], draws: list[bool]) -> contextlib.ExitStack:
    stack = contextlib.ExitStack()
    for adapter in adapters:
        stack.enter_context(adapter.watching(draws))
    return stack


class Runner:
    """One target of the core. Its tensors are `operands`, and then the results that it returns."""

    def __init__(self, settings: Settings, call: Call, operands: Sequence[Slot | None]) -> None:
        self.settings, self.call, self.operands = settings, call, list(operands)
        self.steady: set[Slot] = set()  # the function leaves their tensors as they are
        self.seeds_itself = False  # it draws random numbers, and the same ones each time
        self.warnings: list[str] = []
        self._frame = memoryview(_core.frame()).cast("B")
        size = TENSOR_FRAME.size
        self._places: list[tuple[slice, dict[bytes, Any]]]
        self._places = [(slice(i * size, (i + 1) * size), {}) for i in range(len(operands))]
        self._declaration = _core.Declaration()

    def declare(self, function: int, signature: str, by_example: bool) -> None:
        settings, d = self.settings, self._declaration
        d.name, d.file = _core.encode(settings.name), os.fsencode(settings.file)
        d.signature, d.framework = _core.encode(signature), self.call.adapters[0].name.encode()
        d.line, d.function, d.by_example = settings.line, function, by_example
        d.rtol, d.atol, d.warnings = settings.rtol, settings.atol, packed(self.warnings)
        for i, slot in enumerate(self.operands[:MAX_TENSORS]):
            adapter = slot.adapter if slot else None
            d.usual[i] = adapter.usual if adapter else Trait.EMPTY
            d.expressible[i] = adapter.expressible if adapter else Trait.EMPTY
            d.scratch |= bool(slot and slot.is_scratch) << i
            d.example[i] = slot.values if slot and by_example else None
        for leaf, gradient in self.gradient_operands().items():
            d.gradients[leaf] = 1 << gradient
        failure = _core.library().lfpy_register(ctypes.byref(d))
        if failure:
            raise ValueError(failure.decode(errors="replace"))

    def layouts(self) -> list[Layout]:
        return [Layout.from_frame(self._frame[place].tobytes()) for place, _ in self._places]

    def _bind(self, index: int, frame: bytes) -> Any:
        """Gives the first view of a layout, and keeps what makes the next."""
        cache = self._places[index][1]
        if len(cache) > MOST_CACHED:
            cache.clear()
        layout, slot = Layout.from_frame(frame), self.operands[index]
        if slot and slot.adapter:
            native = slot.adapter.native(layout.dtype) if slot.native is None else slot.native
            make = slot.adapter.viewer(layout, native)
            view = slot.adapter.checked(make(), layout)
            serves_again = layout.is_contiguous and slot in self.steady
            cache[frame] = itertools.repeat(view).__next__ if serves_again else make
            return view
        spoil = self.call.adapters[0].spoiler(layout.storage_bytes)

        def spoilt() -> Layout:
            if spoil:
                spoil()
            return layout

        cache[frame] = spoilt
        return spoilt()

    def views(self) -> list[Any]:
        """A tensor for each operand, and the Layout of each result."""
        made: list[Any] = []
        for place, cache in self._places:
            frame = self._frame[place].tobytes()
            make = cache.get(frame)
            made.append(make() if make else self._bind(len(made), frame))
        return made

    def __call__(self) -> int:
        try:
            views = self.views()
            try:
                if self.seeds_itself:
                    return self._run_watched(views)
                leaves = self.run(views)
            except (Exception, KeyboardInterrupt, SystemExit) as error:
                return self._refusal(error)
            finally:
                for finish in self.call.finishers:
                    finish()
            return self.deliver(leaves, views)
        except Unsupported as error:
            return say(_core.CALL_BROKEN, f"an operand is {error}")
        except Exception:
            return say(_core.CALL_BROKEN, traceback.format_exc()[-_core.MAX_DETAIL + 1 :])

    def _run_watched(self, views: list[Any]) -> int:
        """Random numbers fill a tensor in memory order, so even seeded ones follow its layout."""
        draws: list[bool] = []
        with watch(loaded(), draws):
            leaves = self.run(views)
        writes_strided = any(
            slot and slot.role != "input" and not layout.is_contiguous
            for slot, layout in zip(self.operands, self.layouts())
        )
        if any(draws) or writes_strided:
            return say(_core.CALL_UNSTABLE, "random numbers are drawn in memory order")
        return self.deliver(leaves, views)

    def _refusal(self, error: BaseException) -> int:
        if isinstance(error, SystemExit):
            os._exit(error.code if isinstance(error.code, int) else int(error.code is not None))
        # The rest of a long message is a stack or advice, which would split one finding into many.
        lines = [line.strip() for line in str(error).splitlines() if line.strip()][:2]
        text = f"{type(error).__name__}: {' '.join(lines)}".removesuffix(": ")
        may_refuse = self.settings.may_refuse
        is_skip = isinstance(error, Skip) or (may_refuse and may_refuse(text))
        if is_skip or any(adapter.is_our_fault(error) for adapter in self.call.adapters):
            return say(_core.CALL_SKIP, text)
        return say(_core.CALL_REFUSED, text)

    def run(self, views: list[Any]) -> list[Any]:
        """Makes the call, and gives the leaves of its result and then the gradients."""
        raise NotImplementedError

    def deliver(self, leaves: list[Any], views: list[Any]) -> int:
        raise NotImplementedError

    def gradient_operands(self) -> dict[int, int]:
        """For each operand whose gradient is an operand too, that one."""
        raise NotImplementedError

    def outline(self, views: list[Any]) -> Outline:
        raise NotImplementedError


@dataclasses.dataclass
class Outline:
    """One call, for a reproducer."""

    values: dict[Slot, Any]  # of the call's slots, and of the cotangents
    results: list[str]  # the text that reaches each leaf that is compared
    backward: list[tuple[str | Slot, Slot]]  # each output, and its cotangent
    dtypes: list[str]  # of the results
    # As `results`, for leaves that are no numbers and are compared by their repr().
    others: list[str] = dataclasses.field(default_factory=list)
