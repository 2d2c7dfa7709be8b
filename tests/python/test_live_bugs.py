"""Real bugs of real libraries, from contiguous examples, on the old stack and the newest."""

import numpy as np
import pytest
import scipy.ndimage
import torch
from helpers import findings, run_script
from torch.nn.functional import gelu

IS_OLD = torch.__version__.startswith("1.13")
WRONG = {"wrong-value", "unwritten", "stray-write", "stray-read"}


def t(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape)))


def a(*shape):
    return np.random.default_rng(sum(shape)).random(shape)


def bug(function, args, operand, trait, verdicts=WRONG, present=True, **options):
    return function, args, operand, trait, verdicts, present, options


BUGS = {
    "kron": bug(lambda a, b: torch.kron(a, b), (t(2, 2), t(2, 2)), "b", "permuted", {"refused"}),
    "median": bug(lambda x: x.median(0), (t(2),), "x", "broadcast"),
    "cat-loses-a-write": bug(
        lambda x, o: torch.cat([x], -1, out=o), (t(2, 3, 1), torch.empty(2, 3, 1)), "o", "unit"
    ),
    "cat-divides-by-zero": bug(
        torch.cat, ([t(2, 3, 1)], -1), "out", "unit", {"crash"}, kwargs={"out": t(2, 3, 1)}
    ),
    "gelu": bug(lambda x, o: gelu(x, out=o), (t(2, 2), torch.empty(2, 2)), "o", "gapped"),
    "narrow_copy": bug(
        torch.narrow_copy, (t(2, 2), 0, 0, 2), "out", "permuted", kwargs={"out": t(2, 2)}
    ),
    "select_scatter": bug(
        lambda x, s: torch.select_scatter(x, s, 0, 0),
        (t(3, 2), t(2)),
        "x",
        "overlapping",
        present=not IS_OLD,
    ),
    "gelu-backward": bug(gelu, (t(2, 3),), "grad.0", "permuted", present=IS_OLD, grad=True),
    "matmul": bug(
        np.matmul, (a(2, 3), a(3)), "out", "reversed", {"stray-write"}, kwargs={"out": a(2)}
    ),
    "isnan": bug(
        np.isnan, (a(33),), "out", "gapped", present=not IS_OLD, kwargs={"out": np.zeros(33, bool)}
    ),
    "inv": bug(np.linalg.inv, (a(2, 2) + 1j * np.eye(2),), "a", "field"),
    "median_filter": bug(scipy.ndimage.median_filter, (a(3, 3), 3), "input", "broadcast"),
}


@pytest.mark.parametrize("name", BUGS)
def test_a_live_bug_is_found_where_it_lives_and_reproduced(name, tmp_path):
    function, args, operand, trait, verdicts, present, options = BUGS[name]
    matching = [
        finding
        for finding in findings(function, args, **options)
        for witness in finding["witnesses"]
        if finding.operands == [operand]
        and trait in witness["traits"]
        and witness["verdict"] in verdicts
    ]
    assert bool(matching) == present
    if present:
        assert "FILL IN" not in matching[0].reproducer
        done = run_script(matching[0].reproducer, tmp_path)
        last_error = [line for line in done.stderr.splitlines() if "Error" in line][-1:]
        assert done.returncode < 0 or last_error[0].startswith(("AssertionError", "RuntimeError"))
