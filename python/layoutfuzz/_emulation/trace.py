"""Finds the access at which a kernel, staying inside its tensors, takes one element for another.

The call runs on plain copies and on the case. While both make the same accesses, each lane should
reach the element with the same index. A load that reaches another is harmless if it finds the same
value there, as in a broadcast dim.
"""

from __future__ import annotations

import contextlib
import ctypes
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .builder import PROGRAM, access_at
from .regions import Region
from .state import EMULATION, Access

MOST_STEPS, MOST_ELEMENTS = 5000, 1 << 20


class Step(NamedTuple):
    key: tuple[Any, ...]  # equal if the two runs are at one place
    elements: Any  # for each lane, a row-major index, or -1 if it is masked
    values: Any  # for each lane, the bytes that are there before the access


def indices_at(region: Region, addresses: Any) -> Any:
    grid = np.indices(region.shape).reshape(len(region.shape), math.prod(region.shape))
    places = region.address + region.item * (np.array(region.strides, np.int64) @ grid)
    order = np.argsort(places, kind="stable")
    return order[np.minimum(np.searchsorted(places[order], addresses), len(order) - 1)]


def step_of(action: str, region: Region, addresses: Any, active: Any, width: int) -> Step:
    key = PROGRAM.kernel, PROGRAM.id, action, region.name, region.shape, addresses.shape
    if not 0 < math.prod(region.shape) <= MOST_ELEMENTS:
        return Step(key, np.full(addresses.shape, -1), np.zeros(addresses.shape))
    values = np.zeros(addresses.shape, object)
    values[active] = [ctypes.string_at(at, width) for at in addresses[active].tolist()]
    return Step(key, np.where(active, indices_at(region, addresses), -1), values)


class Done(BaseException):
    """Leaves the function under test."""


def traced(call: Callable[[], object], on_access: Callable[..., None]) -> None:
    EMULATION.on_access = on_access
    with contextlib.suppress(Exception, Done):
        call()
    EMULATION.on_access = None


def first_misplaced(
    on_plain: Callable[[], object], on_case: Callable[[], object]
) -> tuple[Access, tuple[int, ...], tuple[int, ...]] | None:
    """The access, the index of the element that it reaches, and that of the one that it should."""
    expected: list[Step] = []
    found: list[tuple[Access, tuple[int, ...], tuple[int, ...]]] = []

    def record(*access: Any) -> None:
        expected.append(step_of(*access))
        if len(expected) == MOST_STEPS:
            raise Done

    def compare(action: str, region: Region, addresses: Any, active: Any, width: int) -> None:
        got, want = step_of(action, region, addresses, active, width), next(steps, None)
        if not want or got.key != want.key:
            raise Done
        wrong = (got.elements != want.elements) & (got.elements >= 0) & (want.elements >= 0)
        wrong &= got.values != want.values if action == "load" else True
        if wrong.any():
            lane = np.unravel_index(wrong.argmax(), wrong.shape)
            both = (np.unravel_index(step.elements[lane], region.shape) for step in (got, want))
            reached, meant = (tuple(map(int, index)) for index in both)
            found.append((access_at(action, region, addresses, lane, True), reached, meant))
            raise Done

    traced(on_plain, record)
    steps = iter(expected)
    traced(on_case, compare)
    return found[0] if found else None
