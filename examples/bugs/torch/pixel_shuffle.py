"""PyTorch 2.14.1: `pixel_shuffle` at rank 5 rejects a size-1 dim of stride 1."""

import torch
import torch.nn.functional as F


def run(x):
    return F.pixel_shuffle(x, 2)


torch.manual_seed(0)
x = torch.rand(999).as_strided((1, 1, 4, 1, 1), (4, 1, 1, 1, 1))
expected = run(x.clone(memory_format=torch.contiguous_format))
torch.testing.assert_close(run(x), expected, rtol=1e-3, atol=1e-3)
