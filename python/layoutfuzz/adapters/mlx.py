"""MLX on the CPU, from 0.32 on.

MLX cannot use memory that it does not own. So each storage, gaps and all, is copied into one of its
buffers before a call, and what the call changed is copied back after it.
"""

from __future__ import annotations

import contextlib
import copyreg
import ctypes
import mmap
import os
import pkgutil
from collections.abc import Callable
from typing import Any

import mlx.core as mx

from .._core import Layout, memory_at
from . import Adapter, dtype_names

# MLX names its dtypes as PyTorch does, but for one.
NAMES = {key.replace("bool", "bool_"): name for key, name in dtype_names("torch_name").items()}
MARGIN, MARGIN_BYTE = 128, 0x7B  # around a storage. As a float it is huge, so a read of it shows

# The view is made as by strided() below.
STORAGE_HELPER = '''\
def storage(size, fill):
    import ctypes

    raw = mx.full([size + 256 + 4096], fill, mx.uint8)
    start = 128 + -(ctypes.addressof(ctypes.c_char.from_buffer(raw)) + 128) % 4096
    return raw[start : start + size + 128]  # it starts a page


def strided(storage, values, strides, offset, write=True):
    """Strides and offset count bytes."""
    shape, item = values.shape, values.itemsize
    if write:  # through the buffer, since assigning to an array would give it new memory
        memory, data, places = memoryview(storage), memoryview(values).tobytes(), [offset]
        for n, s in zip(shape, strides):
            places = [at + i * s for at in places for i in range(n)]
        for i, at in enumerate(places):
            memory[at : at + item] = data[i * item : (i + 1) * item]
    flat = storage[offset % item :][: (storage.size // item - 1) * item].view(values.dtype)
    strides, offset = [s // item for s in strides], offset // item
    if 0 in shape or 1 in shape or all(s > 0 for s in strides):
        return mx.as_strided(flat, shape, strides, offset)
    # Slicing and broadcasting set other contiguity flags than as_strided does.
    offset += sum((n - 1) * s for n, s in zip(shape, strides) if s < 0)
    distinct = [n if s else 1 for n, s in zip(shape, strides)]
    view = mx.as_strided(flat, distinct, [abs(s) for s in strides], offset)
    steps = tuple(slice(None, None, -1 if s < 0 else 1) for s in strides)
    return mx.broadcast_to(view[steps], shape)
'''

COMPARISON_HELPER = """\
def assert_agrees(got, want, rtol, atol):
    def flat(value):
        value = value.tolist() if hasattr(value, "tolist") else value
        return [v for row in value for v in flat(row)] if type(value) in (list, bytes) else [value]

    for key in ("shape", "dtype"):
        assert getattr(got, key, None) == getattr(want, key, None), (got, want)
    assert len(flat(got)) == len(flat(want)), (got, want)
    for a, b in zip(flat(got), flat(want)):
        is_close = abs(a - b) <= atol + rtol * abs(b) < float("inf")
        assert a == b or is_close or (a != a and b != b), f"{a} is not {b}:\\n{got}\\n{want}"
"""

RARE_DTYPE_LINES = """\
    rtol, atol = (0, 0) if str(getattr(want, "dtype", "")).endswith("uint8") else (rtol, atol)
"""


def restart_scheduler() -> None:
    """A fork lacks the thread of each stream, and would wait for it for ever. A scheduler that is
    constructed anew starts them again. A new default stream, which is all that MLX's Python offers,
    does not help an array that was made before the fork and is not yet evaluated."""
    library = ctypes.CDLL(mx.__file__)
    try:
        instance = library["_ZN3mlx4core9scheduler9schedulerEv"]
        construct = library["_ZN3mlx4core9scheduler9SchedulerC1Ev"]
    except AttributeError:
        mx.set_default_stream(mx.new_stream(mx.cpu))
        return
    instance.restype = ctypes.c_void_p
    construct(ctypes.c_void_p(instance()))


def buffer_of(tensor: Any) -> memoryview:
    mx.eval(tensor)  # an error that arose inside the buffer protocol would abort the process
    return memoryview(tensor)


def address_of(tensor: Any) -> int:
    """Of the first element. ctypes itself only takes contiguous buffers."""
    record = (ctypes.c_size_t * 16)()  # a Py_buffer, whose first field is the address
    with_strides = 0x18  # PyBUF_STRIDES
    ctypes.pythonapi.PyObject_GetBuffer(ctypes.py_object(buffer_of(tensor)), record, with_strides)
    address: int = record[0]
    ctypes.pythonapi.PyBuffer_Release(record)
    return address


def strided(flat: Any, shape: tuple[int, ...], strides: tuple[int, ...], offset: int) -> Any:
    """MLX's kernels choose their paths by an array's contiguity flags, and slicing and broadcasting
    set others than as_strided does. So dims are reversed and broadcast as a program would do it,
    unless that would lose the stride of a dim of one element."""
    if 0 in shape or 1 in shape or all(stride > 0 for stride in strides):
        return mx.as_strided(flat, shape, strides, offset)
    offset += sum((n - 1) * s for n, s in zip(shape, strides) if s < 0)
    distinct = [n if s else 1 for n, s in zip(shape, strides)]
    view = mx.as_strided(flat, distinct, [abs(s) for s in strides], offset)
    steps = tuple(slice(None, None, -1 if s < 0 else 1) for s in strides)
    return mx.broadcast_to(view[steps], shape)


