"""FLA 0.6.2: `causal_conv1d_update` mishandles a cache that is not contiguous."""

import torch

import layoutfuzz

layoutfuzz.emulate_gpu()  # leave this out on a GPU
import fla.modules.causal_conv1d as conv  # noqa: E402


def run(cache):
    x, weight = torch.ones(2, 8, device="cuda"), torch.ones(8, 4, device="cuda")
    cache = cache.clone()  # which keeps the order of the dims
    return conv.causal_conv1d_update(x, cache, weight=weight)[0], cache


cache = torch.arange(64.0, device="cuda").reshape(2, 4, 8).transpose(1, 2)
expected = run(cache.contiguous())
torch.testing.assert_close(run(cache), expected)
