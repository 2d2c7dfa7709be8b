"""PyTorch 2.14.1: `median` and `nanmedian` return a neighbour in memory if the stride is 0."""

import torch


def run(x):
    return x.median(0).values


x = torch.tensor([5.0, 1.0])[:1].expand(2)
expected = run(x.clone(memory_format=torch.contiguous_format))
torch.testing.assert_close(run(x), expected, rtol=1e-3, atol=1e-3)
