"""Triton kernels in the styles of real code. Each wrapper takes `fault`, the name of one mistake
that it then makes, or None. ZOO has an everyday example of each."""

import functools
from typing import NamedTuple

import torch
import triton
import triton.language as tl
from triton.language.extra import libdevice


@triton.jit
def _add(x, y, out, n, BLOCK: tl.constexpr, FAULT: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    a = tl.load(x + i) if FAULT == "no load mask" else tl.load(x + i, i < n)
    total = a + tl.load(y + i, i < n)
    tl.store(out + i, total, i <= n if FAULT == "store mask off by one" else i < n)


def add(x, y, fault=None):
    assert x.shape == y.shape
    x = x if fault == "taken for contiguous" else x.contiguous()
    y = y.reshape(-1) if fault == "reshape taken for a copy" else y.contiguous()
    out = torch.empty_like(x, memory_format=torch.contiguous_format)
    grid = lambda meta: (triton.cdiv(x.numel(), meta["BLOCK"]),)  # noqa: E731
    _add[grid](x, y, out, x.numel(), BLOCK=64, FAULT=fault)
    return out


@triton.jit
def _tanh(x, out, n, scale, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(x + i, i < n)
    tl.store(out + i, libdevice.tanh(value.to(tl.float32) * scale).to(value.dtype) * value, i < n)


def gated_tanh(x, fault=None):
    out = torch.empty_like(x) if fault == "empty_like keeps the order" else x.new_empty(x.shape)
    _tanh[(triton.cdiv(x.numel(), 128),)](x.contiguous(), out, x.numel(), 0.5, BLOCK=128)
    return out


@triton.heuristics({"BLOCK": lambda args: triton.next_power_of_2(max(args["n"], 1))})
@triton.jit
def _softmax(x, out, n, x_row, x_column, out_row, BLOCK: tl.constexpr):
    row, j = tl.program_id(0).to(tl.int64), tl.arange(0, BLOCK).to(tl.int64)
    values = tl.load(x + row * x_row + j * x_column, j < n, -float("inf")).to(tl.float32)
    powers = tl.exp(values - tl.max(values, 0))
    tl.store(out + row * out_row + j, powers / tl.sum(powers, 0), j < n)


def softmax(x, fault=None):
    (m, n), (row, column), out = x.shape, x.stride(), x.new_empty(x.shape)
    row = n * column if fault == "pitch taken for the width" else row
    column = 1 if fault == "unit column stride" else column
    _softmax[(m,)](x, out, n, row, column, row if fault == "input's pitch for the output" else n)
    return out


@triton.autotune(
    configs=[triton.Config({"M": 16, "N": 16, "K": k}, w) for k in (16, 32, 64) for w in (2, 4)],
    key=["m", "n", "k"],
)
@triton.jit
def _matmul(
    a, b, c, m, n, k, a_strides, b_strides, FAULT: tl.constexpr,
    M: tl.constexpr, N: tl.constexpr, K: tl.constexpr,
):  # fmt: skip
    i = (tl.program_id(0) * M + tl.arange(0, M))[:, None]
    j = (tl.program_id(1) * N + tl.arange(0, N))[None, :]
    total = tl.zeros((M, N), tl.float32)
    for start in range(0, k, K):
        inner = start + tl.arange(0, K)
        step = 1 if FAULT == "one config assumes a unit stride" and K == 64 else a_strides[1]
        left = tl.load(
            a + i * a_strides[0] + inner[None, :] * step, (i < m) & (inner[None, :] < k), 0
        )
        mask = j < n if FAULT == "inner dim unmasked" else (j < n) & (inner[:, None] < k)
        right = tl.load(b + inner[:, None] * b_strides[0] + j * b_strides[1], mask, 0)
        total += tl.dot(left, right)
    tl.store(c + i * n + j, total, (i < m) & (j < n))


def matmul(a, b, fault=None):
    (m, k), n = a.shape, b.shape[1]
    assert len(b) == k and b.dim() == 2
    strides = b.stride()
    if fault == "either contiguous or transposed":
        strides = (n, 1) if b.is_contiguous() else (1, k)
    if fault == "strides read before the copy":
        b = b.contiguous()
    c = torch.empty(m, n, device=a.device)
    _matmul[triton.cdiv(m, 16), triton.cdiv(n, 16)](a, b, c, m, n, k, a.stride(), strides, fault)
    return c


@triton.jit
def _scale_rows(x, w, out, n, x_row, x_column, w_step, BLOCK: tl.constexpr):
    row, j = tl.program_id(0), tl.arange(0, BLOCK)
    values = tl.load(x + row * x_row + j * x_column, j < n, 0).to(tl.float32)
    tl.store(out + row * n + j, values * tl.load(w + j * w_step, j < n), j < n)


def scale_rows(x, strides, w, w_step):
    (m, n), out = x.shape, x.new_empty(x.shape)
    assert w.shape == (n,)
    _scale_rows[(m,)](x, w, out, n, *strides, w_step, triton.next_power_of_2(n))
    return out


class Scale(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, w, fault):
        ctx.save_for_backward(x, w)
        ctx.fault = fault
        return scale_rows(
            x, x.stride(), w, 1 if fault == "weight's stride ignored" else w.stride(0)
        )

    @staticmethod
    def backward(ctx, grad):
        x, w = ctx.saved_tensors
        strides = {
            "gradient taken for contiguous": (x.shape[1], 1),
            "input's strides for the gradient": x.stride(),
        }.get(ctx.fault, grad.stride())
        return scale_rows(grad, strides, w, w.stride(0)), (grad * x).sum(0), None


def scale(x, w, fault=None):
    return Scale.apply(x, w, fault)


@triton.jit
def _lookup(table, ids, out, n, row, column, id_step, BLOCK: tl.constexpr):
    i, j = tl.program_id(0), tl.arange(0, BLOCK)
    start = table + tl.load(ids + i * id_step) * row
    tl.store(out + i * n + j, tl.load(start + j * column, j < n), j < n)


def lookup(table, ids, fault=None):
    (_, n), (count,), (row, column) = table.shape, ids.shape, table.stride()
    out, step = (
        table.new_empty(count, n),
        1 if fault == "indices' stride ignored" else ids.stride(0),
    )
    row = max(row, 1) if fault == "zero stride clamped" else row
    _lookup[(count,)](table, ids, out, n, row, column, step, triton.next_power_of_2(n))
    return out


@triton.jit
def _fill(out, value, n, row, column, BLOCK: tl.constexpr):
    i, j = tl.program_id(0), tl.arange(0, BLOCK)
    tl.store(out + i * row + j * column, value * (i * n + j), j < n)


def fill_(out, fault=None):
    m, n = out.shape
    written = out.contiguous() if fault == "writes to a copy" else out
    strides = (n, 1) if fault == "output taken for contiguous" else written.stride()
    _fill[(m,)](written, 0.5, n, *strides, triton.next_power_of_2(n))


@triton.jit
def _column_sums(x, out, n, row, column, out_step, BLOCK: tl.constexpr):
    i, j = tl.program_id(0), tl.arange(0, BLOCK)
    tl.atomic_add(out + j * out_step, tl.load(x + i * row + j * column, j < n), j < n)


def column_sums(x, fault=None):
    (m, n), step = x.shape, x.stride(1) if fault == "input's stride for the sums" else 1
    out = torch.zeros(n, device=x.device)
    _column_sums[(m,)](x.float(), out, n, *x.float().stride(), step, triton.next_power_of_2(n))
    return out


@triton.jit
def _transpose(x, out, m, n, row, column, CHECKED: tl.constexpr):
    i, j = tl.program_id(0) * 16, tl.program_id(1) * 16
    source = tl.make_block_ptr(x, (m, n), (row, column), (i, j), (16, 16), (1, 0))
    tile = tl.load(source, boundary_check=CHECKED)
    target = tl.make_block_ptr(out, (n, m), (m, 1), (j, i), (16, 16), (1, 0))
    tl.store(target, tl.trans(tile), boundary_check=(0, 1))


def transpose(x, fault=None):
    (m, n), (row, column) = x.shape, x.stride()
    out, column = x.new_empty(n, m), 1 if fault == "block with a unit stride" else column
    checked = (1,) if fault == "one boundary unchecked" else (0, 1)
    _transpose[triton.cdiv(m, 16), triton.cdiv(n, 16)](x, out, m, n, row, column, checked)
    return out


@triton.jit
def _decay(a, b, c, d):
    return a * c, b * c + d


@triton.jit
def _recur(x, out, n, batch, row, column, BLOCK: tl.constexpr):
    b, i, j = tl.program_id(0), tl.program_id(1), tl.arange(0, BLOCK)
    values = tl.load(x + b * batch + i * row + j * column, j < n, 0).to(tl.float32)
    _, sums = tl.associative_scan((tl.full((BLOCK,), 0.5, tl.float32), values), 0, _decay)
    tl.store(out + (b * tl.num_programs(1) + i) * n + j, sums, j < n)


def recur(x, fault=None):
    (b, m, n), (batch, row, column), out = x.shape, x.stride(), x.new_empty(x.shape)
    batch = m * row if fault == "batch merged with the rows" else batch
    _recur[b, m](x, out, n, batch, row, column, triton.next_power_of_2(n))
    return out


@triton.jit
def _argmax(x, out, n, row, column, BLOCK: tl.constexpr):
    i, j = tl.program_id(0), tl.arange(0, BLOCK)
    tl.store(out + i, tl.argmax(tl.load(x + i * row + j * column, j < n, -float("inf")), 0))


def argmax(x, fault=None):
    (m, n), out = x.shape, x.new_empty(len(x), dtype=torch.int64)
    assert n > 0
    if fault == "storage offset dropped":
        x = x.new_empty(0).set_(x.untyped_storage(), 0, x.shape, x.stride())
    _argmax[(m,)](x, out, n, *x.stride(), triton.next_power_of_2(n))
    return out


@triton.jit
def _take(x, index, out, n, row, step, BLOCK: tl.constexpr):
    i, j = tl.program_id(0), tl.arange(0, BLOCK)
    columns = tl.load(index + i * n + j, j < n, 0)
    tl.store(out + i * n + j, tl.load(x + i * row + columns * step, j < n), j < n)


def gather(x, index, fault=None):
    """Passes a view whose strides leave the gathered dim to the kernel."""
    (m, n), out = index.shape, x.new_empty(index.shape)
    assert x.dim() == 2 and len(x) == m and int(index.max()) < x.shape[1]
    rows = x.as_strided((m, n), (x.stride(0), 0))
    _take[(m,)](rows, index.contiguous(), out, n, *x.stride(), triton.next_power_of_2(n))
    return out


class Entry(NamedTuple):
    function: functools.partial
    args: tuple
    grad: bool


def entries(function, args, *faults, grad=False):
    for fault in (None, *faults):
        name = function.__name__ + f": {fault}" * bool(fault)
        yield name, Entry(functools.partial(function, fault=fault), args, grad)


def real(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape)))


