"""Calls for bugs of PyTorch, NumPy and SciPy in docs/real-bugs.md, named by their call and layout.

The examples give nothing away. Each is contiguous, with ordinary random values, the library's
default dtype, and an everyday shape that is not the reproducer's. So some show their bug only with
another shape, rank or dtype.
"""

import numpy as np
import scipy.fft
import scipy.linalg
import scipy.ndimage
import scipy.signal
import torch
import torch.nn.functional as F

from .call import Call, call


def calls() -> list[Call]:
    """Returns new arguments each time, with the same values."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        return of_torch() + of_numpy_and_scipy()


def cat(name: str) -> Call:
    parts = [torch.randn(2, 3, 4), torch.randn(2, 3, 4)]
    return call(name, torch.cat, parts, dim=-1, out=torch.randn(2, 3, 8))


def linear(name: str, *batch: int) -> Call:
    r = torch.randn
    return call(name, F.linear, r(*batch, 4), r(5, 4), r(5), out=r(*batch, 5))


def native_batch_norm(name: str) -> Call:
    r = torch.randn
    args = r(2, 3, 4, 5), r(3), r(3), None, None, True, 0.1, 1e-5
    return call(name, torch.native_batch_norm, *args, out=(r(2, 3, 4, 5), r(3), r(3)))


def of_torch() -> list[Call]:
    r = torch.randn
    pooled, indices = F.max_pool2d(r(2, 3, 6, 8), 2, return_indices=True)
    return [
        call("`kron`, transposed", torch.kron, r(2, 3), r(3, 4)),
        call("`median`, `nanmedian`, `masked.median`, stride 0", torch.median, r(3, 4), dim=0),
        cat("`cat`, `stack` with `out`, size-1 dim of stride 9"),
        cat("`cat`, `stack` with `out`, size-1 dim of stride 0"),
        call("`gelu` with `out`, padded rows", F.gelu, r(3, 4), out=r(3, 4)),
        call(
            "`gelu`, backward and with `out`, a step and an odd pitch", F.gelu, r(3, 4), grad=True
        ),
        call(
            "`narrow_copy` with `out`, transposed", torch.narrow_copy, r(3, 4), 0, 1, 2, out=r(2, 4)
        ),
        call(
            "`select_scatter`, `slice_scatter`, `diagonal_scatter`, and their backward, "
            "overlapping",
            torch.select_scatter,
            r(3, 4),
            r(4),
            0,
            1,
            grad=True,
        ),
        call(
            "`scaled_dot_product_attention`, and its flash kernel, "
            "overlapping query; for the kernel also a permuted one",
            F.scaled_dot_product_attention,
            r(2, 3, 5, 4),
            r(2, 3, 5, 4),
            r(2, 3, 5, 4),
        ),
        call(
            "`index_reduce`, broadcast `bfloat16` source",
            torch.index_reduce,
            r(3, 4),
            1,
            torch.tensor([0, 2, 3, 2, 1]),
            r(3, 5),
            "prod",
        ),
        call(
            "`tril`, `triu`, `lu_unpack`, `linalg.lu` with `out`, permuted batch dims",
            torch.triu,
            r(2, 3, 4),
            out=r(2, 3, 4),
        ),
        call(
            "`avg_pool3d` with `out`, transposed",
            F.avg_pool3d,
            r(2, 3, 4, 4, 6),
            2,
            out=r(2, 3, 2, 2, 3),
        ),
        linear("`linear` with `out`, a step", 3),
        linear("`linear` with `out`, transposed", 3, 2),
        native_batch_norm("`native_batch_norm` with `out`, permuted input"),
        native_batch_norm("`native_batch_norm` with `out`, channels-last `out`"),
        call(
            "batch norm, backward, channels-last, and a weight with a step",
            F.batch_norm,
            r(2, 3, 4, 5),
            None,
            None,
            r(3),
            r(3),
            training=True,
            grad=True,
        ),
        call(
            "`max_unpool2d`, `max_unpool3d`, backward, permuted indices",
            F.max_unpool2d,
            pooled,
            indices,
            2,
            grad=True,
        ),
        # view_as_real takes no real dtype, so this is the default complex one.
        call(
            "`view_as_real`, backward, gradient at an odd offset",
            torch.view_as_real,
            r(3, 4, dtype=torch.cfloat),
            grad=True,
        ),
    ]


def of_numpy_and_scipy() -> list[Call]:
    r = np.random.default_rng(0).standard_normal
    sections = scipy.signal.butter(6, 0.2, output="sos")
    return [
        call("`np.matmul` with `out`, reversed", np.matmul, r((3, 4)), r(4), out=r(3)),
        call("`np.isnan` with `out`, a step", np.isnan, r((3, 4)), out=np.zeros((3, 4), bool)),
        call("`np.linalg.inv`, complex field", np.linalg.inv, r((3, 3))),
        call(
            "`ndimage.median_filter`, `convolve`, `correlate`, stride 0",
            scipy.ndimage.median_filter,
            r((5, 6)),
            size=3,
        ),
        call("`linalg.expm`, `sqrtm`, field", scipy.linalg.expm, r((3, 3))),
        call("`signal.upfirdn`, field", scipy.signal.upfirdn, r(4), r((2, 10)), up=3, down=2),
        call("`fft.fft`, complex field", scipy.fft.fft, r((2, 8))),
        call("`signal.sosfilt`, transposed coefficients", scipy.signal.sosfilt, sections, r(20)),
        call("`linalg.lu`, `det`, misaligned", scipy.linalg.det, r((3, 3))),
    ]
