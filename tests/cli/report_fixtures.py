"""Real runs and a browser, for the tests of `layoutfuzz report`."""

import shutil

import pytest
from playwright.sync_api import sync_playwright
from reports import HOSTILE, KERNELS
from support import ZOO, Program

FUZZ = ["--engine", "random", "--cases", 300, "--seed", 1]


@pytest.fixture(scope="session")
def runs(tmp_path_factory):
    """Output folders. The finding of picky is known in `mixed`, and new in `fresh`."""
    lf = Program(tmp_path_factory.mktemp("runs"))
    kernels = lf.write("src/kernels.c", KERNELS)
    lf(
        "fuzz",
        kernels,
        *FUZZ,
        "--seed",
        2,
        "-t",
        "picky",
        "-t",
        "clean",
        "--out",
        "fresh",
        status=1,
    )
    lf("accept", kernels, "fresh/findings")
    lf("fuzz", kernels, *FUZZ, "--out", "mixed", status=2)
    lf(
        "fuzz",
        ZOO / "faulty/stray.c",
        *FUZZ,
        "-t",
        "one_hot*",
        "-t",
        "sum_loads*",
        "--out",
        "stray",
        status=1,
    )
    lf("fuzz", lf.write("hostile.c", HOSTILE), *FUZZ, "--out", "hostile", status=1)
    return lf.folder


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium")
    assert program, "these tests need chromium on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def open_report(lf, browser):
    """Opens the page of some folders. Fails if it asks for anything, or logs an error."""
    pages, events = [], []

    def open_page(*folders, width=1280, scheme="light"):
        lf("report", *folders, "--html", "r.html")
        page = browser.new_page(
            viewport={"width": width, "height": 900}, color_scheme=scheme, offline=True
        )
        pages.append(page)
        address = (lf.folder / "r.html").as_uri()
        page.on("request", lambda request: request.url == address or events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        page.goto(address)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert events == []
