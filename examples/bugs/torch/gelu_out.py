"""PyTorch 2.14.1: `gelu` loses writes if `out` has padded rows."""

import torch
import torch.nn.functional as F


def run(out):
    return F.gelu(x, out=out)


torch.manual_seed(0)
x = torch.rand(2, 2)
out = torch.zeros(2, 3)[:, :2]
expected = run(out.clone(memory_format=torch.contiguous_format))
torch.testing.assert_close(run(out), expected, rtol=1e-3, atol=1e-3)
