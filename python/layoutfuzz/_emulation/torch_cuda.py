"""Makes PyTorch look as if it had one GPU, whose tensors live on the CPU.

Libraries get the answers of that GPU. PyTorch's own code, and layoutfuzz, get the true ones, since
they would go on to call the driver.
"""

from __future__ import annotations

import contextlib
import ctypes
import functools
import os
import sys
import warnings
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import torch
import torch.utils._device

from .state import EMULATION

# An A100, which needs no instructions that the interpreter lacks. It has few multiprocessors, since
# many kernels launch a program for each.
PROPERTIES = SimpleNamespace(
    name="NVIDIA A100 (emulated)",
    major=8,
    minor=0,
    multi_processor_count=4,
    total_memory=40 << 30,
    warp_size=32,
    L2_cache_size=40 << 20,
    max_threads_per_block=1024,
    max_threads_per_multi_processor=2048,
    regs_per_multiprocessor=1 << 16,
    shared_memory_per_block=48 << 10,
    shared_memory_per_block_optin=163 << 10,
    shared_memory_per_multiprocessor=164 << 10,
    is_integrated=0,
    gcnArchName="",
)
# For libraries that look for a GPU by running its vendor's programs.
ENVIRONMENT = {"GEMS_VENDOR": "nvidia"}

FLAGS_WORD, IMMUTABLE_TYPE = 21, 1 << 8  # of CPython

FACTORIES = """
    arange as_tensor asarray bartlett_window blackman_window empty empty_like empty_permuted
    empty_strided eye full full_like hamming_window hann_window kaiser_window linspace logspace
    normal ones ones_like rand rand_like randint randint_like randn randn_like randperm
    scalar_tensor tensor tril_indices triu_indices zeros zeros_like
""".split()
METHODS = "new_empty new_empty_strided new_full new_ones new_tensor new_zeros".split()
WITHOUT_EFFECT = """
    empty_cache init ipc_collect reset_peak_memory_stats set_device set_stream synchronize
""".split()
COUNTS_OF_BYTES = (
    "max_memory_allocated max_memory_reserved memory_allocated memory_reserved".split()
)


def on_cpu(device: Any) -> Any:
    is_named = isinstance(device, (str, torch.device)) and str(device).startswith("cuda")
    return "cpu" if is_named or type(device) is int else device


def making_on_cpu(make: Any) -> Any:
    @functools.wraps(make)
    def made(*args: Any, **kwargs: Any) -> Any:
        kwargs.pop("pin_memory", None)
        if "device" in kwargs:
            kwargs["device"] = on_cpu(kwargs["device"])
        return make(*args, **kwargs)

    return made


def keep_tensors_on_cpu() -> None:
    """A mode would be simpler, but none is in force during a backward pass."""
    for name in FACTORIES:
        setattr(torch, name, making_on_cpu(getattr(torch, name)))
        torch.jit._builtins._register_builtin(getattr(torch, name), f"aten::{name}")
    torch.utils._device._device_constructors.cache_clear()  # so a default device has no effect
    for name in METHODS:
        setattr(torch.Tensor, name, making_on_cpu(getattr(torch.Tensor, name)))
    move, generator = making_on_cpu(torch.Tensor.to), torch.Generator

    @functools.wraps(move)
    def to(tensor: Any, *args: Any, **kwargs: Any) -> Any:
        return move(tensor, *map(on_cpu, args[:1]), *args[1:], **kwargs)

    class AnyGenerator(type):
        def __call__(cls, device: Any = "cpu") -> Any:
            return generator(on_cpu(device))

        def __instancecheck__(cls, value: Any) -> bool:
            return isinstance(value, generator)

    torch.Tensor.to = to
    torch.Tensor.cuda = torch.Tensor.pin_memory = lambda tensor, *args, **kwargs: tensor
    torch.Tensor.record_stream = lambda tensor, stream: None
    torch.Generator = AnyGenerator("Generator", (), {})


def for_libraries(answer: Callable[..., Any], truth: Callable[..., Any]) -> Any:
    def ask(*args: Any, **kwargs: Any) -> Any:
        package = str(sys._getframe(1).f_globals.get("__name__")).partition(".")[0]
        return (truth if package in ("torch", "layoutfuzz") else answer)(*args, **kwargs)

    return ask


def always(value: Any) -> Callable[..., Any]:
    return lambda *args, **kwargs: value


class DeviceType(str):
    """It equals "cpu". It also passes a wrapper's test for a GPU, by == "cuda" or != "cpu"."""

    __hash__ = str.__hash__

    def __eq__(self, other: object) -> bool:
        EMULATION.asked_for_cpu |= type(other) is str and other == "cpu"
        return isinstance(other, str) and str(other) in ("cpu", "cuda")

    def __ne__(self, other: object) -> bool:
        return other != "cuda"


