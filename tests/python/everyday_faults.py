"""Functions whose layout faults their everyday examples do not reach."""

import numpy as np
import torch
from numpy.lib.stride_tricks import as_strided

random = np.random.default_rng(0).standard_normal


def trusts_a_size_1_stride(x):
    x = np.ascontiguousarray(x)
    return as_strided(x, (x.size,), x.strides[-1:]).copy()


def fails_when_empty(x):
    return torch.view_as_complex(x.contiguous())


def wrong_at_rank_5(x):
    return x.ravel("K" if x.ndim == 5 and x.flags.f_contiguous else "C").reshape(x.shape) * 2


def wrong_past_one_tile(x):
    y = x.copy()
    if x.flags.f_contiguous and min(x.shape) > 32:
        y[32:, 32:] = 0
    return y


def wrong_in_float32_only(x):
    return x.ravel("K" if x.dtype == np.float32 and x.flags.f_contiguous else "C") + 1


def needs_writable_memory(x):
    np.ctypeslib.as_ctypes(np.ascontiguousarray(x, dtype="f8"))
    return x + 1


def ignores_byte_order(x):
    return np.frombuffer(x.tobytes(), dtype=x.dtype.char) + 1


def same_address_means_equal(a, b):
    return np.zeros_like(a - b) if a.ctypes.data == b.ctypes.data else a - b


def reads_in_memory_order(x):
    return x.ravel("K" if x.flags.f_contiguous else "C") * 2


def counts_a_broadcast_once(x):
    return x.flat[0] if x.size and not any(x.strides) else x.sum()


def drops_the_last_segment(x, offsets):
    """Past one tile, and only if the offsets still end where x does."""
    assert offsets[0] == 0 and offsets[-1] == len(x) and all(np.diff(offsets) >= 0)
    ends = np.minimum(offsets, 128 if x.strides[0] < 0 else len(x))
    return np.array([x[a:b].sum() for a, b in zip(ends, ends[1:])])


# Each with its example, the traits to blame, and a part of the smallest witness's signature.
FAULTS = [
    (trusts_a_size_1_stride, (random((3, 4)),), {"unit"}, "x is f64[2, 1]"),
    (fails_when_empty, (torch.randn(3, 4, 2),), {"empty"}, "0"),
    (wrong_at_rank_5, (random((2, 3, 4)),), {"permuted"}, ""),
    (wrong_past_one_tile, (random((3, 4)),), {"permuted"}, "x is f64[33, 33]"),
    (wrong_in_float32_only, (random((3, 4)),), {"permuted"}, "x is f32[2, 2]"),
    (needs_writable_memory, (random((3, 4)),), {"readonly"}, "x is f64[1]"),
    (ignores_byte_order, (random((3, 4)),), {"swapped"}, "x is f64[1]"),
    (same_address_means_equal, (random((3, 3)), random((3, 3))), {"aliased"}, ""),
    (reads_in_memory_order, (np.ones((3, 4)),), {"permuted"}, "x is f64[2, 2]"),
    (counts_a_broadcast_once, (np.zeros((3, 4)),), {"broadcast"}, "x is f64[2]"),
    (drops_the_last_segment, (random(7), np.array([0, 2, 5, 7])), {"reversed"}, "x is f64[129]"),
]
