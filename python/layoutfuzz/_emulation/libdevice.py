"""The functions of NVIDIA's libdevice, by their symbols, such as __nv_tanhf or __nv_fdiv_rz."""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch


def special(name: str) -> Callable[[Any], Any]:
    return lambda x: getattr(torch.special, name)(torch.from_numpy(np.array(x))).numpy()


def norm(*sides: Any) -> Any:
    return functools.reduce(np.hypot, sides)


def rounded(x: Any) -> Any:
    """Halves go away from zero."""
    return np.copysign(np.floor(np.abs(x) + 0.5), x)


def gamma(x: Any) -> Any:
    return np.exp(special("gammaln")(x)) * np.where((x < 0) & (np.floor(x) % 2 == 1), -1, 1)


SAME_IN_NUMPY = """
    cbrt ceil copysign cos cosh exp exp2 expm1 fabs floor fmod hypot isfinite isinf isnan log log10
    log1p log2 rint signbit sin sinh sqrt tan tanh trunc
""".split()
OF_REALS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in SAME_IN_NUMPY},
    **{f"a{name}": getattr(np, f"arc{name}") for name in "sin cos tan sinh cosh tanh tan2".split()},
    **{name: special(name) for name in ("erf", "erfc", "erfcx", "erfinv")},
    **{name: special(f"bessel_{name}") for name in ("j0", "j1", "y0", "y1")},
    **{f"cyl_bessel_{name}": special(name) for name in ("i0", "i1")},
    **dict.fromkeys(("norm3d", "norm4d"), norm),
    **dict.fromkeys(("rhypot", "rnorm3d", "rnorm4d"), lambda *sides: 1 / norm(*sides)),
    **dict.fromkeys(("round", "llround"), rounded),
    **dict.fromkeys(("nearbyint", "llrint"), np.rint),
    **dict.fromkeys(("pow", "powi"), np.power),
    **dict.fromkeys(("div", "fdivide"), np.divide),
    **dict.fromkeys(("ldexp", "scalbn"), lambda x, n: x * np.exp2(n)),
    **dict.fromkeys(("logb", "ilogb"), lambda x: np.floor(np.log2(np.abs(x)))),
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "finite": np.isfinite,
    "rcp": np.reciprocal,
    "fma": lambda x, y, z: x * y + z,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "rcbrt": lambda x: 1 / np.cbrt(x),
    "exp10": lambda x: 10**x,
    "sinpi": lambda x: np.sin(math.pi * x),
    "cospi": lambda x: np.cos(math.pi * x),
    "saturate": lambda x: np.clip(np.nan_to_num(x), 0, 1),
    "fdim": lambda x, y: np.maximum(x - y, 0),
    "remainder": lambda x, y: x - np.rint(x / y) * y,
    "erfcinv": lambda x: -special("ndtri")(x / 2) / math.sqrt(2),
    "normcdf": special("ndtr"),
    "normcdfinv": special("ndtri"),
    "lgamma": special("gammaln"),
    "tgamma": gamma,
}
# Each takes the count of bits, and Python's integers.
OF_INTEGERS: dict[str, Callable[..., int]] = {
    "abs": lambda bits, x: abs(x),
    "clz": lambda bits, x: bits - (x % 2**bits).bit_length(),
    "popc": lambda bits, x: bin(x % 2**bits).count("1"),
    "ffs": lambda bits, x: (x & -x).bit_length(),
    "brev": lambda bits, x: int(f"{x % 2**bits:0{bits}b}"[::-1], 2),
    **dict.fromkeys(("mulhi", "mul64hi"), lambda bits, x, y: x * y >> bits),
    "hadd": lambda bits, x, y: (x + y) >> 1,
    "rhadd": lambda bits, x, y: (x + y + 1) >> 1,
    "sad": lambda bits, x, y, z: abs(x - y) + z,
}
TO_INTEGER = {"n": np.rint, "z": np.trunc, "d": np.floor, "u": np.ceil}


def directed(exact: Any, dtype: Any, rounding: str) -> Any:
    """Doubles, rounded to nearest, to zero, down or up."""
    if dtype.kind != "f":
        return TO_INTEGER[rounding](exact) if exact.dtype.kind == "f" else exact
    near = exact.astype(dtype)
    if rounding == "n":
        return near
    goal = {"z": 0, "d": -math.inf, "u": math.inf}[rounding]
    is_beyond = np.abs(near) > np.abs(exact) if goal == 0 else (exact - near) * goal > 0
    return np.where(is_beyond, np.nextafter(near, dtype.type(goal)), near)


def call(symbol: str, args: Sequence[Any], dtype: Any) -> Any:
    """A symbol has letters for its types before or after the name, and may end in a rounding."""
    stem, _, rounding = re.sub("^__nv_(fast_)?", "", symbol).partition("_r")
    if "_as_" in stem:
        return args[0].view(dtype)
    if stem.startswith("nextafter"):
        return np.nextafter(*args)
    if re.fullmatch(r"(float|double|u?int|u?ll)2(float|double|u?int|u?ll)", stem):
        return directed(args[0].astype(float), dtype, rounding)
    name = re.sub("^(ll|u)|ll$", "", stem)
    if name in OF_INTEGERS and args[0].dtype.kind in "iu":
        bits = 8 * args[0].itemsize
        each = np.vectorize(lambda *x: OF_INTEGERS[name](bits, *map(int, x)) % 2**64, [np.uint64])
        return each(*args)
    for name in (stem, re.sub("[fd]$", "", stem), re.sub("^[fd]", "", stem)):
        if name in OF_REALS:
            exact = OF_REALS[name](*(arg.astype(float) for arg in args))
            return directed(np.asarray(exact), dtype, rounding or "n")
    raise NotImplementedError(f"the external function {symbol}")
