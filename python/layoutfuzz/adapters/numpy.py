"""NumPy, and with it SciPy and all else that takes arrays."""

import contextlib
import functools
import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .._core import FIRST_ADDRESS, MEMORY, OPAQUE, Layout
from . import Adapter, Unsupported, dtype_names

READ_ONLY_MEMORY = MEMORY.toreadonly()


class NumPy(Adapter):
    name, version, tensor_types = "numpy", np.__version__, (np.ndarray, np.generic)
    traits = [*Adapter.traits, "reversed", "misaligned", "field", "readonly", "swapped"]
    dtypes = {np.dtype(native): name for native, name in dtype_names("numpy_name").items()}
    dtypes |= {native.newbyteorder(): name for native, name in dtypes.items()}

    def describe(self, tensor: Any) -> str:
        if isinstance(tensor, np.ndarray) and type(tensor) not in (np.ndarray, np.memmap):
            raise Unsupported(f"a {type(tensor).__name__}, which is more than a plain array")
        return super().describe(tensor)

    def native(self, dtype: str) -> Any:
        return np.dtype(f"V{OPAQUE[dtype]}") if dtype in OPAQUE else super().native(dtype)

    def expressed(self, layout: Layout) -> Layout:
        return layout

    def as_opaque(self, tensor: Any) -> tuple[str, tuple[int, ...]] | None:
        is_void = tensor.dtype.kind == "V" and not tensor.dtype.names
        return (f"bytes({tensor.dtype.itemsize})", tensor.shape) if is_void else None

    def viewer(self, layout: Layout, dtype: Any) -> Callable[[], Any]:
        start = layout.storage + layout.offset - FIRST_ADDRESS
        memory = READ_ONLY_MEMORY if layout.readonly else MEMORY
        dtype = dtype.newbyteorder() if layout.swapped else dtype
        return functools.partial(np.ndarray, layout.shape, dtype, memory, start, layout.strides)

    def flags_of(self, tensor: Any) -> dict[str, bool]:
        return {"readonly": not tensor.flags.writeable, "swapped": not tensor.dtype.isnative}

    def dtype_of(self, tensor: Any) -> Any:
        return tensor.dtype if tensor.dtype.isnative else tensor.dtype.newbyteorder("=")

    def allows_overlap(self, function: Any) -> bool:
        is_ufunc = isinstance(getattr(function, "__self__", function), np.ufunc)
        return is_ufunc and function.__name__ != "at"

    def layout_of(self, tensor: Any) -> tuple[int, tuple[int, ...]]:
        return tensor.__array_interface__["data"][0], tensor.strides

    def to_bytes(self, tensor: Any) -> bytes:
        data: bytes = (tensor if tensor.dtype.isnative else tensor.byteswap()).tobytes()
        return data

    def strided(self, result: Any) -> Any:
        plain = np.asarray(np.ma.filled(result, 0))
        if plain.dtype in self.dtypes:
            return plain
        if plain.dtype.kind in "fc":
            return plain.astype(float if plain.dtype.kind == "f" else complex)
        return plain.astype(np.int64) if plain.dtype.kind in "iumM" else None

    def filled(self, size: int, byte: int) -> Any:
        return np.full(size, byte, np.uint8)

    def overwrite_freed(self, size: int) -> None:
        if size < 1024:  # NumPy keeps such blocks itself, so malloc never fills them
            np.empty(size, np.uint8).fill(0x5B)

    def is_write_attempt(self, error: BaseException) -> bool:
        # Each check of NumPy's names what the array is to it. These two only hand out its memory.
        found = isinstance(error, ValueError) and re.search(r"(.*) is read-only", str(error))
        is_write = found and found[1] not in ("buffer source array", "WRITEBACKIFCOPY base")
        return bool(is_write or re.search(r"output argument.* read.?only", str(error)))

    def plain_copy(self, tensor: Any) -> Any:
        is_plain = type(tensor) is np.ndarray and tensor.dtype in self.dtypes
        return tensor.astype(self.dtype_of(tensor), order="C") if is_plain else None

    def is_odd(self, tensor: Any) -> bool:
        is_usual = tensor.flags.writeable and tensor.flags.aligned and tensor.dtype.isnative
        return not is_usual or tensor.strides != np.empty_like(tensor, order="C").strides

    def share_memory(self, tensor: Any, other: Any) -> bool:
        return isinstance(other, np.ndarray) and np.may_share_memory(tensor, other)

    def random_state(self) -> Any:
        state: Any = np.random.get_state(legacy=False)
        return np.asarray(state["state"].get("key", 0)).tobytes(), state["state"].get("pos")

    @contextlib.contextmanager
    def watching(self, draws: list[bool]) -> Iterator[None]:
        original = np.random.default_rng

        def noting(*args: Any, **kwargs: Any) -> Any:
            draws.append(False)
            return original(*args, **kwargs)

        np.random.default_rng = noting
        try:
            with super().watching(draws):
                yield
        finally:
            np.random.default_rng = original

    import_line = "import numpy as np"
    literal = "np.array({values}, {dtype}).reshape({shape})"
    restride = (
        "{spare} = {tensor}\n"
        "{tensor} = np.ndarray({spare}.shape, {spare}.dtype, np.zeros({count}, {spare}.dtype), "
        "{byte_offset}, {byte_strides})\n"
        "{tensor}[...] = {spare}"
    )

    def spell_dtype(self, dtype: Any) -> str:
        return "bool" if dtype == np.dtype(bool) else f"np.{dtype}"

    def to_list(self, tensor: Any) -> list[Any]:
        return list(tensor.ravel().tolist())


ADAPTER = NumPy()
