"""Compares what a torch.library operator returns with what its fake kernel says that it would.

A reproducer holds a copy of all that follows the imports, so that must need no other module of
ours. Calls are intercepted, and not watched by a mode, as torch.compile would compile a mode in.
"""

from typing import Any

import torch

OWN_NAMESPACES = ("aten::", "prim::", "prims::", "profiler::")


def has_fake_kernel(operator: Any) -> bool:
    packet = getattr(operator, "overloadpacket", operator)
    name = packet._qualified_op_name
    return not name.startswith(OWN_NAMESPACES) and any(
        torch._C._dispatch_has_kernel_for_dispatch_key(
            f"{name}.{kind}".removesuffix(".default"), "Meta"
        )
        for kind in packet.overloads()
    )


def outline_of(value: Any) -> Any:
    """The stride of a dim that does not move means nothing."""
    if not isinstance(value, torch.Tensor) or value.layout != torch.strided:
        return None
    moves = [size > 1 and value.numel() > 0 for size in value.shape]
    return tuple(value.shape), [stride * moving for stride, moving in zip(value.stride(), moves)]


def disagreement(operator: Any, given: Any, real: Any) -> str:
    from torch._subclasses.fake_tensor import FakeTensorMode
    from torch.utils._pytree import tree_flatten, tree_map

    def recipe(value: Any) -> Any:
        if not isinstance(value, torch.Tensor):
            return lambda: value
        shape, strides, dtype, device = value.shape, value.stride(), value.dtype, value.device
        return lambda: torch.empty_strided(shape, strides, dtype=dtype, device=device)

    recipes = tree_map(recipe, given)
    try:
        with FakeTensorMode():
            args, kwargs = tree_map(lambda make: make(), recipes)
            fake = operator(*args, **kwargs)
    except Exception:  # it has no kernel for this call, or its shapes depend on the values
        return ""
    for got, promised in zip(tree_flatten(real)[0], tree_flatten(fake)[0]):
        if outline_of(got) and outline_of(promised) and outline_of(got) != outline_of(promised):
            return (
                f"{operator} gives shape {tuple(got.shape)} and strides {got.stride()}, but its "
                f"fake kernel gives {tuple(promised.shape)} and {promised.stride()}"
            )
    return ""


def check_fake_kernels(report: Any) -> None:
    """From now on, `report` gets a sentence for each call of which the two kernels disagree."""
    is_checked: dict[Any, bool] = {}
    inside: list[Any] = []

    def checking(call: Any) -> Any:
        def checked_call(operator: Any, /, *args: Any, **kwargs: Any) -> Any:
            if operator not in is_checked:
                is_checked[operator] = has_fake_kernel(operator)
            if inside or not is_checked[operator]:
                return call(operator, *args, **kwargs)
            inside.append(operator)
            try:
                real = call(operator, *args, **kwargs)
                parts = real if isinstance(real, (tuple, list)) else [real]
                is_real = any(type(part) is torch.Tensor for part in parts)  # and no compiler's
                problem = is_real and disagreement(operator, (args, kwargs), real)
            finally:
                inside.pop()
            if problem:
                report(problem)
            return real

        return checked_call

    for kind in (torch._ops.OpOverload, torch._ops.OpOverloadPacket):
        kind.__call__ = checking(kind.__call__)
