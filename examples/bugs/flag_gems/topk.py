"""FlagGems 5.0.2: `topk` ignores the strides of its input."""

import torch

import layoutfuzz

layoutfuzz.emulate_gpu()  # leave this out on a GPU
import flag_gems  # noqa: E402


def run(x):
    return flag_gems.topk(x, 2)[0]


x = torch.arange(1.0, 13, device="cuda").reshape(2, 6)[:, 1::2]
expected = run(x.contiguous())
torch.testing.assert_close(run(x), expected)
