"""PyTorch 2.14.1: `kron` raises a view error on a transposed operand."""

import torch


def run(x):
    return torch.kron(a, x)


torch.manual_seed(0)
a = torch.rand(2, 2)
x = torch.rand(2, 2).T
expected = run(x.clone(memory_format=torch.contiguous_format))
torch.testing.assert_close(run(x), expected, rtol=1e-3, atol=1e-3)
