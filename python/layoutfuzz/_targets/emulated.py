"""What changes for a target when its kernels run on the emulator: its budget and its verdicts."""

from __future__ import annotations

import dataclasses
import math
from typing import TYPE_CHECKING

from .._core import answer, library, report_stray
from .._emulation.state import EMULATION, UNSUPPORTED, WORK_A_SECOND

if TYPE_CHECKING:
    from .runner import Runner

# Unless cases or time are given, an example has about so many seconds, and so have its variations.
OWN_SECONDS, VARIATIONS_SECONDS = 0.5, 1.5
CALLS_TO_OBSERVE = 10  # a variation, before its first case
FILLERS = (math.nan, 3e4, -3e4, 0)  # as in oracle/memory/filler.h
LEAST_WORK = 20  # that a call costs around its kernels


@dataclasses.dataclass
class Usage:
    """Of one call. All are 0 if it launched no kernel."""

    work: int = 0
    configs: int = 0
    may_fall_back: bool = False

    @classmethod
    def of_last_call(cls) -> Usage:
        if not EMULATION.launches:
            return cls(may_fall_back=EMULATION.asked_for_cpu)
        return cls(EMULATION.work + LEAST_WORK, EMULATION.configs)

    def most_cases(self, operands: int) -> int:
        """At least enough for the everyday layouts and each trait, on each operand and on all."""
        if not self.work:
            return 0
        affordable = int(OWN_SECONDS * WORK_A_SECOND / self.work)
        return max(affordable, 14 * (operands + 1), 8 * self.configs)

    def most_work_of_variation(self) -> float:
        return max(4 * self.work, WORK_A_SECOND / 40) if self.work else WORK_A_SECOND

    def work_of_variations(self, request: dict[str, float]) -> float:
        """A request that names cases or seconds has a limit of its own."""
        is_limited = self.work and not {"cases", "fuzzing_seconds"}.intersection(request)
        return VARIATIONS_SECONDS * WORK_A_SECOND if is_limited else math.inf

    def warnings(self) -> list[str]:
        text = (
            'The call compares a device with "cpu" and launches no Triton kernel, so it may have '
            "taken a path that a GPU would not."
        )
        return [text] * self.may_fall_back


def watch_calls(timeout: float) -> None:
    """In a worker. A grid that only takes long ends as unsupported, before it counts as a hang."""
    EMULATION.is_watched, EMULATION.is_strict, EMULATION.config = True, False, 0
    EMULATION.most_seconds = 0.7 * timeout


def watch_variations(usual: Usage) -> None:
    """In the fork that tries them. One that strays on plain layouts is not taken."""
    EMULATION.is_strict, EMULATION.most_work = True, usual.most_work_of_variation()


def choose_config() -> None:
    """That of the case which the core has laid out, and its filler."""
    EMULATION.config = library().lfpy_config()
    EMULATION.filler = FILLERS[library().lfpy_filler()]


def lacks_cpu_kernel(error: BaseException) -> bool:
    text = str(error)
    return EMULATION.is_on and ("from the 'CPU' backend" in text or "not implemented for '" in text)


def unsupported(cause: str) -> int:
    return answer("SKIP", UNSUPPORTED + cause)


def call(runner: Runner, is_reference: bool) -> int:
    choose_config()
    EMULATION.begin_call()
    status = runner.make_call(is_reference)
    if stray := EMULATION.stray:
        report_stray(stray.action != "load", stray.first_address, stray.address, str(stray))
    return answer("SKIP", EMULATION.unsupported) if EMULATION.unsupported else status
