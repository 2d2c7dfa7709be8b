"""Liger Kernel 0.8.7: the gradient of `liger_cross_entropy` is wrong if the last stride of the
logits is not 1."""

import torch

import layoutfuzz

layoutfuzz.emulate_gpu()  # leave this out on a GPU
import liger_kernel.transformers.functional as liger  # noqa: E402


def run(x):
    x = x.clone().requires_grad_()  # which keeps the order of the dims
    liger.liger_cross_entropy(x, torch.tensor([0, 1, 1], device="cuda")).backward()
    return x.grad


x = torch.tensor([[5.0, 9, 1], [0, 3, 7]], device="cuda").T
expected = run(x.contiguous())
torch.testing.assert_close(run(x), expected)
