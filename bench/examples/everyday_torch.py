"""Everyday calls to PyTorch."""

import torch
import torch.nn.functional as F
from torch import Tensor, arange, eye, linalg, nn, ones, rand, randn, tensor, zeros

from .call import Call, call


def calls() -> list[Call]:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        return functions() + methods() + writers() + functional() + modules() + algebra()


def grid(rows: int, columns: int) -> Tensor:
    return arange(float(rows * columns)).reshape(rows, columns)


def positive_definite(n: int) -> Tensor:
    a = randn(n, n)
    return a @ a.T + n * eye(n)


def functions() -> list[Call]:
    picks = tensor([[0, 2], [1, 3], [3, 3]])
    edges = tensor([0.0, 0.25, 0.5, 0.75, 1.0])
    return [
        call("torch.add", torch.add, ones(2, 3), ones(2, 3)),
        call("torch.mul", torch.mul, randn(3, 4), randn(4), grad=True),
        call("torch.div", torch.div, arange(6), tensor([1, 2, 3, 1, 2, 3]), rounding_mode="floor"),
        call("torch.exp", torch.exp, zeros(2, 3)),
        call("torch.log", torch.log, rand(3, 4) + 0.1, grad=True),
        call("torch.sqrt", torch.sqrt, tensor([1.0, 4.0, 9.0, 16.0])),
        call("torch.tanh", torch.tanh, randn(3, 4), grad=True),
        call("torch.clamp", torch.clamp, randn(3, 4), min=-0.5, max=0.5),
        call("torch.where", torch.where, rand(3, 4) > 0.5, ones(3, 4), zeros(3, 4)),
        call("torch.sum", torch.sum, ones(2, 3, 4), dim=1),
        call("torch.max", torch.max, randn(3, 4), dim=1, grad=True),
        call("torch.argmax", torch.argmax, eye(4), dim=1),
        call("torch.logsumexp", torch.logsumexp, randn(3, 5), dim=-1, grad=True),
        call("torch.cumsum", torch.cumsum, arange(10), dim=0),
        call("torch.quantile", torch.quantile, randn(20), tensor([0.25, 0.5, 0.75])),
        call("torch.sort", torch.sort, randn(3, 5), descending=True),
        call("torch.topk", torch.topk, randn(4, 10), 3),
        call("torch.unique", torch.unique, tensor([1, 3, 2, 3, 1]), return_counts=True),
        call("torch.nonzero", torch.nonzero, eye(3)),
        call("torch.bincount", torch.bincount, tensor([0, 1, 1, 3, 2, 1])),
        call("torch.searchsorted", torch.searchsorted, tensor([1, 3, 5, 7]), tensor([3, 6, 9])),
        call("torch.bucketize", torch.bucketize, rand(3, 4), edges),
        call("torch.gather", torch.gather, randn(3, 4), 1, picks, grad=True),
        call("torch.index_select", torch.index_select, grid(4, 3), 0, tensor([0, 2])),
        call("torch.masked_select", torch.masked_select, grid(3, 4), grid(3, 4) > 5),
        call("torch.repeat_interleave", torch.repeat_interleave, arange(3), tensor([2, 1, 3])),
        call("torch.roll", torch.roll, grid(3, 4), 1, 1),
        call("torch.flip", torch.flip, arange(8).reshape(2, 2, 2), [0, 1]),
        call("torch.matmul", torch.matmul, randn(2, 3, 4), randn(4, 5), grad=True),
        call("torch.bmm", torch.bmm, ones(2, 3, 4), ones(2, 4, 5)),
        call("torch.einsum", torch.einsum, "bqd,bkd->bqk", randn(2, 3, 8), randn(2, 5, 8)),
        call("torch.cdist", torch.cdist, randn(5, 3), randn(4, 3), grad=True),
        call("torch.multinomial", torch.multinomial, tensor([0.1, 0.2, 0.3, 0.4]), 2),
    ]


