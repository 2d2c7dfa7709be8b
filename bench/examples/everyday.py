"""A broad sample of calls to PyTorch, NumPy and SciPy, each with the example that a user would type
in a test: small, contiguous, often dull, and often with a precondition on its values.

It leaves out the functions that docs/real-bugs.md lists, and those that depend on layout by
definition. Nothing is left out for being hard to fuzz, so a few calls draw random numbers or have
more than one right answer.
"""

from . import everyday_numpy, everyday_scipy, everyday_torch
from .call import Call


def calls() -> list[Call]:
    """Returns new arguments each time, with the same values."""
    return everyday_torch.calls() + everyday_numpy.calls() + everyday_scipy.calls()
