"""Kernels compute on the emulator what they would on a GPU."""

import itertools
import math

import numpy as np
import pytest
import torch
import triton
import triton.language as tl
from torch.testing import assert_close
from triton.language.extra import libdevice
from triton.tools.tensor_descriptor import TensorDescriptor
from triton_zoo import ZOO, real

import layoutfuzz
from layoutfuzz._emulation import regions
from layoutfuzz._emulation.state import StrayAccess, Unemulated

X, Y = real(8), real(9)[:8]


def mapped(function, *tensors, dtype=None):
    """Runs a function of two blocks."""
    x, y = tensors[0], tensors[-1]
    out = torch.zeros(x.shape, dtype=dtype or x.dtype, device="cuda")

    @triton.jit
    def kernel(x, y, out, N: tl.constexpr):
        i = tl.arange(0, N)
        tl.store(out + i, function(tl.load(x + i), tl.load(y + i)))

    kernel[(1,)](x, y, out, len(x), num_warps=2)
    return out


@pytest.mark.parametrize(
    "name, expected",
    [
        ("add", torch.add),
        ("softmax", lambda x: x.softmax(1)),
        ("gated_tanh", lambda x: (x.float() / 2).tanh().bfloat16() * x),
        ("matmul", torch.mm),
        ("column_sums", lambda x: x.sum(0)),
        ("transpose", torch.t),
        ("argmax", lambda x: x.argmax(1)),
        ("gather", lambda x, index: x.gather(1, index)),
        ("recur", lambda x: x @ (0.5 ** (torch.arange(6) - torch.arange(6)[:, None])).triu()),
    ],
)
def test_the_zoos_kernels_agree_with_pytorch(name, expected):
    assert_close(ZOO[name].function(*ZOO[name].args), expected(*ZOO[name].args))


@triton.jit
def arithmetic(x, y):
    return tl.where(x < y, -(x * y), x - y)


@triton.jit
def total(x, y):
    return x.sum() + tl.zeros_like(x)


def test_bf16_is_computed_and_rounded_as_a_number():
    x, y = X.bfloat16(), Y.bfloat16()
    assert torch.equal(mapped(arithmetic, x, y), torch.where(x < y, -(x * y), x - y))
    assert_close(mapped(total, x), x.sum().expand(8))
    assert_close(ZOO["matmul"].function(x[:, None], y[None]), x.float().outer(y.float()))


@triton.jit
def first(x, y):
    return x


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float8_e4m3fn, torch.float8_e5m2])
def test_narrow_floats_round_to_the_nearest(dtype):
    assert torch.equal(mapped(first, X, dtype=dtype).float(), X.to(dtype).float())


@triton.jit
def logic(x, y):
    return (x > 0 and y > 0) + 2 * (not x > 0 or y > 1).to(tl.int32) + 4 * (0 < x < 1).to(tl.int32)


@triton.jit
def counted(x, y):
    last, _ = 0, 1
    for i in range(2**30, 2**30 + 1):
        last = i * 4 + i.to(tl.int32) // 2**30
    return min(x, y) * 0 + last


def test_pythons_syntax_means_what_it_does_to_the_compiler():
    expected = ((X > 0) & (Y > 0)) + 2 * ((X <= 0) | (Y > 1)) + 4 * ((X > 0) & (X < 1))
    assert torch.equal(mapped(logic, X, Y), expected.float())
    assert torch.equal(mapped(counted, X, Y), torch.ones(8))


@triton.jit
def types_of(out, small, large, fraction, flag, declared: tl.int64):
    tl.store(out, small.dtype.primitive_bitwidth)
    tl.store(out + 1, large + 1)
    tl.store(out + 2, fraction.to(tl.float64) * 2 + flag.to(tl.int32))
    tl.store(out + 3, declared * 2**30)


def test_scalar_arguments_have_the_compilers_types():
    out = torch.zeros(4, dtype=torch.int64)
    types_of[(1,)](out, 5, 2**32 - 1, 1.5, True, 8)
    assert out.tolist() == [32, 2**32, 4, 2**33]


@triton.jit
def larger(a, b):
    if a > b:
        return a
    return b


@triton.jit
def running_maximum(x, y):
    return tl.associative_scan(x, 0, larger, reverse=True) + tl.reduce(y, 0, larger)


def test_a_combining_function_may_branch():
    assert_close(mapped(running_maximum, X, Y), X.flip(0).cummax(0)[0].flip(0) + Y.max())


@pytest.mark.parametrize(
    "name, expected",
    {
        **{n: getattr(torch, n) for n in "tanh erf erfinv lgamma log1p expm1 asin rsqrt".split()},
        "fast_expf": torch.exp,
        "tgamma": lambda x: torch.tensor([math.gamma(n) for n in x.tolist()]),
        "round": lambda x: (x + 0.5).floor(),
        "float2int_ru": torch.ceil,
        "isnan": torch.zeros_like,
    }.items(),
)
def test_libdevice(name, expected):
    function, x = getattr(libdevice, name), torch.linspace(0.125, 1, 8) - 0.125 * (name != "round")
    x = x.clamp(min=0.1)
    assert_close(mapped(lambda x, y: function(x), x), expected(x))


