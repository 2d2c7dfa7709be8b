"""Applies the operators at every mark, and draws a sample of the mutants."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass

from .catalog import Original
from .operators import MARKS, OPERATORS, Edit

_MARK = re.compile(rf"\b({'|'.join(MARKS)})\(")


@dataclass(frozen=True)
class Mutant:
    original: Original
    number: int  # among all the mutants of the original, so that it is the same in every sample
    line: int  # in the kernel's file
    edit: Edit
    strided: str  # the mutated function

    @property
    def name(self) -> str:
        return f"{self.original.name}_{self.number:03}"


def _arguments(text: str, start: int) -> tuple[list[str], int]:
    """The arguments that begin at `start`, and the position after their closing bracket."""
    arguments, depth = [], 0
    for position in range(start, len(text)):
        if depth == 0 and text[position] in ",)":
            arguments.append(text[start:position].strip())
            start = position + 1
            if text[position] == ")":
                return [argument for argument in arguments if argument], start
        depth += {"(": 1, ")": -1}.get(text[position], 0)
    raise ValueError(f"a mark's bracket is never closed in:\n{text}")


def every_mutant(original: Original) -> Iterator[Mutant]:
    packed, strided = original.paths()
    number = 0
    for mark in _MARK.finditer(strided):
        arguments, end = _arguments(strided, mark.end())
        before, after = strided[: mark.start()], strided[end:]
        line = (packed + before).count("\n") + 1
        for edit in MARKS[mark[1]](original, *arguments):
            number += 1
            yield Mutant(original, number, line, edit, before + edit.replacement + after)


def sample(original: Original, count: int, draw: int) -> list[Mutant]:
    """Takes from the operators in turn. Else wrong strides, many and easy, would fill it."""
    chance = random.Random(f"{original.name} {draw}")
    mutants = list(every_mutant(original))
    chance.shuffle(mutants)
    groups = [[m for m in mutants if m.edit.operator == operator] for operator in OPERATORS]
    chance.shuffle(groups)
    in_turns = [
        group[turn] for turn in range(len(mutants)) for group in groups if turn < len(group)
    ]
    return sorted(in_turns[:count], key=lambda mutant: mutant.number)
