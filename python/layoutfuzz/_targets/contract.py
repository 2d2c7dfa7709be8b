"""An example's `where`: its clauses, the plainest layouts that they leave, and their values."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from .._core import ITEM_BYTES, Layout, ask, encode
from .call import Slot


def type_text(dtype: str, shape: Sequence[int]) -> str:
    return f"{dtype}[{', '.join(map(str, shape))}]"


def declaration(name: str, dtype: str, shape: Sequence[int]) -> str:
    return f"{name}: {type_text(dtype, shape)}"


def split_clauses(where: str) -> list[str]:
    """At the commas outside brackets. Spaces stay, since the signature's text shows them."""
    clauses: list[str] = []
    for piece in where.split(","):
        is_open = clauses and sum(map(clauses[-1].count, "({")) > sum(map(clauses[-1].count, ")}"))
        clauses.append(f"{clauses.pop()},{piece}" if is_open else piece)
    return clauses


def named_in(clause: str, slots: Iterable[Slot]) -> list[Slot]:
    words = re.findall(r"[A-Za-z_][\w.]*(?![\w.]|\s*\()", clause)
    return [slot for slot in slots if slot.name in words]


def is_about_strides(clause: str) -> bool:
    return bool(re.search(r"\bis\s+like\s|\bstride\s*\(", clause))


def tied_to(slot: Slot, slots: Sequence[Slot], clauses: Sequence[str]) -> list[Slot]:
    """The slots on whose strides its own may depend, itself included."""
    tied = [slot]
    for member in tied:  # which grows
        for clause in filter(is_about_strides, clauses):
            named = named_in(clause, slots)
            if member in named or clause.split()[0] == "all":
                tied += [other for other in named if other not in tied]
    return [other for other in slots if other in tied]


@functools.lru_cache(maxsize=1024)
def plainest_layouts(tensors: str, clauses: tuple[str, ...]) -> Any:
    """None if the clauses cannot be met. Registering the target will say why."""
    try:
        return ask("lfpy_plainest", encode(f"{tensors} where {','.join(clauses)}"))
    except ValueError:
        return None


def set_plainest(slots: Sequence[Slot], where: str) -> None:
    """It is not yet known which operands are written, and what the results are. A clause that needs
    either is left out, but none of those bears on an operand's plainest layout."""
    clauses = split_clauses(where) if where else []
    for slot in slots if clauses else []:
        tied = tied_to(slot, slots, clauses)
        tensors = ", ".join(declaration(s.name, s.dtype, s.shape) for s in tied)
        # Alone, a clause may fail for want of another that allows what it needs.
        allowing = tuple(
            c for c in clauses if "may" in c.split() and plainest_layouts(tensors, (c,))
        )
        usable = tuple(c for c in clauses if plainest_layouts(tensors, (*allowing, c)))
        if layouts := usable and plainest_layouts(tensors, usable):
            found = layouts[tied.index(slot)]
            strides = tuple(found["strides"])
            slot.plainest = Layout(
                0, found["bytes"], slot.dtype, slot.shape, strides, found["offset"]
            )


def is_about_values(clause: str) -> bool:
    return bool(re.search(r"\bin\b|\b(sorted|distinct|nonfinite)\b", clause))


def value_clauses(slot: Slot, where: str) -> dict[str, Any]:
    """Its "range" or None, and whether it is "sorted" or "distinct", or may be "nonfinite"."""
    tensor = declaration(slot.name, slot.dtype, [2] * len(slot.shape))
    usable = tuple(
        c for c in filter(is_about_values, split_clauses(where)) if plainest_layouts(tensor, (c,))
    )
    layouts = usable and plainest_layouts(tensor, usable)
    return layouts[0]["values"] if layouts else {}


def idle_clauses(where: str, reach: Callable[[Sequence[str]], Any]) -> list[str]:
    """Those that change `reach` neither alone nor beside the others."""
    clauses = split_clauses(where) if where else []
    return [
        clause.strip()
        for k, clause in enumerate(clauses)
        if reach([clause]) == reach([]) and reach(clauses[:k] + clauses[k + 1 :]) == reach(clauses)
    ]


def clauses_for_part(where: str, varied: Sequence[Slot], fixed: Iterable[Slot]) -> str:
    """A clause on an operand that the part does not vary is left out. The strides that it ties to
    that operand's then stay as they are in the plainest layout."""
    kept, pinned = [], dict[Slot, None]()
    for clause in split_clauses(where):
        if not named_in(clause, fixed):
            kept.append(clause)
        elif is_about_strides(clause):
            pinned |= dict.fromkeys(
                varied if clause.split()[0] == "all" else named_in(clause, varied)
            )
    for slot in pinned:
        for dim, stride in enumerate(slot.plainest.strides if slot.plainest else ()):
            kept.append(f" stride({slot.name}, {dim}) == {stride // ITEM_BYTES[slot.dtype]}")
    return ",".join(kept).strip()
