"""Names at their limits, many operands and long reasons are shown whole."""

import re
from xml.etree import ElementTree

import pytest
from reports import by, load, read_markdown, read_sarif, stored_run
from support import Program

pytest_plugins = ["report_fixtures"]

TARGET = "t" * 127
VARIANTS = [letter * 79 for letter in "uv"]
INPUTS = [f"in{i:02}".ljust(79, "x") for i in range(15)]
OUTPUT = "out".ljust(79, "y")
SCALARS = [f"k{i}".ljust(79, "z") for i in range(4)]
SKIP_REASON = " ".join(["unwanted"] * 21)
REFUSAL = " ".join(["unsupported"] * 32)
SIGNATURE = (
    ", ".join([f"{name}: f32[N]" for name in INPUTS] + [f"{name}: 1..2" for name in SCALARS])
    + f" -> {OUTPUT}: f32[N] where N in 2..4"
)
KERNEL = f"""
#include <layoutfuzz.h>
static lf_status copy(lf_call *call) {{
  const DLTensor *x = lf_tensor(call, "{INPUTS[0]}"), *y = lf_tensor(call, "{OUTPUT}");
  if (x->shape[0] == 3) return lf_refuse(call, "{SKIP_REASON}");
  for (int64_t i = 0; i < x->shape[0]; i++)
    ((float *)lf_data(y))[i * y->strides[0]] = ((float *)lf_data(x))[i * x->strides[0]];
  return LF_OK;
}}
static lf_status refuse(lf_call *call) {{ return lf_refuse(call, "{REFUSAL}"); }}
LF_ON_LOAD(long_names) {{
  static const lf_variant variants[] = {{{{"{VARIANTS[0]}", copy}}, {{"{VARIANTS[1]}", refuse}}}};
  lf_register(&(lf_target){{.size = sizeof(lf_target), .name = "{TARGET}",
                           .signature = "{SIGNATURE}", .variants = variants, .variant_count = 2}});
}}
"""


def missing(texts, shown):
    """The texts that are not shown whole, wherever the lines break."""
    shown = " ".join(shown.split())
    return [text for text in texts if text not in shown]


def strings_in(value):
    if isinstance(value, (dict, list)):
        return " ".join(map(strings_in, value.values() if isinstance(value, dict) else value))
    return str(value)


@pytest.fixture
def shown_in(lf, open_report):
    """The text of a folder's report in one format."""

    def read(format, folder):
        if format == "html":
            return open_report(folder).text_content("body")
        if format == "markdown":
            return "".join(read_markdown(lf, folder).itertext())
        if format == "sarif":
            return strings_in(read_sarif(lf, folder))
        lf("report", folder, "--junit", "r.xml")
        elements = ElementTree.parse(lf.folder / "r.xml").iter()
        return strings_in([[element.text, element.attrib] for element in elements])

    return read


@pytest.fixture(scope="module")
def long_run(tmp_path_factory):
    lf = Program(tmp_path_factory.mktemp("long"))
    fuzz = ["--engine", "random", "--no-sanitizers", "--cases", 200, "--seed", 1, "--out", "out"]
    return lf, lf("fuzz", lf.write("long.c", KERNEL), *fuzz, status=1).stdout


def test_the_screen_cuts_nothing(long_run):
    lf, screen = long_run
    assert missing([TARGET, *VARIANTS, SKIP_REASON, REFUSAL], screen) == []
    tried = re.search(r"\n  tried (.*?)\n(  \w|\n)", screen, re.DOTALL)[1]
    assert missing([*INPUTS, OUTPUT], tried) == []

    finding = by("variant", load(lf.folder / "out")["findings"])[VARIANTS[1]]
    explained = lf("explain", "long.c", finding["case"], "--variant", VARIANTS[1]).stdout
    assert missing([REFUSAL, OUTPUT, *INPUTS, *(f"{k} = " for k in SCALARS)], explained) == []


@pytest.mark.parametrize(
    ("format", "names"),
    [
        ("html", [*INPUTS, OUTPUT, *SCALARS]),
        ("junit", [*INPUTS, OUTPUT, *SCALARS]),
        ("markdown", [*INPUTS, OUTPUT]),
        ("sarif", []),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_report_of_a_real_run_cuts_nothing(long_run, shown_in, format, names):
    lf, _ = long_run
    shown = shown_in(format, lf.folder / "out")
    assert missing([TARGET, *VARIANTS, SKIP_REASON, REFUSAL, *names], shown) == []


@pytest.mark.parametrize("format", ["html", "markdown", "junit", "sarif"])
def test_a_report_of_a_stored_run_cuts_nothing(lf, shown_in, format):
    reason = " ".join(["because"] * 150)
    causes = [f"{name} gapped and reversed" for name in INPUTS * 4]
    recipe = "empty(9)" + ".contiguous()" * 400
    tensor = {"name": INPUTS[0], "traits": ["gapped"], "recipe": recipe}
    target = {"name": TARGET, "skipped": 1, "skipped_because": {reason: 1}}
    target["unjudged_traits"] = {name: ["huge"] for name in INPUTS[:8]}
    finding = {"target": TARGET, "operands": INPUTS, "explanation": {"tensors": [tensor]}}
    finding["witnesses"] = [{"cause": f"{i} {cause}"} for i, cause in enumerate(causes)]

    expected = [reason, f"{', '.join(INPUTS)} gapped", f"{INPUTS[6]} or {INPUTS[7]} was huge"]
    if format != "sarif":  # which shows neither layouts nor other witnesses
        expected += [recipe, *(witness["cause"] for witness in finding["witnesses"])]
    assert missing(expected, shown_in(format, stored_run(lf, "out", [target], [finding]))) == []


def test_strict_lists_whole_warnings_and_counts_those_that_do_not_fit(lf):
    warnings = [letter * 1500 for letter in "abcd"]
    folder = stored_run(lf, "out", [{"not_checked": warnings}])
    lines = lf("report", folder, "--strict", status=2).stderr.splitlines()
    assert lines[1:] == [f"  t: {warnings[0]}", f"  t: {warnings[1]}", "  and 2 more"]


def test_an_error_names_a_place_with_long_keys(lf):
    folder = stored_run(lf, "out", [{"survey": {VARIANTS[0]: {OUTPUT: {"gapped": "fine"}}}}])
    place = f"targets[0].survey.{VARIANTS[0]}.{OUTPUT}.gapped: expected ok"
    assert place in lf("report", folder, status=2).stderr
