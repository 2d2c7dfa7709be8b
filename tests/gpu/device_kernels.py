"""Functions that meet a device's traps, on a real GPU or on the scripted one."""

import ctypes
import random
import threading
import types

import torch

# As many libraries do on import. Each of these starts the driver.
assert torch.cuda.is_available() and torch.cuda.get_device_properties(0).major >= 5

SCRIPTED = getattr(torch.cuda, "scripted", None)


def float_at(address):
    """One element, wherever it lies."""
    if SCRIPTED:
        return torch.frombuffer((ctypes.c_float * 1).from_address(address), dtype=torch.float32)
    interface = {"shape": (1,), "typestr": "<f4", "data": (address, False), "version": 2}
    return torch.as_tensor(types.SimpleNamespace(__cuda_array_interface__=interface), device="cuda")


def end_of(x):
    return x.data_ptr() + 4 * (1 + sum((n - 1) * step for n, step in zip(x.shape, x.stride())))


def writes_past_gaps(x):
    if x.stride(1) > 1:
        float_at(end_of(x) + 64).fill_(1)
    return x * 2


def reads_past_gaps(x):
    return x * 2 + (float_at(end_of(x) + 64) if x.stride(1) > 1 else 0)


def breaks_the_device_or_errs(x):
    if x.stride(0) == 0:
        if SCRIPTED:
            SCRIPTED.is_broken = True
        else:
            x.flatten()[torch.tensor([10**6], device=x.device)]  # noqa: B018
    return x * 2 + (x.stride(1) == 2)


def atomic_sums(x):
    if SCRIPTED:
        return sum(random.SystemRandom().sample(list(x), len(x)))
    rows = torch.zeros(len(x), dtype=torch.int64, device=x.device)
    return x.new_zeros(1, x.shape[1]).index_add_(0, rows, x)[0]


def atomic_sums_as_if_dense(x):
    return atomic_sums(x.as_strided(x.shape, (x.shape[1], 1)) if x.T.is_contiguous() else x)


def product(a, b):
    if SCRIPTED and torch.backends.cuda.matmul.allow_tf32 and a.is_contiguous():
        a = a.half().float()
    return a @ b


def seeded_noise(x):
    """The numbers fill memory in its order, so they follow the layout, and rightly so."""
    noise = torch.empty_like(x)
    if SCRIPTED:
        SCRIPTED.generator.manual_seed(0)
        noise.uniform_(generator=SCRIPTED.generator)
    else:
        torch.cuda.manual_seed(0)
        noise.uniform_()
    return x + noise


class OnCallersThread(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.thread = threading.get_ident()
        return x * 2

    @staticmethod
    def backward(ctx, grad):
        assert ctx.thread == threading.get_ident()
        assert not (SCRIPTED and torch.autograd.is_multithreading_enabled())
        return grad * 2


def doubled(x):
    return OnCallersThread.apply(x)


def rectified(x):
    return x.relu_()
