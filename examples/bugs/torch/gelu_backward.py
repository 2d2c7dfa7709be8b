"""PyTorch 2.14.1: the backward pass of `gelu` raises a oneDNN error on a gradient with a step and
an odd pitch."""

import torch
import torch.nn.functional as F


def run(gradient):
    return torch.autograd.grad(F.gelu(x), x, gradient)


torch.manual_seed(0)
x = torch.rand(10, 10, requires_grad=True)
gradient = torch.rand(999).as_strided((10, 10), (11, 2))
expected = run(gradient.clone(memory_format=torch.contiguous_format))
torch.testing.assert_close(run(gradient), expected, rtol=1e-3, atol=1e-3)
