"""PyTorch 2.14.1: `tril`, `triu` and `lu_unpack` lose writes if the batch dims of `out` are
permuted."""

import torch


def run(out):
    return torch.triu(x, out=out)


torch.manual_seed(0)
x = torch.rand(3, 3, 5, 5)
out = torch.rand(999).as_strided((3, 3, 5, 5), (75, 1, 15, 3))
expected = run(out.clone(memory_format=torch.contiguous_format))
torch.testing.assert_close(run(out), expected, rtol=1e-3, atol=1e-3)
