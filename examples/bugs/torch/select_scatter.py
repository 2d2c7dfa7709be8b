"""PyTorch 2.14.1: `select_scatter`, `slice_scatter` and `diagonal_scatter` are wrong on
overlapping input."""

import torch


def run(x):
    return torch.select_scatter(x, row, 0, 0)


torch.manual_seed(0)
row = torch.rand(2)
x = torch.rand(4).unfold(0, 2, 1)
expected = run(x.clone(memory_format=torch.contiguous_format))
torch.testing.assert_close(run(x), expected, rtol=1e-3, atol=1e-3)
