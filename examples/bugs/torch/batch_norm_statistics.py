"""PyTorch 2.14.1: `native_batch_norm` with `out` does not write the statistics of a permuted
input."""

import torch


def run(x):
    out = torch.zeros(5, 5, 5), torch.zeros(5), torch.zeros(5)
    torch.native_batch_norm(x, None, None, None, None, True, 0.5, 0.6, out=out)
    return out


torch.manual_seed(0)
x = torch.rand(5, 5, 5).mT
expected = run(x.clone(memory_format=torch.contiguous_format))
torch.testing.assert_close(run(x), expected, rtol=1e-3, atol=1e-3)
