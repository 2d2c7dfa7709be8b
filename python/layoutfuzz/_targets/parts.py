"""Splits more operands than a signature holds into parts, each of which becomes a target.

The first parts take the operands in turns. A fault may need two operands to vary together, so
further parts are chosen greedily: each time, add the operand that makes the most new pairs.
"""

import itertools
from collections.abc import Sequence

MOST_PAIRING_PARTS = 32

Pair = tuple[int, int]


def in_turns(operands: range, room: int) -> list[list[int]]:
    return [list(operands[start : start + room]) for start in range(0, len(operands), room)]


def pairing_parts(
    count: int, room: int, earlier: Sequence[Sequence[int]], written: Sequence[int]
) -> tuple[list[list[int]], list[Pair]]:
    """Further parts, so that any two operands vary together; and the pairs that still do not.

    A written operand is compared only in a part that has it, so a few of them are in every part.
    """
    shared = set(written) if len(written) <= room // 3 else set()
    partners = [set(range(count)) - {i} for i in range(count)]  # that share no part with it yet

    def cover(part: set[int]) -> None:
        for i in part:
            partners[i] -= part

    for given in earlier:
        if shared.issubset(given):
            cover(set(given))
    parts: list[list[int]] = []
    while room > 1 and any(partners) and len(parts) < MOST_PAIRING_PARTS:
        part = {*shared, max(range(count), key=lambda i: len(partners[i]))}
        while len(part) < room:
            gain = {
                i: (len(partners[i] & part), len(partners[i]))
                for i in range(count)
                if partners[i] and i not in part
            }
            if not gain:
                break
            part.add(max(gain, key=gain.__getitem__))
        cover(part)
        parts.append(sorted(part))
    covered = {pair for part in earlier for pair in itertools.combinations(part, 2)}
    apart = [(i, j) for i in range(count) for j in sorted(partners[i]) if i < j]
    return parts, [pair for pair in apart if pair not in covered]
