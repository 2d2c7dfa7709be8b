"""`python_rates.py REPEATS` prints, as JSON, the cases a second of three ways to test layouts.

The baselines do as little as they can: the expected result is computed once, the values never
change, and a case permutes and steps one tensor, calls the function and compares.
"""

import json
import random
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import hypothesis
import numpy
import torch
from hypothesis import strategies

import layoutfuzz

SHAPE = (2, 3, 4, 4)
MOST_STEP = 3


class Subject(NamedTuple):
    function: Callable[..., Any]
    arguments: Sequence[Any]
    empty: Callable[[Sequence[int]], Any]
    permute: Callable[[Any, Sequence[int]], Any]
    allclose: Callable[[Any, Any], bool]


def batch_norm(x: Any, mean: Any, variance: Any, weight: Any, bias: Any) -> Any:
    return torch.nn.functional.batch_norm(x, mean, variance, weight, bias)


def total(x: Any) -> Any:
    return numpy.sum(x, axis=1)


def subjects() -> dict[str, Subject]:
    torch.manual_seed(0)
    tensors = [torch.randn(SHAPE), *(torch.rand(SHAPE[1]) + 0.5 for _ in range(4))]
    array = numpy.random.default_rng(0).standard_normal(SHAPE)
    return {
        f"torch {torch.__version__.split('+')[0]} `batch_norm`": Subject(
            batch_norm,
            tensors,
            torch.empty,
            torch.permute,
            lambda a, b: torch.allclose(a, b, atol=1e-5),
        ),
        f"NumPy {numpy.__version__} `sum`": Subject(
            total, [array], numpy.empty, numpy.transpose, numpy.allclose
        ),
    }


def run_case(
    subject: Subject, expected: Any, index: int, order: Sequence[int], steps: Sequence[int]
) -> None:
    arguments = list(subject.arguments)
    shape = arguments[index].shape
    parent = subject.empty([shape[dim] * steps[dim] for dim in order])
    view = subject.permute(parent, [order.index(dim) for dim in range(len(shape))])
    view = view[tuple(slice(None, None, step) for step in steps)]
    view[...] = arguments[index]
    arguments[index] = view
    assert subject.allclose(subject.function(*arguments), expected)


def with_check(subject: Subject, seed: int) -> int:
    report = layoutfuzz.check(subject.function, subject.arguments, cases=30_000, seed=seed, vary=())
    return int(report.cases)


def with_loop(subject: Subject, seed: int) -> int:
    cases, draw = 15_000, random.Random(seed)
    expected = subject.function(*subject.arguments)
    for _ in range(cases):
        index = draw.randrange(len(subject.arguments))
        rank = subject.arguments[index].ndim
        order, steps = draw.sample(range(rank), rank), draw.choices(range(1, MOST_STEP + 1), k=rank)
        run_case(subject, expected, index, order, steps)
    return cases


def with_hypothesis(subject: Subject, seed: int) -> int:
    cases = 0
    expected = subject.function(*subject.arguments)
    layouts = strategies.one_of(
        strategies.tuples(
            strategies.just(index),
            strategies.permutations(range(tensor.ndim)),
            strategies.tuples(*[strategies.integers(1, MOST_STEP)] * tensor.ndim),
        )
        for index, tensor in enumerate(subject.arguments)
    )

    def test(layout: Any) -> None:
        nonlocal cases
        cases += 1
        run_case(subject, expected, *layout)

    settings = hypothesis.settings(max_examples=500, database=None, deadline=None)
    hypothesis.seed(seed)(settings(hypothesis.given(layouts)(test)))()
    return cases


def main() -> None:
    torch.set_num_threads(1)  # as in layoutfuzz's workers
    ways = {"check": with_check, "a plain loop": with_loop, "Hypothesis": with_hypothesis}
    rates: dict[str, dict[str, list[float]]] = {}
    for call, subject in subjects().items():
        rates[call] = {name: [] for name in ways}
        for seed in range(1, int(sys.argv[1]) + 1):
            for name, way in ways.items():
                began = time.perf_counter()
                cases = way(subject, seed)
                rates[call][name].append(cases / (time.perf_counter() - began))
    print(json.dumps(rates))


if __name__ == "__main__":
    main()
