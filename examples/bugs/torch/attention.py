"""PyTorch 2.14.1: `scaled_dot_product_attention` is wrong on an overlapping query."""

import torch
import torch.nn.functional as F


def run(query):
    return F.scaled_dot_product_attention(query, key, value)


torch.manual_seed(0)
key, value = torch.randn(2, 4, 4, 3, 8)
query = torch.rand(999).as_strided((4, 4, 3, 8), (1, 1, 1, 1))
expected = run(query.clone(memory_format=torch.contiguous_format))
torch.testing.assert_close(run(query), expected, rtol=1e-3, atol=1e-3)
