"""Runs the reproducers of docs/real-bugs.md, on the releases that the page names."""

import faulthandler
import os
import re

import numpy as np
import pytest
import scipy
import torch
from support import ROOT

PAGE = (ROOT / "docs/real-bugs.md").read_text()
SET_UP = PAGE.split("```python\n")[1].split("```")[0]
ROWS = re.findall(r"^\| (.*?) \| (.*?) \|.*\| `(same\(.*)` \|$", PAGE, re.M)
ON_COPIES = "\nlaid_out = same\nsame = lambda f, *operands: laid_out(f, *map(copy, operands))\n"


@pytest.fixture(scope="module", autouse=True)
def imports_done_once():
    torch.set_num_threads(1)
    exec(SET_UP + "same(lambda x, g: back(torch.exp, x, g), r(2), r(2))", {})


def passes(program):
    """In a fork, since some crash."""
    pid = os.fork()
    if pid == 0:
        faulthandler.disable()
        try:
            exec(program, {})
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(pid, 0)[1] == 0


def test_the_page_names_these_releases_and_each_row_is_read():
    assert f"## PyTorch {torch.__version__.split('+')[0]}," in PAGE
    assert f"## NumPy {np.__version__} and SciPy {scipy.__version__}" in PAGE
    assert len(ROWS) == PAGE.count("| `same(") >= 25


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row[0]}, {row[1]}")
def test_it_fails_for_its_layout_alone(row):
    assert passes(SET_UP + ON_COPIES + row[2])
    assert not passes(SET_UP + row[2])
