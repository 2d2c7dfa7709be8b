"""Everyday calls to NumPy."""

from typing import Any

import numpy as np
from numpy import arange, array, eye, linalg, linspace, ones, zeros

from .call import Call, call


def calls() -> list[Call]:
    rng = np.random.default_rng(0)
    return elementwise(rng) + statistics(rng) + indexing(rng) + algebra(rng)


def grid(rows: int, columns: int) -> Any:
    return arange(float(rows * columns)).reshape(rows, columns)


def elementwise(rng: np.random.Generator) -> list[Call]:
    """Ufuncs, their methods, and the like."""
    r = rng.standard_normal
    return [
        call("np.add", np.add, ones((2, 3)), arange(3)),
        call("np.multiply with out", np.multiply, r((3, 4)), r((3, 4)), out=zeros((3, 4))),
        call("np.divide with where", np.divide, ones(4), arange(4), zeros(4), where=arange(4) > 0),
        call("np.exp with out", np.exp, zeros(5), out=zeros(5)),
        call("np.sqrt", np.sqrt, array([1.0, 4.0, 9.0])),
        call("np.log", np.log, arange(1.0, 7.0)),
        call("np.sin", np.sin, linspace(0, np.pi, 10)),
        call("np.arctan2", np.arctan2, r(6), r(6)),
        call("np.maximum", np.maximum, r((3, 4)), 0),
        call("np.mod", np.mod, arange(10), 3),
        call("np.greater with out", np.greater, r((3, 4)), 0, out=zeros((3, 4), bool)),
        call("np.logical_and", np.logical_and, arange(6) > 1, arange(6) < 4),
        call("np.clip with out", np.clip, arange(10.0), 2, 7, out=zeros(10)),
        call("np.isclose", np.isclose, ones(4), ones(4) + 1e-9),
        call("np.nan_to_num", np.nan_to_num, array([1.0, np.nan, np.inf, -2.0])),
        call("np.add.at", np.add.at, zeros(4), array([0, 1, 1, 3]), 1),
        call("np.add.reduceat", np.add.reduceat, arange(8), array([0, 3, 5])),
    ]


def statistics(rng: np.random.Generator) -> list[Call]:
    r = rng.standard_normal
    return [
        call("np.sum", np.sum, ones((3, 4)), axis=0),
        call("np.mean", np.mean, grid(3, 4), axis=1),
        call("np.std", np.std, r((5, 3)), axis=0, ddof=1),
        call("np.median", np.median, array([[10, 7, 4], [3, 2, 1]]), axis=1),
        call("np.percentile", np.percentile, r(20), array([25, 50, 75])),
        call("np.average", np.average, arange(4.0), weights=array([0.1, 0.2, 0.3, 0.4])),
        call("np.nanmean", np.nanmean, array([[1.0, np.nan], [3.0, 4.0]]), axis=0),
        call("np.argmax", np.argmax, rng.random((4, 3)), axis=1),
        call("np.cumsum", np.cumsum, ones((2, 3)), axis=1),
        call("np.diff", np.diff, array([1, 2, 4, 7, 0])),
        call("np.gradient", np.gradient, arange(6.0) ** 2, linspace(0, 1, 6)),
        call("np.corrcoef", np.corrcoef, r((3, 10))),
        call("np.histogram", np.histogram, rng.random(20), bins=linspace(0, 1, 5)),
        call("np.bincount", np.bincount, array([0, 1, 1, 3, 2, 1])),
        call("np.digitize", np.digitize, array([0.2, 6.4, 3.0]), array([0.0, 1.0, 2.5, 4.0, 10.0])),
        call("np.interp", np.interp, array([0.5, 1.5]), arange(3.0), array([3.0, 2.0, 0.0])),
        call("np.polyfit", np.polyfit, arange(6.0), 2 * arange(6.0) + r(6), 1),
    ]


def indexing(rng: np.random.Generator) -> list[Call]:
    """Sorting, sets, indexing and rearranging."""
    r = rng.standard_normal
    scores = r((3, 4))
    return [
        call("np.sort", np.sort, r((3, 4)), axis=0),
        call("np.argsort", np.argsort, array([3, 1, 2, 1])),
        call("np.argpartition", np.argpartition, r(10), 3),
        call("np.lexsort", np.lexsort, (array([9, 4, 0, 4]), array([1, 5, 1, 4]))),
        call("np.searchsorted", np.searchsorted, array([1, 2, 3, 4, 5]), array([0, 3, 6])),
        call("np.unique", np.unique, array([1, 1, 2, 3, 3, 3]), return_inverse=True),
        call("np.isin", np.isin, arange(6).reshape(2, 3), array([1, 2, 4])),
        call("np.intersect1d", np.intersect1d, arange(5), array([3, 1, 7]), assume_unique=True),
        call("np.setdiff1d", np.setdiff1d, arange(6), array([1, 4])),
        call("np.where", np.where, arange(6) % 2 == 0, ones(6), zeros(6)),
        call("np.nonzero", np.nonzero, eye(3)),
        call("np.take", np.take, grid(3, 4), array([2, 0]), axis=1),
        call("np.take_along_axis", np.take_along_axis, scores, scores.argsort(1), 1),
        call("np.put", np.put, zeros(5), array([0, 2]), array([-44.0, -55.0])),
        call("np.unravel_index", np.unravel_index, array([1, 6, 11]), (3, 4)),
        call("ndarray.__getitem__", np.ndarray.__getitem__, grid(3, 4), grid(3, 4) > 5),
        call("ndarray.astype", np.ndarray.astype, 255 * rng.random((3, 4)), np.uint8),
        call("np.concatenate", np.concatenate, [ones((2, 3)), zeros((1, 3))]),
        call("np.repeat", np.repeat, arange(3), array([1, 2, 3])),
        call("np.pad", np.pad, ones((2, 3)), 1),
    ]


def algebra(rng: np.random.Generator) -> list[Call]:
    """Products, np.linalg and np.fft."""
    r = rng.standard_normal
    return [
        call("np.dot", np.dot, eye(3), grid(3, 4)),
        call("np.einsum", np.einsum, "ij,jk->ik", r((2, 3)), r((3, 4))),
        call("np.cross", np.cross, array([1, 0, 0]), array([0, 1, 0])),
        call("np.convolve", np.convolve, arange(10.0), ones(3) / 3, mode="valid"),
        call("np.linalg.norm", linalg.norm, array([3.0, 4.0])),
        call("np.linalg.solve", linalg.solve, array([[3.0, 1.0], [1.0, 2.0]]), array([9.0, 8.0])),
        call("np.linalg.lstsq", linalg.lstsq, r((6, 2)), r(6), rcond=None),
        call("np.linalg.cholesky", linalg.cholesky, np.cov(r((3, 10)))),
        call("np.linalg.eig", linalg.eig, np.diag([1.0, 2.0, 3.0])),
        call("np.linalg.eigvalsh", linalg.eigvalsh, array([[2.0, 1.0], [1.0, 2.0]])),
        call("np.linalg.svd", linalg.svd, r((4, 3))),
        call("np.linalg.matrix_rank", linalg.matrix_rank, ones((3, 3))),
        call("np.fft.rfft", np.fft.rfft, np.sin(arange(16))),
        call("np.fft.fft2", np.fft.fft2, ones((4, 4))),
        call("np.fft.ifft", np.fft.ifft, np.fft.fft(r(8))),
    ]
