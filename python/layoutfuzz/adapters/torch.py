"""PyTorch, from 1.13 on."""

from __future__ import annotations

import contextlib
import functools
import importlib
import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch

from .._core import FIRST_ADDRESS, MEMORY, Layout
from .._emulation.state import EMULATION
from . import Adapter, Misplaced, Unsupported, _torch_fakes, dtype_names

NAMES = dtype_names("torch_name")
BROKEN_PROMISES: list[str] = []


@functools.cache
def start_checking_fakes() -> None:
    _torch_fakes.check_fake_kernels(BROKEN_PROMISES.append)


@functools.lru_cache(maxsize=1024)
def flat_storage(address: int, count: int, dtype: Any) -> Any:
    """Cached, because PyTorch sees that operands overlap only if they share a storage object."""
    return torch.frombuffer(MEMORY, dtype=dtype, count=count, offset=address - FIRST_ADDRESS)


def with_lazy_bits(view: Any, layout: Layout) -> Any:
    view = view.conj() if layout.conj else view
    return torch._neg_view(view) if layout.neg else view


def random_states() -> list[bytes]:
    """Each device has a generator of its own."""
    on_devices = torch.cuda.get_rng_state_all() if torch.cuda.is_initialized() else []
    return [ADAPTER.to_bytes(state) for state in (torch.get_rng_state(), *on_devices)]


