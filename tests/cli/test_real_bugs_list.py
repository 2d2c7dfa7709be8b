"""docs/real-bugs.md, the README and the Python reproducers agree."""

import ast
import re
import subprocess
import sys

from support import ROOT

PAGE = (ROOT / "docs/real-bugs.md").read_text()
SCRIPTS = sorted((ROOT / "examples/bugs").glob("*/*.py"))


def test_each_script_is_listed_once_and_counted():
    links = re.findall(r"\]\(\.\./(examples/bugs/\w+/\w+\.py)\)", PAGE)
    assert sorted(ROOT / link for link in links) == SCRIPTS
    refusals = PAGE.partition("## Refusals")[2].count(".py)")
    counts = re.search(r"found (\d+) bugs .*: (\d+) wrong .*\n(\d+) refusals", PAGE).groups()
    assert list(map(int, counts)) == [len(links), len(links) - refusals, refusals]
    assert f"[{len(links)} real bugs]" in (ROOT / "README.md").read_text()


def test_each_script_names_the_release_that_is_installed_for_it():
    files = [ROOT / "tests/make-frameworks", *(ROOT / "tests/frameworks").glob("*.txt")]
    pins = "".join(file.read_text() for file in files)
    for script in SCRIPTS:
        release = ast.get_docstring(ast.parse(script.read_text())).partition(":")[0]
        assert f"| {release}" in PAGE and f"={release.split()[-1]}" in pins, script


def test_a_script_is_confirmed_only_if_its_layout_alone_fails(tmp_path):
    bodies = {"confirmed": "x.pop()", "PASSES": "1", "FAILS ON PLAIN COPIES": "next(COUNT)"}
    for k, (verdict, body) in enumerate(bodies.items()):
        script = tmp_path / f"{k}.py"
        script.write_text(
            f"import unittest\nCOUNT = iter(range(9))\ndef run(x): return {body}\n"
            "expected = run([1])\nunittest.TestCase().assertEqual(run([2]), expected)"
        )
        command = [sys.executable, ROOT / "examples/bugs/confirm.py", script]
        done = subprocess.run(command, capture_output=True, text=True)
        assert (done.stdout, done.returncode) == (f"{script}: {verdict}\n", k > 0)
