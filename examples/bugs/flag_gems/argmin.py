"""FlagGems 5.0.2: `argmin` over all dims gives a place in memory, and not an index."""

import torch

import layoutfuzz

layoutfuzz.emulate_gpu()  # leave this out on a GPU
import flag_gems  # noqa: E402


def run(x):
    return flag_gems.argmin(x)


x = torch.tensor([[5.0, 9, 1], [0, 3, 7]], device="cuda").T
expected = run(x.contiguous())
torch.testing.assert_close(run(x), expected)
