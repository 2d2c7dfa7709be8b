"""PyTorch 2.14.1: `narrow_copy` is wrong if `out` is transposed."""

import torch


def run(out):
    return torch.narrow_copy(x, 0, 0, 2, out=out)


torch.manual_seed(0)
x = torch.rand(2, 2)
out = torch.zeros(2, 2).T
expected = run(out.clone(memory_format=torch.contiguous_format))
torch.testing.assert_close(run(out), expected, rtol=1e-3, atol=1e-3)
