"""Names and messages stay text in every format of report."""

import re
from urllib.parse import unquote
from xml.etree import ElementTree

from reports import FILE, NAME, REFUSAL_SHOWN, VARIANT, read_junit, read_markdown, read_sarif, rows

pytest_plugins = ["report_fixtures"]


def test_hostile_text_in_html(runs, open_report):
    page = open_report(runs / "hostile")
    assert page.locator("script, img, i, a:not([href^='#']), .finding > p b").count() == 0
    assert NAME in page.text_content(".finding h3")
    assert f"variant {VARIANT} " in page.text_content(".finding .quiet")
    assert page.text_content(".place") == f"{FILE}:7"
    assert page.inner_text(".detail") == REFUSAL_SHOWN
    assert page.locator(".grid h3").all_text_contents() == [NAME, NAME]
    assert "fails with contiguous operands" in page.inner_text("#survey .warning")
    policy = page.get_attribute("meta[http-equiv=Content-Security-Policy]", "content")
    assert policy.startswith("default-src 'none';")


def test_hostile_text_in_markdown(lf, runs):
    body = read_markdown(lf, runs / "hostile")
    assert [part.tag for part in body] == ["h2", "p", "table", "h3", "pre"] + ["h3", "table"] * 2
    assert not {element.tag for element in body.iter()} & {"a", "img", "script", "b", "em"}
    findings, targets, unjudged = map(rows, body.findall("table"))
    assert findings == [["new", "medium", NAME, VARIANT, "refused", "contiguous operands"]]
    assert targets[0][0] == unjudged[0][0] == NAME
    assert " ".join(REFUSAL_SHOWN.split()) in " ".join(body.findtext("pre/code").split())


def test_hostile_text_in_junit(lf, runs):
    (suite,) = read_junit(lf, runs / "hostile")
    (case,) = suite
    assert suite.name == case.classname == NAME
    assert case.name.startswith(VARIANT)
    assert case.result[0].message == REFUSAL_SHOWN
    assert " ".join(REFUSAL_SHOWN.split()) in " ".join(case.result[0].text.split())
    assert ElementTree.parse(lf.folder / "r.xml").find(".//testcase").get("file") == FILE


def test_hostile_text_in_sarif(lf, runs):
    (result,) = read_sarif(lf, runs / "hostile")["results"]
    uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
    assert unquote(uri) == FILE
    assert not set(uri) & set("#? ")
    escape = re.compile(r"\\([][\\])|\{(\{)|\}(\})")
    message = result["message"]["text"]
    assert not set(escape.sub("", message)) & set("[]{}\\")
    shown = escape.sub(lambda match: match[match.lastindex], message)
    assert shown.startswith(f"{NAME}, variant {VARIANT}: refused")
    assert REFUSAL_SHOWN in shown
