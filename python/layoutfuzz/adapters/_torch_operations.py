"""A dispatch mode that runs each operation on plain copies too, to find the one at fault."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_flatten, tree_map

from .._targets.by_definition import reason_for
from . import named


def is_strided(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.layout == torch.strided


def plain_copy(value: Any) -> Any:
    return (
        torch.empty(value.shape, dtype=value.dtype, device=value.device).copy_(value)
        if is_strided(value)
        else value
    )


def is_odd(value: Any) -> bool:
    return is_strided(value) and named("torch").is_odd(value)


def differ(got: Any, want: Any) -> bool:
    if not (is_strided(got) and is_strided(want)):
        return False
    if got.shape != want.shape:
        return True
    if not (want.is_floating_point() or want.is_complex()):
        return not torch.equal(got, want)
    tolerance = torch.finfo(want.dtype).eps ** 0.5
    got, want = (tensor.to(torch.complex128) for tensor in (got, want))
    sizes = want.abs().nan_to_num(0, 0, 0)
    scale = float(sizes.max()) if sizes.numel() else 0
    return not torch.allclose(got, want, tolerance, tolerance * scale, equal_nan=True)


def may_differ(operation: Any) -> bool:
    """Whether its result is random, uninitialised or follows the layout by definition."""
    name = operation.overloadpacket.__name__
    is_random = torch.Tag.nondeterministic_seeded in operation.tags
    return is_random or "empty" in name or bool(reason_for(name.removesuffix("_backward")))


class Comparer(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self, report: Callable[[str, bool], None]) -> None:
        super().__init__()
        self.report = report

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # or the first operation would import the compiler, which takes seconds

    def __torch_dispatch__(
        self, operation: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        given = args, kwargs or {}
        if not any(map(is_odd, tree_flatten(given)[0])):
            return operation(*args, **given[1])
        name, copies = str(operation), tree_map(plain_copy, given)
        self.report(name, False)
        try:
            result = operation(*args, **given[1])
        except Exception:
            self.report(name, True)
            raise
        self.report("", False)
        if not may_differ(operation):
            expected = operation(*copies[0], **copies[1])
            if any(
                map(differ, tree_flatten((result, given))[0], tree_flatten((expected, copies))[0])
            ):
                self.report(name, True)
        return result
