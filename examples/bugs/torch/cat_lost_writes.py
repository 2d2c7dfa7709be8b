"""PyTorch 2.14.1: `cat` and `stack` lose writes if `out` has a size-1 dim with an unusual
stride."""

import torch


def run(out):
    return torch.cat([x], -1, out=out)


torch.manual_seed(0)
x = torch.rand(2, 3, 1)
out = torch.rand(999).as_strided((2, 3, 1), (3, 1, 9))
expected = run(out.clone(memory_format=torch.contiguous_format))
torch.testing.assert_close(run(out), expected, rtol=1e-3, atol=1e-3)
