"""torchaudio 2.10.0: `functional.phaser` raises a view error on permuted batch dims."""

import torch
import torchaudio


def run(x):
    return torchaudio.functional.phaser(x, 8000)


torch.manual_seed(0)
x = torch.rand(2, 3, 8).transpose(0, 1)
expected = run(x.clone(memory_format=torch.contiguous_format))
torch.testing.assert_close(run(x), expected, rtol=1e-3, atol=1e-3)
