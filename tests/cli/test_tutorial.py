"""Follows docs/tutorial.md, with the files and commands that the page itself shows.

A `python` or `c` block is a file and a `diff` block is an edit; the sentence before the block ends
with the file's name. A `console` block is a session. Its commands must exit 0, unless `echo $?`
shows another status. The `sh` blocks install layoutfuzz; the built tree stands in for them here.
"""

import itertools
import os
import re
import shlex
import subprocess
import sys

import pytest
from support import ROOT

PAGE = (ROOT / "docs/tutorial.md").read_text()
BLOCK = re.compile(r"(?:`(\S+)`:\n\n)?^```(\w+)\n(.*?)^```$", re.M | re.S)
VARYING = re.compile(r"(?<= in )[\d.]+ ?s\b|(?<=-)[0-9a-f]{8}\b")  # times, and hashes in file names


@pytest.fixture
def environment(lf, tmp_path_factory):
    """As after the install: layoutfuzz, python3 and pytest are on the PATH."""
    folder = tmp_path_factory.mktemp("bin")
    for name, arguments in {"python3": "", "pytest": "-m pytest"}.items():
        (folder / name).write_text(
            f'#!/bin/sh\nexec {shlex.quote(sys.executable)} {arguments} "$@"\n'
        )
        (folder / name).chmod(0o755)
    return {
        **{key: value for key, value in os.environ.items() if not key.startswith("PYTEST_")},
        "PATH": f"{folder}:{lf.path.parent}:{os.environ['PATH']}",
        "PYTHONPATH": str(ROOT / "python"),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PYTEST_PLUGINS": "layoutfuzz.pytest_plugin",
    }


def shows(shown, printed):
    """Whether the page shows that output. A line `...` stands for any lines."""
    pattern = "".join(
        r"(?:.*\n)*?" if line == "..." else re.escape(line) + r" *\n"
        for line in VARYING.sub("#", shown).splitlines()
    )
    return re.fullmatch(pattern, VARYING.sub("#", printed)) is not None


def run_session(session, folder, environment):
    steps = [step.split("\n", 1) for step in re.split(r"^\$ ", session, flags=re.M)[1:]]
    assert steps
    for (command, shown), after in itertools.zip_longest(steps, steps[1:]):
        if command == "echo $?":
            continue
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command],
            cwd=folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=300,
            check=False,
        )
        status = int(after[1]) if after and after[0] == "echo $?" else 0
        assert done.returncode == status, f"$ {command}\n{done.stdout}"
        assert shows(shown, done.stdout), f"$ {command}\n{done.stdout}"


def apply_edit(diff, file):
    old, new = (
        "".join(line[1:] for line in diff.splitlines(keepends=True) if line[0] == sign)
        for sign in "-+"
    )
    text = file.read_text()
    assert text.count(old) == 1
    file.write_text(text.replace(old, new))


@pytest.mark.parametrize("heading", ["In Python", "In C"])
def test_each_step_does_what_the_page_shows(heading, lf, environment):
    part = PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    for name, language, text in BLOCK.findall(part):
        if language == "console":
            run_session(text, lf.folder, environment)
        elif language == "diff":
            apply_edit(text, lf.folder / name)
        elif language != "sh":
            lf.write(name, text)
    assert list(lf.folder.glob("corpus/*/*.json")), "each part ends with a regression test"