def methods() -> list[Call]:
    mask = tensor([[True, True, False, False], [True, True, True, False]])
    groups = tensor([0, 1, 0, 2, 1])
    return [
        call("Tensor.mean", Tensor.mean, randn(2, 3, 4), dim=(1, 2), grad=True),
        call("Tensor.std", Tensor.std, grid(3, 4), dim=0),
        call("Tensor.any", Tensor.any, zeros(3, 4, dtype=torch.bool), dim=1),
        call("Tensor.eq", Tensor.eq, tensor([0, 1, 2, 1]), tensor([0, 2, 2, 1])),
        call("Tensor.pow", Tensor.pow, arange(5.0), 2, grad=True),
        call("Tensor.to", Tensor.to, randn(3, 4), torch.float16),
        call("Tensor.reshape", Tensor.reshape, arange(12), (3, 4)),
        call("Tensor.repeat", Tensor.repeat, tensor([1, 2, 3]), 2, 2),
        call("Tensor.chunk", Tensor.chunk, grid(2, 6), 3, dim=-1),
        call("Tensor.masked_fill", Tensor.masked_fill, randn(2, 4), ~mask, float("-inf")),
        call("Tensor.scatter_add", Tensor.scatter_add, zeros(3), 0, groups, ones(5)),
        call("Tensor.__getitem__", Tensor.__getitem__, randn(5, 3), tensor([4, 0, 0]), grad=True),
    ]


def writers() -> list[Call]:
    """In-place and out= forms."""
    labels = tensor([[2], [0], [3]])
    places = tensor([0, 1, 2]), tensor([1, 2, 0])
    return [
        call("Tensor.add_", Tensor.add_, zeros(3, 4), ones(3, 4), alpha=0.1),
        call("Tensor.copy_", Tensor.copy_, zeros(3, 4), grid(3, 4)),
        call("Tensor.fill_", Tensor.fill_, zeros(2, 3), 7),
        call("Tensor.lerp_", Tensor.lerp_, zeros(3, 4), randn(3, 4), 0.1),
        call("Tensor.addcdiv_", Tensor.addcdiv_, ones(3, 4), randn(3, 4), rand(3, 4) + 1),
        call("Tensor.scatter_", Tensor.scatter_, zeros(3, 4), 1, labels, 1.0),
        call("Tensor.index_add_", Tensor.index_add_, zeros(4, 3), 0, tensor([0, 2, 0]), ones(3, 3)),
        call("Tensor.index_copy_", Tensor.index_copy_, zeros(5, 3), 0, tensor([4, 1]), grid(2, 3)),
        call("Tensor.index_put_", Tensor.index_put_, zeros(3, 3), places, tensor([1.0, 2.0, 3.0])),
        call("torch.sub with out", torch.sub, grid(3, 4), ones(3, 4), out=zeros(3, 4)),
        call("torch.sigmoid with out", torch.sigmoid, randn(3, 4), out=zeros(3, 4)),
        call("torch.mm with out", torch.mm, eye(3), grid(3, 4), out=zeros(3, 4)),
        call("torch.amax with out", torch.amax, randn(3, 4), 0, out=zeros(4)),
    ]


def functional() -> list[Call]:
    tokens, offsets = tensor([1, 2, 4, 5, 4, 3, 2, 9]), tensor([0, 3, 5])
    log_p, q = randn(3, 5).log_softmax(1), randn(3, 5).softmax(1)
    clicks = tensor([1.0, 0.0, 0.0, 1.0])
    image, flow = grid(4, 4).reshape(1, 1, 4, 4), rand(1, 3, 3, 2) * 2 - 1
    speech = randn(8, 2, 5).log_softmax(2), tensor([[1, 2, 3], [4, 1, 0]])
    return [
        call("F.relu", F.relu, tensor([-1.0, 0.0, 1.0, 2.0]), grad=True),
        call("F.silu", F.silu, randn(2, 8), grad=True),
        call("F.softmax", F.softmax, randn(2, 5), dim=-1, grad=True),
        call("F.log_softmax", F.log_softmax, zeros(2, 5), dim=1),
        call("F.dropout", F.dropout, ones(4, 5), 0.5),
        call("F.normalize", F.normalize, randn(3, 4), dim=1),
        call("F.layer_norm", F.layer_norm, randn(2, 3, 8), (8,), ones(8), zeros(8), grad=True),
        call("F.conv1d", F.conv1d, ones(1, 2, 8), ones(3, 2, 3)),
        call("F.conv2d", F.conv2d, randn(1, 3, 8, 8), randn(4, 3, 3, 3), padding=1, grad=True),
        call("F.max_pool2d", F.max_pool2d, randn(1, 2, 4, 4), 2, grad=True),
        call("F.avg_pool2d", F.avg_pool2d, ones(1, 1, 4, 4), 2),
        call("F.interpolate", F.interpolate, randn(1, 3, 4, 4), (8, 8), mode="bilinear", grad=True),
        call("F.grid_sample", F.grid_sample, image, flow, align_corners=False),
        call("F.pad", F.pad, grid(3, 4), (1, 1), mode="reflect"),
        call("F.one_hot", F.one_hot, tensor([0, 2, 1, 2]), num_classes=3),
        call("F.embedding", F.embedding, tensor([[1, 2, 4], [4, 3, 9]]), randn(10, 4), grad=True),
        call("F.embedding_bag", F.embedding_bag, tokens, randn(10, 3), offsets),
        call("F.cross_entropy", F.cross_entropy, randn(4, 5), tensor([1, 0, 4, 2]), grad=True),
        call("F.nll_loss", F.nll_loss, randn(3, 5).log_softmax(1), tensor([1, 0, 4])),
        call("F.binary_cross_entropy", F.binary_cross_entropy, rand(4), clicks, grad=True),
        call("F.mse_loss", F.mse_loss, ones(3, 2), zeros(3, 2), grad=True),
        call("F.kl_div", F.kl_div, log_p, q, reduction="batchmean"),
        call("F.ctc_loss", F.ctc_loss, *speech, tensor([8, 6]), tensor([3, 2])),
        call("F.cosine_similarity", F.cosine_similarity, randn(3, 8), randn(3, 8)),
    ]


