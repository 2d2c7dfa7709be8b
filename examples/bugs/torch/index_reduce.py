"""PyTorch 2.14.1: `index_reduce` writes over the stack if a `bfloat16` source is broadcast."""

import torch


def run(source):
    return x.index_reduce(1, torch.arange(10) % 5, source, "prod")


torch.manual_seed(0)
x = torch.rand(5, 5).bfloat16()
source = torch.rand(1).bfloat16().expand(5, 10)
expected = run(source.clone(memory_format=torch.contiguous_format))
torch.testing.assert_close(run(source), expected, rtol=1e-3, atol=1e-3)