def test_libdevice_rounds_as_it_is_told_and_names_what_it_lacks():
    down, up = (mapped(f, X, Y).double() for f in (libdevice.div_rd, libdevice.div_ru))
    assert (down < X.double() / Y).all() and (X.double() / Y < up).all()
    bits = mapped(lambda x, y: libdevice.popc(x), torch.tensor([-1, 6], dtype=torch.int32))
    assert bits.tolist() == [32, 2]
    with pytest.raises(Unemulated, match="__nv_jnf"):
        mapped(lambda x, y: libdevice.jn(x.to(tl.int32), y), X)


@triton.jit
def from_table(table, out, n):
    for k in range(2):
        values = tl.load(table + k).to(tl.pointer_type(tl.float32))
        tl.store(out + k, tl.load(values + n))


@triton.jit
def from_either(x, y, out):
    i = tl.arange(0, 2)
    tl.store(out + i, tl.load(tl.where(i == 0, x, y) + 2))


def test_a_pointer_keeps_its_tensor_through_tables_and_choices():
    x, y, out = X.clone(), Y[:3].clone(), torch.zeros(2)
    table = torch.tensor([x.data_ptr(), y.data_ptr()])
    for launch in (lambda: from_table[(1,)](table, out, 2), lambda: from_either[(1,)](x, y, out)):
        out.zero_(), launch()
        assert out.tolist() == [x[2], y[2]]
    with pytest.warns(layoutfuzz.LayoutWarning, match="outside the tensor of y"):
        from_either[(1,)](x, x[4:6], out)


@triton.jit
def doubled_tile(tiles):
    tiles.store([0, 0], tiles.load([0, 0]) * 2)


def test_a_descriptor_is_checked_against_its_tensor():
    x = torch.ones(4, 8)
    doubled_tile[(1,)](TensorDescriptor.from_tensor(x[:, :4], [4, 8]))
    assert x.sum(0).tolist() == [8] * 4 + [4] * 4
    with pytest.raises(StrayAccess, match="in a gap of"), pytest.warns(layoutfuzz.LayoutWarning):
        doubled_tile[(1,)](TensorDescriptor(x[:, :4], [4, 8], [8, 1], [4, 8]))


def test_a_region_holds_exactly_the_elements_of_any_layout():
    chance = np.random.default_rng(0)
    for _ in range(300):
        rank = chance.integers(4)
        shape, strides = chance.integers(0, 4, rank).tolist(), chance.integers(-6, 7, rank).tolist()
        places = {int(np.dot(i, strides)) for i in itertools.product(*map(range, shape))}
        region, tried = (
            regions.Region("", 1000, tuple(shape), tuple(strides), 4),
            np.arange(-40, 40),
        )
        assert set(tried[region.holds(1000 + 4 * tried, 4)].tolist()) == places, region


@triton.autotune([triton.Config({"N": n}) for n in (1, 2, 4)], [])
@triton.jit
def tuned(out, N: tl.constexpr):
    tl.static_assert(N != 2)
    tl.store(out, N)


def test_a_config_that_would_not_compile_is_passed_over():
    out = torch.zeros(3)
    for config in (2, 1, 0):
        layoutfuzz.emulate_gpu(config=config)
        tuned[(1,)](out[config:])
    assert out.tolist() == [1, 4, 4]


def test_tensors_that_ask_for_cuda_live_on_the_cpu_and_pass_for_cuda():
    layer = torch.nn.Linear(2, 2, device="cuda:0").cuda().to("cuda")
    noise = torch.randn(2, device=0, generator=torch.Generator("cuda"))
    with torch.device("cuda"), torch.cuda.device(0), torch.cuda.stream(torch.cuda.Stream()):
        made = [layer(noise), torch.ones(2).to(torch.device("cuda"), torch.half), X.new_ones(2)]
    for x in made:
        assert str(x.device) == "cpu" and x.is_cuda and x.device.type == "cuda"
        assert x.device == torch.device("cuda", 0) and not x.device != torch.device("cuda")
    assert X.device != torch.device("meta") and X.device != "cuda" and {X.device: 1}[X.device]
    assert torch.cuda.is_available() and torch.cuda.get_device_capability() == (8, 0)


def test_an_operator_that_has_only_a_cuda_kernel_runs():
    @torch.library.custom_op("emulated::first", mutates_args=(), device_types="cuda")
    def operator(x: torch.Tensor) -> torch.Tensor:
        return mapped(first, x)

    assert torch.equal(operator(X), X)
