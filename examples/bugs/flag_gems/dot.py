"""FlagGems 5.0.2: `dot` ignores the strides of both vectors."""

import torch

import layoutfuzz

layoutfuzz.emulate_gpu()  # leave this out on a GPU
import flag_gems  # noqa: E402


def run(x):
    return flag_gems.dot(x, x.contiguous())


x = torch.arange(8.0, device="cuda")[::2]
expected = run(x.contiguous())
torch.testing.assert_close(run(x), expected)
