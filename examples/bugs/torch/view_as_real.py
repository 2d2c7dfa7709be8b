"""PyTorch 2.14.1: the backward pass of `view_as_real` raises on a gradient at an odd offset."""

import torch


def run(gradient):
    return torch.autograd.grad(torch.view_as_real(x), x, gradient)


torch.manual_seed(0)
x = torch.rand(3, dtype=torch.cfloat, requires_grad=True)
gradient = torch.rand(7)[1:].view(3, 2)
expected = run(gradient.clone(memory_format=torch.contiguous_format))
torch.testing.assert_close(run(gradient), expected, rtol=1e-3, atol=1e-3)
