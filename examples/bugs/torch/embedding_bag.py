"""PyTorch 2.14.1: `embedding_bag` with no bags crashes on a transposed weight."""

import torch
import torch.nn.functional as F


def run(weight):
    return F.embedding_bag(indices, weight, offsets)


torch.manual_seed(0)
indices, offsets = torch.tensor([0, 1]), torch.tensor([]).long()
weight = torch.rand(2, 2).T
expected = run(weight.clone(memory_format=torch.contiguous_format))
torch.testing.assert_close(run(weight), expected, rtol=1e-3, atol=1e-3)
