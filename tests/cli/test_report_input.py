"""`layoutfuzz report` on input that is missing, damaged or minimal."""

import copy
import subprocess

import pytest
from reports import (
    ALL_FORMATS,
    load,
    read_junit,
    read_markdown,
    read_sarif,
    rows,
    store,
)

pytest_plugins = ["report_fixtures"]


def test_missing_folders_and_unwritable_files(lf, runs):
    lf.write("empty/file", "")
    for args, message in [
        ([], "needs the output folder"),
        ([runs / "mixed", "absent", *ALL_FORMATS], "absent: No such file"),
        (["empty"], "empty/report.json: No such file"),
        (["empty/file"], "empty/file is no folder"),
        ([runs / "mixed", "--junit", "empty"], "cannot write empty: Is a directory"),
        ([runs / "mixed", "--html", "empty/file/r.html"], "empty/file: Not a directory"),
    ]:
        done = lf("report", *args, status=2)
        assert message in done.stderr
        assert done.stdout == ""
    assert [path.name for path in lf.folder.iterdir()] == ["empty"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"layoutfuzz": 1', '"layoutfuzz": 2', "layoutfuzz: the file has format 2"),
        ('"layoutfuzz": 1', '"layoutfuzz" 1', "line 2, column "),
        ('"findings"', '"results"', "findings: this key is missing"),
        ('"cases": 300', '"cases": "300"', "targets[0].cases: expected an integer, not a string"),
        ('"cases": 300', '"cases": -1', "targets[0].cases: expected 0 or more"),
        ('"gapped": "ok"', '"gapped": "fine"', "targets[0].survey.kernel.x.gapped: expected ok"),
        ('"verdict": "wrong-value"', '"verdict": "ok"', "findings[0].verdict: 'ok' is no verdict"),
        ('"target": "flat_write"', '"target": "x"', "findings[0].target: 'x' is not among"),
        ('"frames": []', '"frames": [1]', "findings[0].explanation.frames[0]: expected a string"),
        ('"case": "', '"case": "' + "x" * 5000, "findings[0].case: it is over 4095 bytes long"),
    ],
    ids=lambda text: text[:20],
)
def test_a_damaged_file_is_named_with_place_and_cause(lf, runs, old, new, message):
    lf.write("bad/report.json", (runs / "mixed/report.json").read_text().replace(old, new, 1))
    assert f"bad/report.json: {message}" in lf("report", "bad", status=2).stderr


def places(value, path=()):
    """The path of everything in a run. A list's first item stands for the others."""
    if isinstance(value, (dict, list)):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value[:1]):
            yield (*path, key)
            yield from places(inner, (*path, key))


PROMISED = {
    (): {"layoutfuzz", "engine", "seed", "targets", "findings"},
    ("targets", 0): {"name", "cases", "skipped", "unstable", "seconds"},
    ("findings", 0): {
        "target",
        "variant",
        "verdict",
        "operands",
        "traits",
        "known",
        "found_after",
        "case",
    },
}


def test_only_promised_keys_are_needed_and_no_value_crashes(lf, runs):
    """Deletes and replaces each value in turn, and merges the result with the original."""
    original = load(runs / "mixed")
    original["targets"], original["findings"] = original["targets"][:1], original["findings"][:1]
    store(lf, original, "original")
    command = [lf.path, "report", "edited", "original", "--json", *ALL_FORMATS]

    def status_with(path, *replacement):
        parent = run = copy.deepcopy(original)
        for key in path[:-1]:
            parent = parent[key]
        if replacement:
            parent[path[-1]] = replacement[0]
        else:
            del parent[path[-1]]
        store(lf, run)
        done = subprocess.run(command, cwd=lf.folder, capture_output=True, check=False)
        assert done.returncode == 0 or b"edited/report.json: " in done.stderr, (path, done.stderr)
        return done.returncode

    for path in places(original):
        needed = path[-1] in PROMISED.get(path[:-1], ()) or path == ("targets", 0)
        assert status_with(path) == (2 if needed else 0), path
        for value in (None, 2**63 - 1, "é" * 3000):
            assert status_with(path, value) in (0, 2), (path, value)


def test_a_run_with_promised_keys_only_gives_every_report(lf, runs, open_report):
    run = {key: load(runs / "mixed")[key] for key in PROMISED[()]}
    for name in ("targets", "findings"):
        run[name] = [{key: item[key] for key in PROMISED[name, 0]} for item in run[name]]
    folder = store(lf, run)
    assert len(lf.json("report", folder, store(lf, run, "again"))["findings"]) == 2
    assert len(read_sarif(lf, folder)["results"]) == 2
    assert read_junit(lf, folder).tests == 4
    assert rows(read_markdown(lf, folder).find("table"))[0][-1] == "y permuted"
    assert open_report(folder).inner_text(".next").endswith(run["findings"][0]["case"])