def modules() -> list[Call]:
    attention = nn.MultiheadAttention(8, 2, batch_first=True)
    return [
        call("nn.Conv2d", nn.Conv2d(3, 4, 3, stride=2), ones(1, 3, 8, 8)),
        call("nn.ConvTranspose2d", nn.ConvTranspose2d(2, 3, 2, 2), randn(1, 2, 4, 4), grad=True),
        call("nn.GroupNorm", nn.GroupNorm(2, 4), randn(2, 4, 3, 3), grad=True),
        call("nn.AdaptiveAvgPool2d", nn.AdaptiveAvgPool2d(1), randn(2, 3, 5, 5)),
        call("nn.PixelShuffle", nn.PixelShuffle(2), arange(16.0).reshape(1, 4, 2, 2)),
        call("nn.Embedding", nn.Embedding(10, 4, padding_idx=0), tensor([[5, 2, 0], [7, 0, 0]])),
        call("nn.LSTM", nn.LSTM(4, 6, batch_first=True), randn(2, 5, 4), grad=True),
        call("nn.GRU", nn.GRU(4, 6), randn(5, 2, 4), zeros(1, 2, 6)),
        call("nn.MultiheadAttention", attention, randn(2, 3, 8), randn(2, 5, 8), randn(2, 5, 8)),
        call("nn.BCEWithLogitsLoss", nn.BCEWithLogitsLoss(), randn(4, 3), ones(4, 3)),
    ]


def algebra() -> list[Call]:
    """torch.linalg and Fourier transforms."""
    upper = randn(3, 3).triu() + 3 * eye(3)
    factor = linalg.cholesky(positive_definite(3)).contiguous()
    hann = torch.hann_window(16)
    return [
        call("torch.linalg.norm", linalg.norm, ones(3, 4), dim=1),
        call("torch.linalg.inv", linalg.inv, 2 * eye(3)),
        call("torch.linalg.det", linalg.det, tensor([[1.0, 2.0], [3.0, 4.0]])),
        call("torch.linalg.solve", linalg.solve, randn(3, 3) + 3 * eye(3), randn(3), grad=True),
        call("torch.linalg.cholesky", linalg.cholesky, positive_definite(4), grad=True),
        call("torch.linalg.eigh", linalg.eigh, positive_definite(3)),
        call("torch.linalg.svd", linalg.svd, randn(5, 3), full_matrices=False),
        call("torch.linalg.qr", linalg.qr, randn(4, 3)),
        call("torch.linalg.solve_triangular", linalg.solve_triangular, upper, eye(3), upper=True),
        call("torch.cholesky_solve", torch.cholesky_solve, randn(3, 2), factor),
        call("torch.fft.fft", torch.fft.fft, arange(8.0)),
        call("torch.fft.rfft2", torch.fft.rfft2, randn(2, 4, 6)),
        call("torch.fft.irfft", torch.fft.irfft, torch.fft.rfft(randn(8))),
        call("torch.stft", torch.stft, randn(64), 16, window=hann, return_complex=True),
    ]
