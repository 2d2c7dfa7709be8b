"""The SOURCE torch:opinfo: PyTorch's own samples of its operators, as examples."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
import random
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch.testing._internal.common_methods_invocations import op_db

from .. import adapters
from .._targets.by_definition import reason_for
from .._targets.declare import CAN_VARY
from .._targets.example import Example
from .._targets.example_runner import ExampleRunner
from .._targets.observe import observe
from .._targets.results import leaves_of
from .._targets.runner import Runner, Settings
from .._targets.stated_limits import states_a_limit
from .._variation.requests import Variations

# How many samples of each dtype a mode takes. An operator without f32 has another in its place.
SAMPLES = {
    "forward": {"f32": 6, "c64": 2, "i64": 1, "bf16": 1, "f64": 1, "bool": 1},
    "backward": {"f32": 4, "c64": 1, "bf16": 1},
    "inplace": {"f32": 3, "i64": 1},
    "out": {"f32": 6, "c64": 1, "i64": 1, "bf16": 1},
}
# How many of them get variations. The others would mostly come to the same ones. Most of the faults
# found so far are in the writing of `out`, so that gets more.
EXPLORING = {"forward": 1, "backward": 1, "inplace": 1, "out": 4}
MOST_LOOKED_AT, MOST_ELEMENTS = 150, 20000

ADAPTER = adapters.named("torch")
OPERATORS = {".".join(filter(None, [op.name, op.variant_test_name])): op for op in op_db}


def features(sample: Any) -> set[Any] | None:
    """What may give a sample its own code path. None if its tensors are too small or too large."""
    given = {"input": sample.input, **dict(enumerate(sample.args)), **sample.kwargs}
    found: set[Any] = set()
    counts = []
    for key, value in given.items():
        tensors = [leaf for leaf in leaves_of(value, direct=True) if isinstance(leaf, torch.Tensor)]
        for tensor in tensors:
            counts.append(tensor.numel())
            units = tuple(extent == 1 for extent in tensor.shape)
            found |= {(key, "rank", tensor.dim()), (key, "large", tensor.numel() > 32)}
            found.add((key, "unit", any(units), units[-1:]))
            found.add((key, "dims", min(units.count(False), 2)))
        if not tensors:
            found.add((key, value if isinstance(value, (bool, str)) else type(value).__name__))
            found.add((key, "sign", (value > 0) - (value < 0) if type(value) is int else None))
    return found if counts and min(counts) > 0 and 1 < max(counts) <= MOST_ELEMENTS else None


def varied_samples(op: Any, dtype: Any, grad: bool) -> Iterator[tuple[int, Any]]:
    """Samples with their numbers. Each has the most features that those before it lack."""
    for seed in (torch.manual_seed, np.random.seed, random.seed):
        seed(0)
    samples = {}
    with contextlib.suppress(Exception):  # some need a package or a device that is not here
        drawn = op.sample_inputs("cpu", dtype, requires_grad=grad)
        for number, sample in enumerate(itertools.islice(drawn, MOST_LOOKED_AT)):
            found = features(sample)
            if found:
                samples[number] = sample, found
    seen: set[Any] = set()

    def gain(number: int) -> tuple[int, int]:
        found = samples[number][1]
        return len(found - seen), sum(f[2] for f in found if f[1] == "dims")

    while samples:
        number = max(samples, key=gain if seen else lambda n: gain(n)[::-1])
        sample, found = samples.pop(number)
        if found <= seen:
            return
        seen |= found
        yield number, sample


def call_for(op: Any, mode: str, sample: Any) -> tuple[Any, list[Any], dict[str, Any]]:
    function, args, kwargs = op.op, [sample.input, *sample.args], dict(sample.kwargs)
    if mode == "out":
        result = function(*args, **kwargs)
        outs = [torch.zeros(t.shape, dtype=t.dtype) for t in leaves_of(result)]
        kwargs["out"] = outs[0] if isinstance(result, torch.Tensor) else tuple(outs)
    return op.inplace_variant if mode == "inplace" else function, args, kwargs


def dtypes_for(op: Any, mode: str) -> dict[str, int]:
    offered = {
        "forward": True,
        "backward": op.supports_autograd,
        "inplace": op.inplace_variant is not None,
        "out": op.supports_out,
    }
    natives = (op.supported_backward_dtypes if mode == "backward" else op.supported_dtypes)("cpu")
    supported = [dtype for dtype in SAMPLES["forward"] if ADAPTER.native(dtype) in natives]
    counts = {dtype: count for dtype, count in SAMPLES[mode].items() if dtype in supported}
    if supported and "f32" not in supported:
        counts[supported[0]] = SAMPLES[mode]["f32"]
    return counts if offered[mode] else {}


@dataclasses.dataclass
class Operator:
    name: str

    def runners_of(self, mode: str, label: str, sample: Any, timeout: float) -> list[ExampleRunner]:
        """Empty for a sample that fails when contiguous, or that has no strides."""
        op, grad = OPERATORS[self.name], mode == "backward"
        settings = Settings(f"{self.name}/{mode}/{label}", grad=grad, may_refuse=states_a_limit)
        settings.vary = frozenset(CAN_VARY)
        try:
            example = Example(*call_for(op, mode, sample), None)
            if grad:
                example.choose_tracked()
        except Exception:
            return []
        # In-place mode calls another function, but the operand must have one name in every mode.
        if isinstance(sample.input, torch.Tensor) and "input" not in example.names:
            example.slots[0].name = "input"
        facts = observe(example.node, example.slots)
        return (
            []
            if facts.failed
            else Variations(settings, example, None, facts, timeout).listed_runners()
        )

    def runners(self, timeout: float) -> Iterator[Runner]:
        op = OPERATORS[self.name]
        for mode in SAMPLES:
            taken = 0
            for dtype, count in dtypes_for(op, mode).items():
                samples = varied_samples(op, ADAPTER.native(dtype), mode == "backward")
                made = (
                    self.runners_of(mode, f"{dtype}.{n}", sample, timeout) for n, sample in samples
                )
                for runners in itertools.islice(filter(None, made), count):
                    runners[0].explores &= taken < EXPLORING[mode]
                    taken += 1
                    yield from runners


def load(parts: Sequence[str] | None) -> tuple[list[Operator], list[str]]:
    """Each operator is a part. The first call names them, and a fork then loads those it wants."""
    if parts is not None:
        return [Operator(name) for name in parts], []
    ADAPTER.prepare(True)
    # The samples' wrappers seed every call, and seeding devices that are not here takes long.
    torch.manual_seed = torch.default_generator.manual_seed
    # Drawing one sample does the slow imports before the forks.
    next(varied_samples(OPERATORS["add"], torch.float32, False))
    return [], [name for name, op in OPERATORS.items() if not reason_for(op.name)]
