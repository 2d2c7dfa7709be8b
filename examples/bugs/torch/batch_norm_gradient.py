"""PyTorch 2.14.1: the backward pass of batch norm is wrong on a channels-last gradient whose
size-1 dim has stride 1."""

import torch
import torch.nn.functional as F


def run(gradient):
    return torch.autograd.grad(F.batch_norm(x, None, None, training=True), x, gradient)


torch.manual_seed(0)
x = torch.rand(1, 2, 3, 4, requires_grad=True)
gradient = torch.rand(999).as_strided((1, 2, 3, 4), (1, 1, 8, 2))
expected = run(gradient.clone(memory_format=torch.contiguous_format))
torch.testing.assert_close(run(gradient), expected, rtol=1e-3, atol=1e-3)