class Storage:
    """A copy of one of the core's storages, at the same place in a page, for clauses of alignment.
    While it lives, MLX cannot reuse an operand's memory for a result."""

    def __init__(self, address: int, size: int) -> None:
        self.original = memory_at(address, size)
        self.before = self.original.tobytes()
        self.raw = ADAPTER.filled(size + 2 * MARGIN + mmap.PAGESIZE, MARGIN_BYTE)
        base = address_of(self.raw)
        self.start = MARGIN + (address - base - MARGIN) % mmap.PAGESIZE
        self.address, self.copy = base + self.start, memoryview(self.raw)[self.start :][:size]
        self.copy[:] = self.before

    def view(self, layout: Layout, dtype: Any) -> Any:
        start = self.start + layout.offset % dtype.size
        flat = self.raw[start : start + layout.storage_elements() * dtype.size].view(dtype)
        return strided(flat, layout.shape, *layout.in_elements())


class MLX(Adapter):
    name, version, tensor_types = "mlx", mx.__version__, (mx.array,)
    traits = [*Adapter.traits, "reversed"]
    opt_in_traits = ["aliased", "misaligned"]  # a huge storage could not be copied for each call
    dtypes = {getattr(mx, key): name for key, name in NAMES.items() if hasattr(mx, key)}

    def __init__(self) -> None:
        # Those of the current call. Operands that alias share a storage.
        self.storages: dict[int, Storage] = {}
        self.operands: list[tuple[Any, Layout, Storage]] = []
        self.evaluate, self.after_call = self.evaluate_arrays, self.copy_back

    def viewer(self, layout: Layout, dtype: Any) -> Callable[[], Any]:
        def make() -> Any:
            storage, size = self.storages.get(layout.storage), layout.storage_bytes
            # Views are also made for a reproducer, and then no call clears them away.
            if not storage or storage.before != memory_at(layout.storage, size).tobytes():
                storage = self.storages[layout.storage] = Storage(layout.storage, size)
            view = storage.view(layout, dtype)
            mx.eval(view)  # or mx.compile could take the making of the view into its graph
            self.operands.append((view, layout, storage))
            return view

        return make

    def layout_of(self, tensor: Any) -> tuple[int, tuple[int, ...]]:
        return address_of(tensor), buffer_of(tensor).strides or ()

    def checked(self, view: Any, layout: Layout) -> Any:
        return super().checked(view, layout._replace(storage=self.storages[layout.storage].address))

    def evaluate_arrays(self, values: list[Any]) -> None:
        mx.eval([value for value in values if isinstance(value, mx.array)])

    def copy_back(self) -> None:
        """`x[0] = 1` and `x += 1` write no memory, but bind the object to a new array. Its values
        count as written to the operand, unless it has another shape or dtype."""
        storages, operands, self.storages, self.operands = self.storages, self.operands, {}, []
        for storage in storages.values():
            if storage.copy.tobytes() != storage.before:  # written through the buffer protocol
                storage.original[:] = storage.copy
        for view, layout, storage in operands:
            if (view.shape, self.dtypes[view.dtype]) == (layout.shape, layout.dtype) and view.size:
                with contextlib.suppress(RuntimeError, ValueError):  # the call has failed already
                    if self.layout_of(view) != (storage.address + layout.offset, layout.strides):
                        layout.scatter(self.to_bytes(view))

    def to_bytes(self, tensor: Any) -> bytes:
        return buffer_of(tensor).tobytes()  # Python follows the strides, and no kernel under test

    def filled(self, size: int, byte: int) -> Any:
        return mx.array(memoryview(bytes([byte]) * size))

    def can_fork(self) -> bool:
        return bool(mx.default_device() == mx.cpu)

    def prepare(self, grad: bool) -> None:
        mx.set_cache_limit(0)  # so that malloc fills each buffer, and none holds the last result

    def random_state(self) -> Any:
        return [self.to_bytes(key) for key in mx.random.state]

    import_line = "import mlx.core as mx"
    literal = "mx.array({values}, {dtype}).reshape({shape})"
    restride = (
        "{spare} = mx.zeros([{count}], {tensor}.dtype)\n"
        "{spare}[mx.as_strided(mx.arange({count}), {tensor}.shape, {strides}, {offset})] = "
        "{tensor}\n"
        "{tensor} = mx.as_strided({spare}, {tensor}.shape, {strides}, {offset})"
    )
    forms = {
        "copy": "mx.array({name})",
        "storage_helper": STORAGE_HELPER,
        "allocate": "storage({size}, {fill})",
        "make_view": "strided({storage}, {name}, {byte_strides}, {byte_offset}, write=False)",
        "assign": "strided({storage}, {name}, {byte_strides}, {byte_offset})",
        "same_bytes": "bytes({storage}) == bytes({untouched})",
        "comparison_helper": COMPARISON_HELPER,
        "rare_dtype_lines": RARE_DTYPE_LINES,
    }

    def spell_dtype(self, dtype: Any) -> str:
        return "mx.bool_" if dtype == mx.bool_ else str(dtype).replace("mlx.core", "mx")

    def to_list(self, tensor: Any) -> list[Any]:
        return list(tensor.flatten().tolist())


def reduce_dtype(dtype: Any) -> tuple[Any, ...]:
    return pkgutil.resolve_name, (ADAPTER.spell_dtype(dtype).replace("mx.", "mlx.core:"),)


ADAPTER = MLX()
copyreg.pickle(mx.Dtype, reduce_dtype)  # a target is pickled for a fresh interpreter
# A stream's thread must be idle at a fork, or the child could inherit a lock that it holds.
os.register_at_fork(before=mx.synchronize, after_in_child=restart_scheduler)
