"""FlagGems 5.0.2: `min` reads a view with gaps as if it were contiguous."""

import torch

import layoutfuzz

layoutfuzz.emulate_gpu()  # leave this out on a GPU
import flag_gems  # noqa: E402


def run(x):
    return flag_gems.min(x)


x = torch.tensor([[5.0, 0, 6, 0], [7, 0, 8, 0]], device="cuda")[:, ::2]
expected = run(x.contiguous())
torch.testing.assert_close(run(x), expected)
