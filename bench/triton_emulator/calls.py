"""An everyday call of each of many operators of three Triton libraries."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch


class Call(NamedTuple):
    name: str
    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    reference: Callable[..., Any] | None = None  # PyTorch's own operator


def real(*shape: int) -> Any:
    return torch.randn(shape)


def learnt(*shape: int) -> Any:
    return torch.randn(shape).requires_grad_()


def probabilities(*shape: int) -> Any:
    return torch.randn(shape).softmax(-1)


def labels(count: int, *shape: int) -> Any:
    return torch.randint(count, shape)


def caller(module: str, prefix: str = "") -> Callable[..., Call]:
    def call(name: str, *args: Any, **kwargs: Any) -> Call:
        found = importlib.import_module(module)
        for step in (prefix + name).split("."):
            found = getattr(found, step)
        function: Any = found
        return Call(f"{module}.{prefix}{name}", function, args, kwargs)

    return call


def liger() -> Iterator[Call]:
    """All of liger_kernel.transformers.functional but one, which needs a process group."""
    op = caller("liger_kernel.transformers.functional", "liger_")

    def rows() -> Any:
        return learnt(4, 6)

    def logs() -> Any:
        return probabilities(4, 6).log().requires_grad_()

    def coefficients() -> tuple[Any, ...]:
        return learnt(32, 8), learnt(8), learnt(), learnt(), learnt()

    yield op("attn_res", learnt(3, 1, 2, 8), learnt(8), learnt(8))
    yield op("cross_entropy", rows(), labels(6, 4))
    yield op("dyt", rows(), learnt(1), learnt(6), learnt(6))
    yield op("fused_add_rms_norm", rows(), rows(), learnt(6), 1e-6)
    yield op("fused_linear_cross_entropy", rows(), learnt(5, 6), labels(5, 4))
    yield op("fused_linear_jsd", rows(), learnt(5, 6), real(4, 3), real(5, 3))
    yield op("fused_linear_kl_div", rows(), learnt(5, 6), probabilities(4, 5))
    sampled = labels(5, 2, 3), torch.ones(2, 3), real(2), -torch.rand(2, 3)
    best = probabilities(2, 3, 5).log().topk(2)
    yield op(
        "fused_linear_score_centering", learnt(2, 3, 6), learnt(5, 6), *sampled, best[1], best[0]
    )
    yield op("fused_neighborhood_attention", *(learnt(1, 2, 5, 16) for _ in "qkv"), kernel_size=3)
    yield op("geglu", rows(), rows())
    yield op("group_norm", learnt(2, 4, 3), learnt(4), learnt(4), 4, 2, 1e-6)
    yield op("jsd", logs(), logs().detach())
    yield op("kl_div", logs(), probabilities(4, 6))
    yield op("layer_norm", rows(), learnt(6), learnt(6), 1e-6)
    streams = learnt(3, 2, 16)
    yield op("mhc_apply", streams, learnt(3, 16), learnt(3, 2), learnt(3, 2), learnt(3, 2, 2))
    yield op("mhc_coeffs", streams, *coefficients(), allow_fp32=True, tmax=2)
    yield op("mhc_forward", streams, torch.tanh, *coefficients(), allow_fp32=True, tmax=2)
    yield op("mhc_post_res", streams, learnt(3, 16), learnt(3, 2), learnt(3, 2, 2))
    yield op("mhc_pre", streams, learnt(3, 2))
    yield op("modulated_rms_norm", rows(), learnt(6), rows(), rows())
    yield op("multi_token_attention", learnt(1, 2, 4, 4), learnt(2, 2, 3, 3), padding=1)
    yield op("poly_norm", rows(), learnt(3), learnt())
    heads = learnt(1, 2, 3, 12), learnt(1, 2, 3, 12)
    yield op("qwen2vl_mrope", *heads, real(3, 1, 3, 12), real(3, 1, 3, 12), [2, 2, 2])
    yield op("relu_squared", rows())
    yield op("rms_norm", rows(), learnt(6), 1e-6)
    yield op("rope", *heads, real(1, 3, 12), real(1, 3, 12))
    yield op("softmax", rows())
    yield op("sparsemax", rows())
    yield op("swiglu", rows(), rows())
    yield op("tvd", probabilities(4, 6).requires_grad_(), probabilities(4, 6))


def fla() -> Iterator[Call]:
    op = caller("fla.ops")

    def heads() -> Any:
        return torch.nn.functional.normalize(real(1, 5, 2, 16), dim=-1).requires_grad_()

    def gates(*last: int) -> Any:
        return (-torch.rand(1, 5, 2, *last)).requires_grad_()

    def rates() -> Any:
        return torch.rand(1, 5, 2).requires_grad_()

    def attention(name: str, **kwargs: Any) -> Call:
        return op(name, heads(), heads(), heads(), **kwargs)

    for form in ("chunk", "fused_chunk", "fused_recurrent", "parallel"):
        yield attention(f"{form}_retention")
        yield attention(f"{form}_simple_gla", g=gates())
    for form in ("chunk", "fused_chunk", "fused_recurrent"):
        yield attention(f"{form}_linear_attn", normalize=False)
    for form in ("chunk", "fused_recurrent"):
        yield attention(f"{form}_lightning_attn", layer_idx=1, num_layers=4)
        yield op(f"{form}_gla", heads(), heads(), heads(), gates(16))
        yield op(f"{form}_rwkv6", heads(), heads(), heads(), gates(16), learnt(2, 16))
    yield attention("chunk_gated_delta_rule", g=gates(), beta=rates())
    yield attention("chunk_kda", g=gates(16), beta=rates())
    yield attention("fused_recurrent_delta_rule", beta=rates())
    yield op("fused_recurrent_hgrn", learnt(1, 5, 8), (-torch.rand(1, 5, 8)).requires_grad_())
    yield attention("parallel_attn")
    yield attention("parallel_based")
    yield attention("parallel_forgetting_attn", g=gates())
    op = caller("fla.modules.activations")
    for name in ("logsigmoid", "sigmoid", "swish"):
        yield op(name, learnt(4, 6))
    yield op("swiglu", learnt(4, 6), learnt(4, 6))
    op = caller("fla.modules.causal_conv1d")
    yield op("causal_conv1d", learnt(2, 5, 8), learnt(8, 4), learnt(8))
    yield op("causal_conv1d_update", real(2, 8), real(2, 8, 4), weight=real(8, 4))
    yield caller("fla.modules.norm.l2norm")("l2norm", learnt(4, 6))
    op = caller("fla.modules.norm.layernorm")
    yield op("layer_norm", learnt(4, 6), learnt(6), learnt(6))
    yield op("rms_norm", learnt(4, 6), learnt(6), None)
    yield caller("fla.modules.rotary")("rotary_embedding", heads(), real(5, 8), real(5, 8))
    yield caller("fla.modules.token_shift")("token_shift", learnt(2, 5, 8))
    op = caller("fla.modules.fused_cross_entropy")
    yield op("cross_entropy_loss", learnt(4, 6), labels(6, 4))


def flag_gems() -> Iterator[Call]:
    """These have no backward pass of their own: the library has separate operators for those."""
    gems = caller("flag_gems")

    def op(name: str, *args: Any, like: str = "") -> Call:
        reference = getattr(torch, like or name, None) or getattr(torch.ops.aten, like or name)
        return gems(name, *args)._replace(reference=reference)

    for name in "abs cos erf exp gelu isnan neg relu sigmoid silu sin tanh triu".split():
        yield op(name, real(4, 6))
    for name in "amax argmax argmin max mean min prod sum".split():
        yield op(name, real(4, 6))
    for name in "add maximum minimum mul remainder sub".split():
        yield op(name, real(4, 6), real(4, 6))
    for name in "cumsum log_softmax softmax".split():
        yield op(name, real(4, 6), 1)
    for name in "sigmoid_backward silu_backward tanh_backward gelu_backward".split():
        yield op(name, real(4, 6), real(4, 6))
    yield op("addmm", real(4, 5), real(4, 6), real(6, 5))
    yield op("bmm", real(2, 4, 6), real(2, 6, 5))
    yield op("cat", [real(4, 6), real(3, 6)], 0)
    yield op("dot", real(6), real(6))
    yield op("embedding", real(5, 6), labels(5, 4))
    yield op("flip", real(4, 6), [1])
    yield op("gather", real(4, 6), 1, labels(6, 4, 3))
    yield op("index_select", real(4, 6), 1, labels(6, 3))
    yield op("kron", real(2, 3), real(3, 2))
    yield op("mm", real(4, 6), real(6, 5))
    yield op("mv", real(4, 6), real(6))
    yield op("topk", real(4, 6), 2)
    yield op("where_self", real(4, 6) > 0, real(4, 6), real(4, 6), like="where")


LIBRARIES = {"liger": liger, "fla": fla, "flag_gems": flag_gems}
