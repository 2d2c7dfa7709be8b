"""The HTML report, as a browser shows it."""

import re

import pytest
from reports import load

pytest_plugins = ["report_fixtures"]


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (375, "dark")])
def test_page_fits_the_window(runs, open_report, width, scheme):
    page = open_report(runs / "mixed", runs / "stray", runs / "hostile", width=width, scheme=scheme)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    spilling = """all => all.filter(e =>
        e.getBoundingClientRect().right > e.closest('.card').getBoundingClientRect().right)"""
    assert page.eval_on_selector_all(".card *", spilling + ".map(e => e.outerHTML)") == []
    background = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert (int(re.search(r"\d+", background)[0]) < 128) == (scheme == "dark")
    page.click(".index li:last-child a")
    assert 0 <= round(page.locator(".finding").last.bounding_box()["y"]) < 50


def test_page_shows_findings_then_survey_then_coverage(runs, open_report):
    page = open_report(runs / "mixed", runs / "stray")
    assert page.locator("h2").all_inner_texts() == ["Findings", "Survey", "Coverage of traits"]
    assert page.locator(".finding .badge").all_text_contents() == ["new"] * 3 + ["known"]
    (warning,) = page.locator(".warning").all_inner_texts()
    assert warning.startswith("idle: No case ran: 300 of 300 were skipped.")

    run = load(runs / "mixed")
    finding, card = run["findings"][0], page.locator(".finding").first
    explanation, text = finding["explanation"], card.inner_text()
    for part in (finding["detail"], explanation["diagnoses"][0]["text"], explanation["fix"]):
        assert part in text
    assert text.rstrip().endswith(finding["next"])
    assert [row.split() for row in card.locator(".differs").all_inner_texts()] == [
        " ".join(row[key] for key in ("index", "expected", "actual", "mark")).split()
        for row in explanation["values"][0]["rows"]
        if "mark" in row
    ]

    for section, table in [
        ("#survey", run["targets"][0]["survey"]["kernel"]),
        ("#coverage", run["targets"][0]["traits"]),
    ]:
        lines = page.locator(f"{section} table").first.locator("tr").all_inner_texts()
        heading, *body = (line.split("\t") for line in lines)
        assert {
            name: {
                trait: cell
                for trait, cell in zip(heading[1:], cells, strict=True)
                if cell != "\N{EN DASH}"
            }
            for name, *cells in body
        } == {name: {trait: str(v) for trait, v in row.items()} for name, row in table.items()}


def test_pictures_do_not_depend_on_colour(runs, open_report):
    page = open_report(runs / "mixed", runs / "stray")
    patterns = set()
    for kind in ("element", "gap", "wrong", "stray-read", "stray-write"):
        card = page.locator(".finding", has=page.locator(f".storage .{kind}")).first
        assert card.locator(f".legend .{kind}").is_visible()
        box = card.locator(f".storage .{kind}").first
        pattern = """e => { const s = getComputedStyle(e);
            return [s.borderStyle, s.borderWidth, s.backgroundImage == 'none'].join() }"""
        patterns.add(box.evaluate(pattern))
        if kind not in ("element", "gap"):
            assert box.locator("..").inner_text().endswith(kind)
    assert len(patterns) == 5
