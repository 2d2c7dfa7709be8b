"""bf16 and the 8-bit floats, which the interpreter holds as unsigned integers."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch

# By Triton's name: PyTorch's dtype, and that of the integers.
NARROW = {
    "bf16": (torch.bfloat16, torch.uint16),
    "fp8e4nv": (torch.float8_e4m3fn, torch.uint8),
    "fp8e5": (torch.float8_e5m2, torch.uint8),
}


def widened(data: Any, name: str) -> Any:
    """Numbers on which NumPy can compute. Those of any other dtype stay as they are."""
    if name not in NARROW or data.dtype.kind != "u":
        return data
    return torch.from_numpy(np.array(data)).view(NARROW[name][0]).float().numpy()


def narrowed(numbers: Any, name: str) -> Any:
    """Rounded to the nearest. As on a GPU, 8-bit floats saturate."""
    dtype, integers = NARROW[name]
    if name != "bf16":
        numbers = np.clip(numbers, torch.finfo(dtype).min, torch.finfo(dtype).max)
    return torch.from_numpy(np.array(numbers, np.float32)).to(dtype).view(integers).numpy()
