"""PyTorch 2.14.1: the backward pass of batch norm reads the gaps of a weight with a step."""

import torch


def run(weight):
    y = torch.native_batch_norm(x, weight, None, None, None, True, 0.5, 0.5)[0]
    return torch.autograd.grad(y, x, gradient)


torch.manual_seed(0)
x = torch.rand(3, 3, 4, 2).permute(0, 3, 1, 2).requires_grad_()
gradient = torch.rand_like(x)
weight = torch.tensor([1.0, 9.0, 2.0])[::2]
expected = run(weight.clone(memory_format=torch.contiguous_format))
torch.testing.assert_close(run(weight), expected, rtol=1e-3, atol=1e-3)
