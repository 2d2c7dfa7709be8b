"""Sentences about what a target's cases cannot check."""

from collections.abc import Mapping, Sequence

from .._core import LIMITS, encode

MOST_NAMED, LONGEST = 4, 400


def listed(names: Sequence[str]) -> str:
    shown = [name if len(name) <= 60 else f"...{name[-57:]}" for name in names[:MOST_NAMED]]
    more = len(names) - len(shown)
    return ", ".join(shown) + f" and {more} more" * (more > 0)


def sentences(form: str, reasons: Mapping[str, str]) -> list[str]:
    """One for each reason, with the names that have it in place of the {} of `form`."""
    names: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        names.setdefault(reason, []).append(name)
    return [f"{form.format(listed(group))}: {reason}." for reason, group in names.items()]


def packed(warnings: Sequence[str]) -> bytes:
    """A sentence a line, for the core. Those that it has no room for are counted."""
    lines = [" ".join(warning.split()) for warning in warnings]
    lines = [line if len(line) <= LONGEST else f"{line[:LONGEST]}..." for line in lines]
    for kept in range(len(lines), -1, -1):
        rest = [f"{len(lines) - kept} more warnings are not shown."] * (kept < len(lines))
        text = encode("".join(f"{line}\n" for line in lines[:kept] + rest))
        if len(text) < LIMITS.MAX_WARNINGS:
            break
    return text
