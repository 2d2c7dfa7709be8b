"""PyTorch 2.14.1: `native_batch_norm` is wrong if `out` is channels-last."""

import torch


def run(y):
    out = y, torch.zeros(2), torch.zeros(2)
    torch.native_batch_norm(x, None, None, None, None, True, 0.5, 0.5, out=out)
    return out


torch.manual_seed(0)
x = torch.rand(3, 2, 3, 4)
y = torch.zeros(3, 3, 4, 2).permute(0, 3, 1, 2)
expected = run(y.clone(memory_format=torch.contiguous_format))
torch.testing.assert_close(run(y), expected, rtol=1e-3, atol=1e-3)
