"""FlagGems 5.0.2: `amax` over all dims reads a view with gaps as if it were contiguous."""

import torch

import layoutfuzz

layoutfuzz.emulate_gpu()  # leave this out on a GPU
import flag_gems  # noqa: E402


def run(x):
    return flag_gems.amax(x)


x = torch.arange(1.0, 13, device="cuda").reshape(2, 6)[:, 1::2]
expected = run(x.contiguous())
torch.testing.assert_close(run(x), expected)
