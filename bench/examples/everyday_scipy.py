"""Everyday calls to SciPy."""

from typing import Any

import numpy as np
from numpy import arange, array, eye, linspace, ones, zeros
from scipy import fft, interpolate, linalg, ndimage, signal, spatial, special, stats

from .call import Call, call


def calls() -> list[Call]:
    rng = np.random.default_rng(0)
    return algebra(rng) + signals(rng) + images(rng) + statistics(rng) + geometry(rng)


def grid(rows: int, columns: int) -> Any:
    return arange(float(rows * columns)).reshape(rows, columns)


def algebra(rng: np.random.Generator) -> list[Call]:
    r = rng.standard_normal
    factor = np.linalg.cholesky(np.cov(r((3, 10))))
    bands = array([[0.0, -1, -1, -1], [2, 2, 2, 2], [-1, -1, -1, 0]])
    return [
        call("linalg.solve", linalg.solve, r((3, 3)) + 3 * eye(3), ones(3)),
        call("linalg.solve_triangular", linalg.solve_triangular, np.triu(ones((3, 3))), r(3)),
        call("linalg.solve_banded", linalg.solve_banded, (1, 1), bands, ones(4)),
        call("linalg.cholesky", linalg.cholesky, array([[4.0, 2.0], [2.0, 3.0]]), lower=True),
        call("linalg.cho_solve", linalg.cho_solve, (factor, True), ones(3)),
        call("linalg.eigh", linalg.eigh, np.cov(r((4, 10))), eye(4)),
        call("linalg.qr", linalg.qr, r((4, 3)), mode="economic"),
        call("linalg.svdvals", linalg.svdvals, grid(3, 4)),
        call("linalg.pinv", linalg.pinv, r((4, 3))),
        call("linalg.toeplitz", linalg.toeplitz, array([1, 2, 3, 4])),
        call("linalg.block_diag", linalg.block_diag, eye(2), ones((2, 3))),
    ]


def signals(rng: np.random.Generator) -> list[Call]:
    """scipy.signal and scipy.fft."""
    r = rng.standard_normal
    return [
        call("signal.lfilter", signal.lfilter, array([0.5, 0.5]), array([1.0, -0.3]), ones(10)),
        call("signal.filtfilt", signal.filtfilt, *signal.butter(2, 0.25), r(32)),
        call("signal.freqz", signal.freqz, signal.firwin(7, 0.3), worN=16),
        call("signal.convolve2d", signal.convolve2d, grid(5, 5), ones((3, 3)) / 9, mode="same"),
        call("signal.fftconvolve", signal.fftconvolve, r(16), signal.windows.hann(5)),
        call("signal.correlate", signal.correlate, arange(6.0), array([0.0, 1.0, 0.5])),
        call("signal.savgol_filter", signal.savgol_filter, r(12), 5, 2),
        call("signal.find_peaks", signal.find_peaks, array([0.0, 2, 1, 3, 0, 1, 0]), height=1.5),
        call("signal.welch", signal.welch, r(64), fs=100, nperseg=16),
        call("signal.resample", signal.resample, np.sin(arange(16)), 8),
        call("signal.hilbert", signal.hilbert, np.cos(linspace(0, 4 * np.pi, 16))),
        call("signal.detrend", signal.detrend, arange(10.0)),
        call("fft.rfft", fft.rfft, ones(8)),
        call("fft.irfft", fft.irfft, fft.rfft(r(8))),
        call("fft.dct", fft.dct, arange(8.0), norm="ortho"),
        call("fft.dctn", fft.dctn, r((8, 8))),
    ]


