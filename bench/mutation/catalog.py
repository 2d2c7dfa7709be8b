"""The kernels that are mutated, with their dtypes and sizes."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).resolve().parent


class Dtype(NamedTuple):
    name: str
    item: str  # the C type that is stored
    number: str  # the C type to compute in

    @property
    def is_integer(self) -> bool:
        return self.number == "int64_t"

    @property
    def is_complex(self) -> bool:
        return "_Complex" in self.number


I64 = Dtype("i64", "int64_t", "int64_t")
FLOATS = (
    Dtype("f16", "uint16_t", "float"),
    Dtype("bf16", "uint16_t", "float"),
    Dtype("f32", "float", "float"),
    Dtype("f64", "double", "double"),
)
COMPLEX = (
    Dtype("c64", "float _Complex", "float _Complex"),
    Dtype("c128", "double _Complex", "double _Complex"),
)
SIGNED = (
    Dtype("i8", "int8_t", "int64_t"),
    Dtype("i16", "int16_t", "int64_t"),
    Dtype("i32", "int32_t", "int64_t"),
    I64,
)
INTEGERS = (*SIGNED, Dtype("u8", "uint8_t", "int64_t"))
BOOL = (Dtype("bool", "uint8_t", "int64_t"),)
ORDERED = FLOATS + INTEGERS
NUMERIC = ORDERED + COMPLEX


class Kernel(NamedTuple):
    """Its code is kernels/NAME.h. It reads x[M, N], and perhaps w; see prelude.h for the ranks."""

    name: str
    family: str
    dtypes: tuple[Dtype, ...]
    y_rank: int
    w_rank: int = 0
    gives_i64: str = "never"  # or "for integers", or "always"


KERNELS = (
    Kernel("copy", "copy", NUMERIC + BOOL, y_rank=2),
    Kernel("relu", "elementwise", FLOATS + SIGNED, y_rank=2),
    Kernel("gelu", "elementwise", FLOATS, y_rank=2),
    Kernel("axpy", "elementwise", NUMERIC, y_rank=2, w_rank=2),
    Kernel("sum", "reduction", NUMERIC + BOOL, y_rank=1, gives_i64="for integers"),
    Kernel("mean", "reduction", FLOATS + COMPLEX, y_rank=1),
    Kernel("max", "reduction", ORDERED + BOOL, y_rank=1),
    Kernel("argmax", "argmax", ORDERED, y_rank=1, gives_i64="always"),
    Kernel("gemv", "gemv", NUMERIC, y_rank=1, w_rank=1, gives_i64="for integers"),
    Kernel("softmax", "softmax", FLOATS, y_rank=2),
    Kernel("logsumexp", "softmax", FLOATS, y_rank=1),
    Kernel("layer_norm", "norm", FLOATS, y_rank=2),
    Kernel("rms_norm", "norm", FLOATS, y_rank=2, w_rank=1),
    Kernel("cumsum", "scan", NUMERIC, y_rank=2, gives_i64="for integers"),
    Kernel("cummax", "scan", ORDERED, y_rank=2),
)


class Size(NamedTuple):
    name: str
    most_rows: int
    least_width: int
    most_width: int


SIZES = (Size("small", 6, 1, 24), Size("large", 3, 300, 3000))


@dataclass(frozen=True)
class Original:
    """An unmutated kernel in one dtype and at one size."""

    kernel: Kernel
    dtype: Dtype
    size: Size

    @property
    def name(self) -> str:
        return f"{self.kernel.name}_{self.dtype.name}_{self.size.name}"

    @property
    def result(self) -> Dtype:
        when = self.kernel.gives_i64
        widens = when == "always" or (when == "for integers" and self.dtype.is_integer)
        return I64 if widens else self.dtype

    @property
    def signature(self) -> str:
        dtype, size = self.dtype.name, self.size
        w = ["", f", w: {dtype}[N]", f", w: {dtype}[M, N]"][self.kernel.w_rank]
        y = "M, N" if self.kernel.y_rank == 2 else "M"
        return (
            f"x: {dtype}[M, N]{w} -> y: {self.result.name}[{y}] "
            f"where M in 1..{size.most_rows}, N in {size.least_width}..{size.most_width}"
        )

    @property
    def ranged_signature(self) -> str:
        """For floats, with the range of the driver's values declared. Without one, an overflow on
        one path is not held against a kernel."""
        if self.dtype.is_integer:
            return self.signature
        end = 2.0**15 if self.dtype.name == "f16" else 2.0**24
        inputs = ["x", "w"] if self.kernel.w_rank else ["x"]
        return self.signature + "".join(f", {name} in -{end}..{end}" for name in inputs)

    def paths(self) -> tuple[str, str]:
        """The C text of the packed function, and of the strided one."""
        text = (FOLDER / "kernels" / f"{self.kernel.name}.h").read_text()
        start = text.index("static void strided(")
        return text[:start], text[start:]


ORIGINALS = [
    Original(kernel, dtype, size) for kernel in KERNELS for dtype in kernel.dtypes for size in SIZES
]