class RandomDrawWatcher(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    def __init__(self, draws: list[bool]) -> None:
        super().__init__()
        self.draws = draws

    def __torch_function__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        given = [*args, *(kwargs or {}).values()]
        before = random_states()
        result = op(*args, **(kwargs or {}))
        has_generator = any(isinstance(value, torch.Generator) for value in given)
        if has_generator or before != random_states():
            tensors = [value for value in given if isinstance(value, torch.Tensor)]
            self.draws.append(not all(tensor.is_contiguous() for tensor in tensors))
        return result


class PyTorch(Adapter):
    name, version, tensor_types = "torch", str(torch.__version__), (torch.Tensor,)
    traits = [*Adapter.traits, "lazy"]
    dtypes = {getattr(torch, key): name for key, name in NAMES.items() if hasattr(torch, key)}

    def describe(self, tensor: Any) -> str:
        if tensor.is_nested:
            raise Unsupported("a nested tensor")
        if tensor.layout != torch.strided:
            raise Unsupported(f"a sparse or opaque tensor ({tensor.layout})")
        if tensor.is_quantized:
            raise Unsupported("a quantized tensor")
        if type(tensor) not in (torch.Tensor, torch.nn.Parameter):
            raise Unsupported(f"a {type(tensor).__name__}, which is more than a plain tensor")
        if tensor.device.type != "cpu":
            raise Misplaced(f"on {tensor.device}; give examples on the CPU, and device=")
        return super().describe(tensor)

    def viewer(self, layout: Layout, dtype: Any) -> Callable[[], Any]:
        flat = flat_storage(layout.storage, layout.storage_elements(), dtype)
        make = functools.partial(flat.as_strided, layout.shape, *layout.in_elements())
        return (lambda: with_lazy_bits(make(), layout)) if layout.conj or layout.neg else make

    def layout_of(self, tensor: Any) -> tuple[int, tuple[int, ...]]:
        item = tensor.element_size()
        return tensor.data_ptr(), tuple([stride * item for stride in tensor.stride()])

    def flags_of(self, tensor: Any) -> dict[str, bool]:
        return {"conj": tensor.is_conj(), "neg": tensor.is_neg()}

    def to_bytes(self, tensor: Any) -> bytes:
        if tensor.is_conj() or tensor.is_neg() or not tensor.is_cpu:
            tensor = tensor.detach().cpu().resolve_conj().resolve_neg()
        tensor = tensor.contiguous()
        size, start = tensor.numel() * tensor.element_size(), tensor.data_ptr() - FIRST_ADDRESS
        # A tensor without an address is empty, or is PyTorch's stand-in for zeros.
        return MEMORY[start : start + size].tobytes() if start > 0 else bytes(size)

    def strided(self, result: Any) -> Any:
        if result.is_nested or result.is_meta:
            return None
        plain = result.dequantize() if result.is_quantized else result
        plain = plain if plain.layout == torch.strided else plain.to_dense()
        if plain.dtype not in self.dtypes:
            plain = plain.to(torch.complex64 if plain.is_complex() else torch.float32)
        return plain.cpu().as_subclass(torch.Tensor)

    def widened(self, tensor: Any) -> Any:
        return tensor.float()

    def filled(self, size: int, byte: int) -> Any:
        return torch.full((size,), byte, dtype=torch.uint8)

    def write_count(self, tensor: Any) -> int:
        return 0 if tensor.is_inference() else int(tensor._version)

    def plain_copy(self, tensor: Any) -> Any:
        if tensor.is_nested or tensor.layout != torch.strided or tensor.is_quantized:
            return None
        return tensor.resolve_conj().resolve_neg().clone(memory_format=torch.contiguous_format)

    def is_odd(self, tensor: Any) -> bool:
        usual = torch.empty(tensor.shape, device="meta").stride()
        is_lazy = tensor.is_conj() or tensor.is_neg()
        return bool(tensor.stride() != usual or tensor.storage_offset() or is_lazy)

    def is_our_fault(self, error: BaseException) -> bool:
        return "is not resizable" in str(error)

    def on(self, device: str) -> Adapter:
        if EMULATION.is_on and device.startswith("cuda"):
            return self
        return importlib.import_module(f"{__package__}._torch_device").OnDevice(device)  # type: ignore[no-any-return]

    def can_fork(self) -> bool:
        return not torch.cuda.is_initialized()

    def prepare(self, grad: bool) -> None:
        torch.set_num_threads(1)  # a fork has lost OpenMP's threads, and would wait for them
        start_checking_fakes()
        torch.set_grad_enabled(torch.is_grad_enabled() or grad)
        if grad and torch.version.cuda is None:  # with a GPU, autograd would start threads
            torch.ones(2, requires_grad=True).exp().backward(torch.ones(2))

    def broken_promise(self) -> str:
        problem = BROKEN_PROMISES[0] if BROKEN_PROMISES else ""
        BROKEN_PROMISES.clear()
        return problem

    def promise_checker(self) -> str:
        source = inspect.getsource(_torch_fakes).partition("import torch\n")[2].strip()
        report = "def fail(problem):\n    raise AssertionError(problem)"
        return f"from typing import Any\n\n{source}\n\n\n{report}\n\n\ncheck_fake_kernels(fail)\n"

    def comparing_operations(self, report: Callable[[str, bool], None]) -> Any:
        return importlib.import_module(f"{__package__}._torch_operations").Comparer(report)

    def random_state(self) -> Any:
        return random_states()

    @contextlib.contextmanager
    def watching(self, draws: list[bool]) -> Iterator[None]:
        with RandomDrawWatcher(draws):
            yield

    def held_tensors(self, value: Any) -> list[tuple[str, Any]] | None:
        is_module = isinstance(value, torch.nn.Module)
        return [*value.named_parameters(), *value.named_buffers()] if is_module else None

    def unregistered_tensors(self, value: Any) -> list[tuple[str, type, Any]]:
        return [
            (f"{path}.{name}".lstrip("."), type(part), item)
            for path, part in (value.named_modules() if isinstance(value, torch.nn.Module) else [])
            for name, item in vars(part).items()
            if isinstance(item, torch.Tensor) and item.is_leaf
        ]

    def is_parameter(self, tensor: Any) -> bool:
        return isinstance(tensor, torch.nn.Parameter)

    def requires_grad(self, tensor: Any) -> bool:
        return bool(tensor.requires_grad)

    def track(self, tensor: Any, is_written: bool) -> Any:
        if not is_written:
            tensor.grad = None
            return tensor.requires_grad_()
        leaf = tensor.clone().requires_grad_()  # a leaf itself cannot be written
        tensor.copy_(leaf)
        return leaf

    def backward(self, outputs: Sequence[Any], gradients: Sequence[Any]) -> None:
        torch.autograd.backward(outputs, gradients)

    import_line = "import torch"
    literal = "torch.tensor({values}, dtype={dtype}).reshape({shape})"
    restride = (
        "{tensor} = {tensor}.new_zeros({count}).as_strided({tensor}.shape, {strides}, {offset})"
        ".copy_({tensor})"
    )
    track_leaf = "{leaf} = {tensor}.requires_grad_()\n{leaf}.grad = None"
    track_written = "{leaf} = {tensor}.clone().requires_grad_()\n{tensor}.copy_({leaf})"
    backward_line = "torch.autograd.backward([{outputs}], [{gradients}])"

    def to_list(self, tensor: Any) -> list[Any]:
        return list(tensor.detach().cpu().resolve_conj().resolve_neg().flatten().tolist())


ADAPTER: PyTorch = PyTorch()
