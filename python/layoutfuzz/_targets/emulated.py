"""What changes for a target when its kernels run on the emulator: its budget and its verdicts."""

from __future__ import annotations

import dataclasses
import math
import sys
from typing import TYPE_CHECKING

from .._core import answer, library, report_stray
from .._emulation.state import EMULATION, UNSUPPORTED, WORK_A_SECOND

if TYPE_CHECKING:
    from .runner import Runner

# Unless cases or time are given, an example has about so many seconds, and so have its variations.
OWN_SECONDS, VARIATIONS_SECONDS = 0.5, 1.5
CONFIGS_SECONDS = 1  # for comparing those of an autotuner, on the example or a variation
CALLS_TO_OBSERVE = 10  # a variation, before its first case
FILLERS = (math.nan, 3e4, -3e4, 0)  # as in oracle/memory/filler.h
NO_GPU = (
    "Triton finds no GPU. To run its kernels on the CPU, call layoutfuzz.emulate_gpu() first, or "
    "give --emulate-gpu (in pytest, --layoutfuzz-emulate-gpu)"
)
LEAST_WORK = 20  # that a call costs around its kernels


@dataclasses.dataclass
class Usage:
    """Of one call. All are 0 if it launched no kernel."""

    work: int = 0
    configs: int = 0
    widest_block: int = 0
    is_random: bool = False
    may_fall_back: bool = False
    # Those configs whose results are far from the first one's, on plain copies.
    deviant_configs: frozenset[int] = frozenset()

    @classmethod
    def of_last_call(cls) -> Usage:
        if not EMULATION.launches:
            return cls(may_fall_back=EMULATION.asked_for_cpu)
        work = EMULATION.work + LEAST_WORK
        return cls(work, EMULATION.configs, EMULATION.widest_block, EMULATION.is_random)

    def configs_to_compare(self) -> range:
        """With the first. Random numbers may rightly follow the size of the blocks."""
        affordable = max(int(CONFIGS_SECONDS * WORK_A_SECOND / max(self.work, 1)), 2)
        return range(1, 0 if self.is_random else min(self.configs, affordable))

    def oracles_config(self, config: int) -> int:
        """The case's own, since each rounds in its own way. A deviant one is to be shown up."""
        return 0 if config % max(self.configs, 1) in self.deviant_configs else config

    @property
    def work_of_case(self) -> int:
        """The oracle's result can be kept only if there is one config."""
        return self.work * (1 + (self.configs > 1))

    def most_cases(self, operands: int) -> int:
        """At least enough for the everyday layouts and each trait, on each operand and on all."""
        if not self.work:
            return 0
        affordable = int(OWN_SECONDS * WORK_A_SECOND / self.work_of_case)
        return max(affordable, 14 * (operands + 1), 8 * self.configs)

    def most_work_of_variation(self) -> float:
        return max(4 * self.work, WORK_A_SECOND / 40) if self.work else WORK_A_SECOND

    def work_of_variations(self, request: dict[str, float]) -> float:
        """A request that names cases or seconds has a limit of its own."""
        is_limited = self.work and not {"cases", "fuzzing_seconds"}.intersection(request)
        return VARIATIONS_SECONDS * WORK_A_SECOND if is_limited else math.inf

    def warnings(self) -> list[str]:
        text = (
            "The call asks whether a tensor is on the CPU and launches no Triton kernel, so it may "
            "have taken a path that a GPU would not."
        )
        return [text] * self.may_fall_back


def watch_calls(timeout: float) -> None:
    """In a worker. A grid that only takes long ends as unsupported, before it counts as a hang."""
    EMULATION.is_watched, EMULATION.is_strict, EMULATION.config = True, False, 0
    EMULATION.most_seconds = 0.7 * timeout


def watch_variations(usual: Usage) -> None:
    """In the fork that tries them. One that strays on plain layouts is not taken."""
    EMULATION.is_strict, EMULATION.most_work = True, usual.most_work_of_variation()


def choose_config(usage: Usage) -> None:
    """That of the call which the core has laid out, and its filler."""
    config = library().lfpy_config()
    EMULATION.config = usage.oracles_config(config) if library().lfpy_is_oracles_call() else config
    EMULATION.filler = FILLERS[library().lfpy_filler()]


def lacks_cpu_kernel(error: BaseException) -> bool:
    text = str(error)
    return EMULATION.is_on and ("from the 'CPU' backend" in text or "not implemented for '" in text)


def lacks_gpu(error: BaseException) -> bool:
    return "triton" in sys.modules and "0 active drivers" in str(error)


def unsupported(cause: str) -> int:
    return answer("SKIP", UNSUPPORTED + cause)


def call(runner: Runner, is_reference: bool) -> int:
    choose_config(runner.usage)
    EMULATION.begin_call()
    status = runner.make_call(is_reference)
    if stray := EMULATION.stray:
        report_stray(stray.action != "load", stray.first_address, stray.address, str(stray))
    return answer("SKIP", EMULATION.unsupported) if EMULATION.unsupported else status
