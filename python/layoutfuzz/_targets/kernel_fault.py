"""Names the access of an emulated kernel that is at fault, why, and what usually mends it."""

from __future__ import annotations

import contextlib
import importlib
import linecache
from collections.abc import Callable
from typing import Any

from .._emulation.state import EMULATION, Access
from . import emulated
from .runner import Runner

# By the id of a diagnosis: its text, and the fix. {} is the kernel's parameter.
ADVICE = {
    "index-overflow": (
        "a 32-bit index has overflowed on the way to this address in {}",
        "cast the program id or the index with .to(tl.int64) before it is multiplied by a stride",
    ),
    "missing-mask": (
        "the access to {} has no mask, and strays on contiguous operands too",
        "mask the lanes that lie past the end, and launch no more programs than there is work for",
    ),
    "wrong-mask": (
        "the mask on {} lets a lane through that strays on contiguous operands too",
        "bound each dim in the mask by its own extent, with < and not <=",
    ),
    "foreign-strides": (
        "{} is indexed by strides that are not its own, such as those of another tensor",
        "pass the kernel this tensor's own strides, or make the other tensor contiguous first",
    ),
    "assumed-strides": (
        "{} is indexed as if it had other strides",
        "pass every stride of the tensor to the kernel and index by it, or make it contiguous",
    ),
}


def stray_in(runner: Runner, views: list[Any]) -> Access | None:
    EMULATION.begin_call()
    with contextlib.suppress(Exception):
        runner.run(views)
    return EMULATION.stray


def diagnosis_of(stray: Access, on_plain: Access | None) -> str:
    """A stride is to blame only if the same line stays inside on contiguous copies, or if even then
    the wrapper hands it a view."""
    if stray.has_wrapped and abs(stray.index) >= 1 << 16:
        return "index-overflow"
    is_same = on_plain and (on_plain.file, on_plain.line) == (stray.file, stray.line)
    if on_plain and is_same and on_plain.is_dense:
        return "wrong-mask" if on_plain.has_mask else "missing-mask"
    return "foreign-strides" if stray.is_row_major else "assumed-strides"


def described(runner: Runner, access: Access, remark: str = "") -> dict[str, Any]:
    operands = (
        slot.name
        for slot, layout in zip(runner.operands, runner.layouts())
        if slot and 0 <= access.first_address - layout.storage < max(layout.storage_bytes, 1)
    )
    source = linecache.getline(access.file, access.line).strip()[:200]
    place = f"{access.file}:{access.line}"
    config = EMULATION.chosen.get(access.kernel)
    remark += f"\nwith the config {config}" * bool(config)
    keys = "action", "kernel", "file", "line", "program", "lane", "parameter", "index"
    return {
        "file": access.file,
        "line": access.line,
        "source": source,
        "text": f"{place}: {source}{remark}",
        "origin": {"key": f"{place} {access.parameter}", "text": place},
        "access": {key: getattr(access, key) for key in keys} | {"operand": next(operands, None)},
    }


def advice(diagnosis: str, parameter: str, operand: str | None) -> dict[str, Any]:
    """For explain_json() in fuzz/explain/explain.c."""
    text, fix = ADVICE[diagnosis]
    if operand != parameter:
        parameter += f" (the operand {operand})" if operand else " (which the call has allocated)"
    operands = [operand] * bool(operand)
    return {
        "diagnosis": {"id": diagnosis, "operands": operands, "text": text.format(parameter)},
        "fix": fix,
    }


def blame_config(runner: Runner, case: Callable[[], list[Any]]) -> dict[str, Any]:
    """The case has just run."""
    chosen, EMULATION.config = EMULATION.chosen, 0
    stray_in(runner, case())
    text = "; ".join(
        f"{kernel} gives other results with the config {config} than with {first}"
        for kernel, config in chosen.items()
        if (first := EMULATION.chosen.get(kernel)) != config
    )
    fix = "make the grid and the masks follow from the config, as in grid = lambda meta: ..."
    return {"access": {"diagnosis": {"id": "config", "operands": [], "text": text}, "fix": fix}}


def locate_in_kernel(runner: Runner) -> dict[str, Any] | None:
    """As locate() gives it, or None if no access of the case that is in place is at fault."""
    emulated.choose_config(runner.usage)
    layouts = runner.layouts()
    values = [layout.gather() for layout in layouts]

    def case() -> list[Any]:
        """An earlier run may have written to it."""
        for layout, given in zip(layouts, values):
            layout.scatter(given)
        return runner.views()

    if stray := stray_in(runner, case()):
        place = described(runner, stray)
        name = diagnosis_of(stray, stray_in(runner, runner.plain_views(case())))
        place["access"] |= advice(name, stray.parameter, place["access"]["operand"])
        return place
    if runner.usage.oracles_config(EMULATION.config) != EMULATION.config:
        return blame_config(runner, case)
    found = importlib.import_module("layoutfuzz._emulation.trace").first_misplaced(
        lambda: runner.run(runner.plain_views(case())), lambda: runner.run(case())
    )
    if not found:
        case()
        return None
    access, reached, meant = found
    lane = f", lane {list(access.lane)}" * bool(access.lane)
    remark = f"program {access.program}{lane} reaches element {list(reached)}, not {list(meant)}"
    return described(runner, access, f"\n{remark}")
