"""The manual's links lead somewhere, and its list of commands and flags is complete."""

import re

import pytest
from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def prose(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)$", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def relative_links(page):
    """Each as the file that it names, and the anchor in that file."""
    for link in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        if not re.match(r"\w+:", link):
            name, _, anchor = link.partition("#")
            yield (page.parent / name).resolve() if name else page, anchor


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_anchors_resolve(page):
    broken = [
        f"{file}#{anchor}"
        for file, anchor in relative_links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_links_to_every_page():
    assert set(PAGES[1:]) - {file for file, _ in relative_links(PAGES[0])} == set()


def test_every_command_and_flag_of_the_help_is_in_the_reference(lf):
    quoted = " ".join(re.findall(r"`([^`\n]*)`", prose(ROOT / "docs/commands.md")))
    documented = set(re.findall(r"[\w-]+", quoted))
    overview = lf("--help").stdout
    commands = re.findall(r"^  layoutfuzz ([a-z]+) ", overview, re.M)
    helps = overview + "".join(lf(command, "--help").stdout for command in commands)
    flags = re.findall(r"(?<= )--?[a-z][a-z-]*", helps)
    assert "fuzz" in commands and {"-j", "--max-rank", "--version"} <= set(flags)
    assert {*commands, *flags} - documented == set()