def allow_changes_to(kind: type) -> None:
    """A built-in type has a flag against them, in a word of its C structure."""
    flags = ctypes.c_ulong.from_address(id(kind) + FLAGS_WORD * ctypes.sizeof(ctypes.c_void_p))
    assert flags.value == kind.__flags__
    flags.value = flags.value & ~IMMUTABLE_TYPE


def pass_for_cuda() -> None:
    is_cuda, is_cpu = torch.Tensor.is_cuda.__get__, torch.Tensor.is_cpu.__get__
    type_of, are_equal = torch.device.type.__get__, torch.device.__eq__

    def noted_is_cpu(tensor: Any) -> Any:
        EMULATION.asked_for_cpu = True
        return is_cpu(tensor)

    def claimed_type(device: Any) -> Any:
        return DeviceType("cpu") if type_of(device) == "cpu" else type_of(device)

    def are_alike(device: Any, other: Any) -> Any:
        is_device = isinstance(other, torch.device)
        is_mixed = is_device and {type_of(device), type_of(other)} == {"cpu", "cuda"}
        return is_mixed or are_equal(device, other) is True

    torch.Tensor.is_cuda = property(for_libraries(lambda tensor: not tensor.is_meta, is_cuda))
    torch.Tensor.is_cpu = property(for_libraries(noted_is_cpu, is_cpu))
    allow_changes_to(torch.device)
    torch.device.type = property(for_libraries(claimed_type, type_of))
    torch.device.__ne__ = for_libraries(lambda a, b: not are_alike(a, b), torch.device.__ne__)
    torch.device.__eq__ = for_libraries(are_alike, are_equal)


class Queue(contextlib.nullcontext):  # type: ignore[type-arg]
    """A stream, an event, or the context of a device. All work is done at once."""

    cuda_stream = 0
    record = synchronize = wait = wait_event = wait_stream = always(None)
    query, elapsed_time = always(True), always(1000.0)  # so a benchmark repeats little

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(self)

    def record_event(self, event: Any = None) -> Queue:
        return self


class PhiloxState:
    """A device's generator, from which a kernel takes a seed and an offset."""

    def get_state(self) -> Any:
        return torch.tensor([int(torch.randint(1 << 62, ())), 0]).view(torch.uint8)

    set_state = always(None)


def use_driver() -> None:
    raise EMULATION.cannot_run("the call needs the CUDA driver itself")


def answer_questions() -> None:
    answers = dict.fromkeys(WITHOUT_EFFECT) | dict.fromkeys(COUNTS_OF_BYTES, 0)
    answers |= {
        "current_device": 0,
        "current_stream": Queue(),
        "default_stream": Queue(),
        "get_arch_list": ["sm_80"],
        "get_device_capability": (PROPERTIES.major, PROPERTIES.minor),
        "get_device_name": PROPERTIES.name,
        "get_device_properties": PROPERTIES,
        "is_bf16_supported": True,
        "is_current_stream_capturing": False,
        "mem_get_info": (PROPERTIES.total_memory,) * 2,
    }
    for name, answer in answers.items():
        setattr(torch.cuda, name, always(answer))
    for name in ("Event", "Stream", "device", "device_of", "stream"):
        setattr(torch.cuda, name, Queue)
    for name in ("range_push", "range_pop", "mark"):
        setattr(torch.cuda.nvtx, name, always(0))
    torch.cuda.is_available = for_libraries(always(True), always(False))
    torch.cuda.device_count = for_libraries(always(1), always(0))
    torch.cuda.get_rng_state = lambda *args: torch.get_rng_state()
    torch.cuda.set_rng_state = lambda state, *args: torch.set_rng_state(state)
    torch.cuda.default_generators = (PhiloxState(),)
    torch.cuda._lazy_init = use_driver


def run_cuda_operators_on_cpu() -> None:
    """A library's operators get their CUDA kernels for CPU tensors. PyTorch's own do not."""
    register = torch.library.Library.impl
    for_cuda: set[tuple[str, str]] = set()

    def impl(library: Any, name: Any, function: Any, dispatch_key: str = "", **options: Any) -> Any:
        key, operator = dispatch_key or library.dispatch_key, (library.ns, str(name))
        if key == "CUDA" and library.ns != "aten":
            for_cuda.add(operator)
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # of replacing the kernel for the CPU
                register(library, name, function, "CPU", **options | {"allow_override": True})
        if key != "CPU" or operator not in for_cuda:
            register(library, name, function, dispatch_key, **options)

    torch.library.Library.impl = impl


def uncompiled(function: Any = None, **options: Any) -> Any:
    """For torch.compile, which would make code for the CPU, and no Triton kernels."""
    return uncompiled if function is None else function


def install() -> None:
    for name, value in ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    keep_tensors_on_cpu()
    pass_for_cuda()
    answer_questions()
    run_cuda_operators_on_cpu()
    torch.compile = uncompiled
