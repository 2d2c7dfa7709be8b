"""The layouts that an example's tensors have, which make one of its cases."""

from __future__ import annotations

from collections.abc import Sequence

from .._core import ITEM_BYTES, Layout, row_major
from .call import Slot

HUGE_ELEMENTS = 1 << 31


def span_of(layout: Layout) -> tuple[int, int]:
    """The addresses of the first byte, and of the one after the last."""
    steps = [stride * max(extent - 1, 0) for extent, stride in zip(layout.shape, layout.strides)]
    low, high = sum(min(step, 0) for step in steps), sum(max(step, 0) for step in steps)
    return layout.storage + low, layout.storage + high + ITEM_BYTES[layout.dtype]


def is_huge(slot: Slot) -> bool:
    start, end = span_of(slot.given) if slot.given else (0, 0)
    return end - start > HUGE_ELEMENTS * ITEM_BYTES[slot.dtype]


def is_in_place(slot: Slot, holder: Slot) -> bool:
    return bool(slot.given and holder.given and slot.given[:5] == holder.given[:5])


def own_layouts(slots: Sequence[Slot]) -> dict[Slot, tuple[Layout, Slot | None]]:
    """Each slot's layout in a storage of ours, and the input whose storage it shares. Empty if all
    are plain."""
    given = {s: s.given for s in slots if s.given and s.given.shape == s.shape and 0 not in s.shape}
    spans = {slot: span_of(layout) for slot, layout in given.items()}
    starts = {slot: span[0] for slot, span in spans.items()}
    holders: dict[Slot, Slot] = {}
    for slot in sorted(given, key=lambda slot: slot.role != "input"):
        for other in list(given)[: None if slot.role != "input" else list(given).index(slot)]:
            overlaps = spans[slot][0] < spans[other][1] and spans[other][0] < spans[slot][1]
            is_free = other.role == "input" and other not in (*holders, *holders.values())
            if overlaps and is_free and slot not in holders:
                holders[slot] = other
                starts[slot] = starts[other] = min(starts[slot], starts[other])
    found = {}
    for slot in slots:
        layout = Layout(0, 0, slot.dtype, slot.shape, row_major(slot.dtype, slot.shape))
        if slot in given:
            start = starts[slot] - starts[slot] % ITEM_BYTES[slot.dtype]  # keeps a misalignment
            layout = given[slot]._replace(storage=0, offset=given[slot].storage - start)
        found[slot] = layout, holders.get(slot)
    return found if holders or not all(layout.is_contiguous for layout, _ in found.values()) else {}