ZOO = dict(
    [
        *entries(
            add,
            (real(4, 6), real(4, 6) * 2),
            "no load mask",
            "store mask off by one",
            "taken for contiguous",
            "reshape taken for a copy",
        ),
        *entries(gated_tanh, (real(4, 6).bfloat16(),), "empty_like keeps the order"),
        *entries(
            softmax,
            (real(3, 6),),
            "pitch taken for the width",
            "unit column stride",
            "input's pitch for the output",
        ),
        *entries(
            matmul,
            (real(4, 6), real(6, 5)),
            "one config assumes a unit stride",
            "inner dim unmasked",
            "either contiguous or transposed",
            "strides read before the copy",
        ),
        *entries(
            scale,
            (real(3, 6), real(6)),
            "weight's stride ignored",
            "gradient taken for contiguous",
            "input's strides for the gradient",
            grad=True,
        ),
        *entries(
            lookup,
            (real(5, 6), torch.tensor([3, 0, 4])),
            "indices' stride ignored",
            "zero stride clamped",
        ),
        *entries(fill_, (torch.zeros(3, 6),), "writes to a copy", "output taken for contiguous"),
        *entries(column_sums, (real(3, 6),), "input's stride for the sums"),
        *entries(transpose, (real(4, 6),), "block with a unit stride", "one boundary unchecked"),
        *entries(recur, (real(2, 2, 6),), "batch merged with the rows"),
        *entries(argmax, (real(3, 6),), "storage offset dropped"),
        *entries(gather, (real(3, 6), torch.tensor([[5, 0], [2, 4], [1, 3]]))),
    ]
)
