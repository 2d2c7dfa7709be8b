"""Tells a library that says which layouts it takes from one that stumbles over a layout."""

from __future__ import annotations

import dis
import re

from .inner_calls import is_under_test

# These come from a framework or from generated code, so the function's author never chose them.
ACCIDENT = re.compile(
    r"view size is not compatible|INTERNAL ASSERT|to be true"
    r"|(ndarray|Buffer|memoryview|underlying buffer) (is )?not \S*\s?contiguous"
    r"|not contiguous in the same dimension|is read-only|last axis must be contiguous"
)
LIMIT = re.compile(
    r"contiguous|\bc.array|memory.format|stride of|resolve_conj|layout of the output"
    r"|(must|should|needs? to) be (a )?(writ|aligned|(in )?(C|F|Fortran).order)"
    r"|(strided|read.?only) arrays? (are )?(not |un)supported|cannot .* with negative strides"
    r"|only supports strides",
    re.IGNORECASE,
)


def states_a_limit(error: BaseException) -> bool:
    """Whether the error names a layout that is needed. A failed view or assertion does not."""
    return bool(LIMIT.search(str(error)[:2000])) and not ACCIDENT.search(str(error))


def states_its_own_limit(error: BaseException) -> bool:
    """If Python code passes a layout on to compiled code that rejects it, the limit is not that of
    the function under test, which has failed to see to it. It cannot be asked to copy an output."""
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    if trace and is_under_test(trace.tb_frame) and not re.search(r"(?i)\bout(put)?\b", str(error)):
        # The frames that Cython makes up for its own `raise` have no instructions.
        instruction = trace.tb_frame.f_code.co_code[trace.tb_lasti :][:1]
        if instruction and "CALL" in dis.opname[instruction[0]]:
            return False
    return states_a_limit(error)
