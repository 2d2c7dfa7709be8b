"""`operators.py [LIBRARY...]` counts the calls of calls.py that run on the emulator, forward and,
if they have one, backward. A result must be finite, and agree with PyTorch's if that has one."""

from __future__ import annotations

import sys
import time

import torch
from calls import LIBRARIES, Call
from torch.utils._pytree import tree_leaves

import layoutfuzz
from layoutfuzz._emulation.state import EMULATION


def run(call: Call) -> str:
    EMULATION.begin_call()
    result = call.function(*call.args, **call.kwargs)
    outputs = [leaf for leaf in tree_leaves(result) if isinstance(leaf, torch.Tensor)]
    assert EMULATION.launches, "it launches no kernel"
    if call.reference:
        expected = call.reference(*call.args)
        torch.testing.assert_close(outputs, tree_leaves(expected), rtol=1e-4, atol=1e-4)
    tracked = [output for output in outputs if output.requires_grad]
    inputs = [x for x in tree_leaves((call.args, call.kwargs)) if getattr(x, "requires_grad", 0)]
    gradients = []
    if tracked:
        given = [torch.randn_like(output) for output in tracked]
        gradients = [g for g in torch.autograd.grad(tracked, inputs, given, allow_unused=True)]
    assert all(x is None or x.isfinite().all() for x in outputs + gradients), "it is not finite"
    return "forward and backward" if tracked else "forward"


def main() -> None:
    layoutfuzz.emulate_gpu()
    torch.manual_seed(0)
    failed = 0
    for library in sys.argv[1:] or LIBRARIES:
        calls, failed_before = list(LIBRARIES[library]()), failed
        for call in calls:
            began = time.monotonic()
            try:
                print(f"{call.name}: {run(call)}, {time.monotonic() - began:.2f} s")
            except Exception as error:
                print(f"{call.name}: FAILS: {type(error).__name__}: {error}"[:400])
                failed += 1
        print(f"{library}: {len(calls) - failed + failed_before} of {len(calls)} run")
    sys.exit(failed > 0)


if __name__ == "__main__":
    main()
