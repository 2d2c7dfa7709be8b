"""PyTorch 2.14.1: the backward pass of `max_unpool2d` and `max_unpool3d` raises a view error on
permuted indices."""

import torch
import torch.nn.functional as F


def run(indices):
    return torch.autograd.grad(F.max_unpool2d(x, indices, 2), x, torch.ones(1, 1, 4, 4))


torch.manual_seed(0)
x = torch.rand(1, 1, 2, 2, requires_grad=True)
indices = torch.tensor([[[[0, 8], [2, 10]]]]).mT
expected = run(indices.clone(memory_format=torch.contiguous_format))
torch.testing.assert_close(run(indices), expected, rtol=1e-3, atol=1e-3)
