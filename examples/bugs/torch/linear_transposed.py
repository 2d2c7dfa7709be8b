"""PyTorch 2.14.1: `linear` raises a shape error if `out` is transposed."""

import torch
import torch.nn.functional as F


def run(out):
    return F.linear(x, weight, bias, out=out)


torch.manual_seed(0)
x, weight, bias = torch.rand(2, 3, 4), torch.rand(8, 4), torch.ones(8)
out = torch.zeros(2, 8, 3).mT
expected = run(out.clone(memory_format=torch.contiguous_format))
torch.testing.assert_close(run(out), expected, rtol=1e-3, atol=1e-3)
