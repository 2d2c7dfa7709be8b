"""PyTorch 2.14.1: `linear` changes the strides of an `out` with a step, and writes into its
gaps."""

import torch
import torch.nn.functional as F


def run(out):
    F.linear(x, weight, bias, out=out[:])
    return out


torch.manual_seed(0)
x, weight, bias = torch.rand(3), torch.rand(4, 3), torch.ones(4)
out = torch.zeros(8)[::2]
expected = run(out.clone(memory_format=torch.contiguous_format))
torch.testing.assert_close(run(out), expected, rtol=1e-3, atol=1e-3)