def images(rng: np.random.Generator) -> list[Call]:
    labels = array([[1, 1, 0, 0], [0, 0, 0, 2], [3, 0, 2, 2]])
    points = array([[0.5, 2.0], [0.5, 1.0]])
    square = np.pad(ones((3, 3), bool), 1)
    return [
        call("ndimage.gaussian_filter", ndimage.gaussian_filter, rng.random((8, 8)), sigma=1),
        call("ndimage.uniform_filter", ndimage.uniform_filter, grid(4, 5), output=zeros((4, 5))),
        call("ndimage.maximum_filter", ndimage.maximum_filter, rng.random((5, 5)), size=3),
        call("ndimage.sobel", ndimage.sobel, grid(5, 5)),
        call("ndimage.zoom", ndimage.zoom, grid(3, 4), 2, order=1),
        call("ndimage.rotate", ndimage.rotate, eye(5), 45, reshape=False),
        call("ndimage.map_coordinates", ndimage.map_coordinates, grid(4, 3), points, order=1),
        call("ndimage.label", ndimage.label, labels > 0),
        call("ndimage.sum_labels", ndimage.sum_labels, grid(3, 4), labels, array([1, 2, 3])),
        call("ndimage.binary_dilation", ndimage.binary_dilation, eye(5, dtype=bool)),
        call("ndimage.distance_transform_edt", ndimage.distance_transform_edt, square),
    ]


def statistics(rng: np.random.Generator) -> list[Call]:
    """scipy.special and scipy.stats."""
    r = rng.standard_normal
    return [
        call("special.softmax", special.softmax, r((2, 4)), axis=1),
        call("special.logsumexp", special.logsumexp, zeros((2, 3)), axis=1),
        call("special.expit with out", special.expit, r(6), out=zeros(6)),
        call("special.logit", special.logit, array([0.1, 0.5, 0.9])),
        call("special.erf", special.erf, linspace(-2, 2, 9)),
        call("special.gammaln", special.gammaln, arange(1.0, 6.0)),
        call("special.comb", special.comb, array([10, 10]), array([3, 4])),
        call("stats.zscore", stats.zscore, r((6, 3))),
        call("stats.rankdata", stats.rankdata, array([0, 2, 3, 2])),
        call("stats.entropy", stats.entropy, array([0.5, 0.25, 0.25]), ones(3) / 3),
        call("stats.ttest_ind", stats.ttest_ind, r(10), r(12) + 0.5),
        call("stats.pearsonr", stats.pearsonr, arange(8.0), arange(8.0) + r(8)),
        call("stats.linregress", stats.linregress, arange(5.0), 2 * arange(5.0) + 1),
        call("stats.chisquare", stats.chisquare, array([18, 22, 20]), array([20, 20, 20])),
        call("stats.norm.ppf", stats.norm.ppf, array([0.025, 0.5, 0.975])),
        call("stats.binom.pmf", stats.binom.pmf, arange(6), 5, 0.3),
    ]


def cubic_spline(x: Any, y: Any, at: Any) -> Any:
    return interpolate.CubicSpline(x, y)(at)


def nearest_neighbours(points: Any, queries: Any) -> Any:
    return spatial.KDTree(points).query(queries, k=2)


def hull_volume(points: Any) -> Any:
    return spatial.ConvexHull(points).volume


def rotated(quaternion: Any, vectors: Any) -> Any:
    return spatial.transform.Rotation.from_quat(quaternion).apply(vectors)


def geometry(rng: np.random.Generator) -> list[Call]:
    """scipy.interpolate and scipy.spatial."""
    u, pchip = rng.random, interpolate.pchip_interpolate
    axes = arange(3.0), arange(4.0)
    return [
        call("interpolate.CubicSpline", cubic_spline, arange(6.0), u(6), linspace(0, 5, 11)),
        call("interpolate.pchip_interpolate", pchip, arange(4.0), arange(4.0) ** 2, 3 * u(5)),
        call("interpolate.interpn", interpolate.interpn, axes, grid(3, 4), array([[0.5, 1.5]])),
        call("interpolate.griddata", interpolate.griddata, u((12, 2)), u(12), u((4, 2))),
        call("spatial.distance.cdist", spatial.distance.cdist, u((4, 3)), u((5, 3))),
        call("spatial.distance.pdist", spatial.distance.pdist, eye(4), "cosine"),
        call("spatial.distance.squareform", spatial.distance.squareform, ones((3, 3)) - eye(3)),
        call("spatial.KDTree.query", nearest_neighbours, u((10, 2)), u((3, 2))),
        call("spatial.ConvexHull", hull_volume, u((8, 2))),
        call("spatial.transform.Rotation.apply", rotated, array([0.0, 0.0, 0.0, 1.0]), eye(3)),
    ]
