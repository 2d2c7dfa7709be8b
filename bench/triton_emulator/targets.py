"""The calls of calls.py as a SOURCE. $LIBRARIES may name some of its libraries."""

import os

import torch
from calls import LIBRARIES
from torch.utils._pytree import tree_leaves

import layoutfuzz

layoutfuzz.emulate_gpu()
for library in os.environ.get("LIBRARIES", "").split() or LIBRARIES:
    torch.manual_seed(0)
    for call in LIBRARIES[library]():
        grad = any(getattr(x, "requires_grad", False) for x in tree_leaves(call.args))
        layoutfuzz.example(call.function, call.args, call.kwargs, name=call.name, grad=grad)
