"""PaddlePaddle, from 3.0 on."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import paddle

from .._core import DTYPES, EIGHT_BIT_FLOATS, FIRST_ADDRESS, MEMORY, Layout
from . import Adapter, Misplaced, Unsupported, dtype_names

# Paddle names its dtypes as PyTorch does. It has no strided views of an unsigned type wider than a
# byte, and its `uint16` is bfloat16.
NAMES = {k: name for k, name in dtype_names("torch_name").items() if k[0] != "u" or k == "uint8"}

STORAGE_HELPER = '''\
def storage(size, fill):
    raw = np.zeros(size + 128 + 4096, np.uint8)
    raw[: 1 << 24] = fill
    return raw[-raw.ctypes.data % 4096 :][: size + 128 - size % 16]  # it starts a page


def strided(storage, values, strides, offset, write=True):
    """Strides and offset count bytes."""
    plain = values.numpy()
    if write:
        np.ndarray(plain.shape, plain.dtype, storage, offset, strides)[...] = plain
    flat = paddle.base.core.eager.Tensor(
        value=storage.view(plain.dtype), place=paddle.CPUPlace(), zero_copy=True
    )
    flat = flat if flat.dtype == values.dtype else flat.view(values.dtype)
    return paddle.as_strided(flat, plain.shape, [s // plain.itemsize for s in strides], offset)
'''

COMPARISON_HELPER = """\
def assert_agrees(got, want, rtol, atol):
    if getattr(got, 'dtype', None) == paddle.bfloat16:
        got, want = got.astype('float32'), want.astype('float32')
    assert np.shape(got) == np.shape(want)
    np.testing.assert_allclose(np.asarray(got) * 1, np.asarray(want) * 1, rtol, atol)
"""

RARE_DTYPE_LINES = """\
    kind = str(getattr(want, 'dtype', ''))
    if 'float8' in kind:
        got, want = got.astype('float32'), want.astype('float32')
    rtol, atol = (0, 0) if kind == 'paddle.uint8' else (rtol, atol)
"""


class Paddle(Adapter):
    name, version, tensor_types = "paddle", paddle.__version__, (paddle.Tensor,)
    dtypes = {getattr(paddle, key): name for key, name in NAMES.items() if hasattr(paddle, key)}

    def describe(self, tensor: Any) -> str:
        if not tensor.is_dense():
            raise Unsupported("a sparse or distributed tensor")
        if not tensor.place.is_cpu_place():
            raise Misplaced(f"on {tensor.place}; give examples on the CPU")
        return super().describe(tensor)

    def viewer(self, layout: Layout, dtype: Any) -> Callable[[], Any]:
        is_f8, count = layout.dtype in EIGHT_BIT_FLOATS, layout.storage_elements()
        element = DTYPES[layout.dtype].numpy_name or ("int8" if is_f8 else "uint16")
        memory = np.frombuffer(MEMORY, element, count, layout.storage - FIRST_ADDRESS)
        flat = paddle.base.core.eager.Tensor(value=memory, place=paddle.CPUPlace(), zero_copy=True)
        flat = flat.view(dtype) if is_f8 else flat
        strides, _ = layout.in_elements()
        return functools.partial(paddle.as_strided, flat, layout.shape, strides, layout.offset)

    def layout_of(self, tensor: Any) -> tuple[int, tuple[int, ...]]:
        item = tensor.element_size()
        return tensor.data_ptr(), tuple([stride * item for stride in tensor.strides])

    def to_bytes(self, tensor: Any) -> bytes:
        return bytes(tensor.numpy().tobytes())

    def strided(self, result: Any) -> Any:
        return result.to_dense() if result.is_sparse() else None

    def widened(self, tensor: Any) -> Any:
        return tensor.astype("float32")

    def filled(self, size: int, byte: int) -> Any:
        return paddle.full([size], byte, "uint8")

    def prepare(self, grad: bool) -> None:
        paddle.base.core.set_num_threads(1)

    def random_state(self) -> Any:
        return paddle.get_rng_state("cpu")[0].__getstate__()

    def held_tensors(self, value: Any) -> list[tuple[str, Any]] | None:
        is_layer = isinstance(value, paddle.nn.Layer)
        return [*value.named_parameters(), *value.named_buffers()] if is_layer else None

    def is_parameter(self, tensor: Any) -> bool:
        return isinstance(tensor, paddle.base.framework.EagerParamBase)

    def requires_grad(self, tensor: Any) -> bool:
        return not tensor.stop_gradient

    def track(self, tensor: Any, is_written: bool) -> Any:
        leaf = tensor.clone() if is_written else tensor
        leaf.stop_gradient = False
        leaf.clear_gradient(False)
        if is_written:  # a leaf itself cannot be written
            tensor[...] = leaf
        return leaf

    def backward(self, outputs: Sequence[Any], gradients: Sequence[Any]) -> None:
        paddle.autograd.backward(list(outputs), list(gradients))

    import_line = "import numpy as np\nimport paddle"
    literal = "paddle.to_tensor(np.array({values})).astype({dtype}).reshape({shape})"
    restride = (
        "{spare} = {tensor}\n"
        "{tensor} = paddle.as_strided(paddle.zeros([{count}], {spare}.dtype), {spare}.shape, "
        "{strides}, {byte_offset})\n"
        "{tensor}[...] = {spare}"
    )
    track_leaf = "{leaf} = {tensor}\n{leaf}.stop_gradient = False\n{leaf}.clear_gradient(False)"
    track_written = (
        "{leaf} = {tensor}.clone()\n{leaf}.stop_gradient = False\n{tensor}[...] = {leaf}"
    )
    backward_line = "paddle.autograd.backward([{outputs}], [{gradients}])"
    forms = {
        "copy": "{name}.clone()",
        "storage_helper": STORAGE_HELPER,
        "allocate": "storage({size}, {fill})",
        "make_view": "strided({storage}, {name}, {byte_strides}, {byte_offset}, write=False)",
        "assign": "strided({storage}, {name}, {byte_strides}, {byte_offset})",
        "same_bytes": "np.array_equal({storage}{filled}, {untouched}{filled})",
        "comparison_helper": COMPARISON_HELPER,
        "rare_dtype_lines": RARE_DTYPE_LINES,
    }

    def to_list(self, tensor: Any) -> list[Any]:
        is_short = self.dtypes.get(tensor.dtype) in ("bf16", *EIGHT_BIT_FLOATS)
        exact = self.widened(tensor) if is_short else tensor
        return list(exact.numpy().ravel().tolist())


ADAPTER = Paddle()
