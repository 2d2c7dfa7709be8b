"""Runs once for each pinned release, which PYTHONPATH selects."""

import deepspeed
import torch
from deepspeed.runtime.sequence_parallel.ulysses_sp import TiledFusedLogitsLoss
from helpers import findings

HAS_THE_BUG = {"0.19.5": True, "0.20.3": False}


def shard_loss(head, x, labels):
    return torch.nn.functional.cross_entropy(head(x), labels, reduction="sum")


def tiled_loss(head, x, labels):
    return TiledFusedLogitsLoss.apply(shard_loss, head, x, labels, None, 2, [head.weight], "sum")


def test_the_tiled_loss_bug_is_found_until_it_is_fixed():
    torch.manual_seed(0)
    x = torch.randn(2, 3, 4, requires_grad=True)
    arguments = torch.nn.Linear(4, 5, bias=False), x, torch.tensor([[0, 4, 2], [1, 3, 3]])
    for grad in (False, True):
        found = findings(tiled_loss, arguments, grad=grad)
        assert all(f.verdict == "refused" and "view size" in f.detail for f in found)
        blamed = {operand for finding in found for operand in finding.operands}
        assert blamed == ({"x", "labels"} if HAS_THE_BUG[deepspeed.__version__] else set())
