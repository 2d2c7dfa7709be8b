"""FlagGems 5.0.2: `index_select` ignores the stride of its index."""

import torch

import layoutfuzz

layoutfuzz.emulate_gpu()  # leave this out on a GPU
import flag_gems  # noqa: E402


def run(x):
    return flag_gems.index_select(torch.eye(4, device="cuda"), 1, x)


x = torch.arange(4, device="cuda")[::2]
expected = run(x.contiguous())
torch.testing.assert_close(run(x), expected)
