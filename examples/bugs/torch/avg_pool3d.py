"""PyTorch 2.14.1: `avg_pool3d` is wrong if `out` is transposed."""

import torch
import torch.nn.functional as F


def run(out):
    return F.avg_pool3d(x, 2, 1, out=out)


torch.manual_seed(0)
x = torch.rand(1, 2, 3, 3, 3)
out = torch.zeros(1, 2, 2, 2, 2).mT
expected = run(out.clone(memory_format=torch.contiguous_format))
torch.testing.assert_close(run(out), expected, rtol=1e-3, atol=1e-3)
