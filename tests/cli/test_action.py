"""The script behind the GitHub action, given what a runner would give it."""

import re

from projects import run
from support import ROOT, copier

SCRIPT = ROOT / ".github/run-action"


def action(lf, status, **inputs):
    """Returns the log, the step's outputs and its summary."""
    inputs = {"program": lf.path, "time": 1, "jobs": 1, "seed": 1, **inputs}
    env = {f"INPUT_{name.upper()}": str(value) for name, value in inputs.items()}
    env |= {"GITHUB_OUTPUT": lf.write("output", ""), "GITHUB_STEP_SUMMARY": lf.write("summary", "")}
    log = run(SCRIPT, cwd=lf.folder, env=env, status=status)
    outputs = dict(line.split("=", 1) for line in (lf.folder / "output").read_text().splitlines())
    assert outputs["status"] == str(status)
    return log, outputs, (lf.folder / "summary").read_text()


def test_it_is_red_for_a_new_finding_only_and_reports_a_fix(lf):
    lf.write("my src/k é.c", copier(before='if (BUG) return lf_refuse(call, "no");'))
    given = {"sources": "\n  my src/*.c \r\n", "out": "my out", "corpus": "my cases"}
    faulty = {**given, "compiler_flags": "-O1\n-DBUG=N > 1 && xs[1] == 0"}
    _, outputs, summary = action(lf, 1, engines="libfuzzer afl", **faulty)
    [result] = lf.read(outputs["sarif"])["runs"][0]["results"]
    place = result["locations"][0]["physicalLocation"]["artifactLocation"]
    assert place["uri"] == "my%20src/k%20%C3%A9.c"
    assert all(word in summary for word in ["libfuzzer", "afl", "broadcast"])

    accept = ["accept", "my src/k é.c", "my out/findings", "--corpus", "my cases"]
    lf(*accept, "--", "-DBUG=N > 1 && xs[1] == 0")
    assert "(known)" in action(lf, 0, **faulty)[0]
    assert lf.read(outputs["sarif"])["runs"][0]["results"] == []
    log, _, _ = action(lf, 0, compiler_flags="-DBUG=0", **given)
    assert re.search(r"fixed case.* accept ", log)


def test_strict_is_red_for_a_warning_and_still_reports(lf):
    given = {"sources": lf.write("k.c", copier(before="if (M != 2) return LF_SKIP;"))}
    given |= {"engines": "random", "time": 0.2}
    action(lf, 0, strict="false", **given)
    log, outputs, summary = action(lf, 2, strict="true", **given)
    assert "--strict: warnings for 1 target" in log
    assert "sarif" in outputs
    assert "### Warnings" in summary
    assert "true or false" in action(lf, 2, strict="yes", **given)[0]


def test_inputs_stay_text(lf):
    name = lf.write("-$(touch ran);`touch ran`.c", copier() + copier(name="other", read="0.5F * i"))
    _, outputs, _ = action(lf, 0, sources=name, targets="co*", out="$(touch ran)")
    assert outputs["sarif"] == "$(touch ran)/layoutfuzz.sarif"
    assert [t["name"] for t in lf.read("$(touch ran)/report.json")["targets"]] == ["copy"]
    assert "--time" in action(lf, 2, sources=name, time="1; touch ran")[0]
    assert not (lf.folder / "ran").exists()


def test_bad_input_is_not_reported_with_an_earlier_runs_results(lf):
    action(lf, 0, sources=lf.write("k.c", copier()))
    for bad in [{"sources": "missing.c"}, {"engines": "libfuzer"}, {"out": "a\nstatus=0"}]:
        _, outputs, summary = action(lf, 2, **{"sources": "k.c", **bad})
        assert (outputs, summary) == ({"status": "2"}, "")


def test_the_action_hands_the_script_each_input_and_pastes_none():
    text = (ROOT / "action.yml").read_text()
    handed = set(re.findall(r"(INPUT_\w+): \$\{\{ inputs\.", text))
    assert handed == set(re.findall(r"INPUT_[A-Z_]+", SCRIPT.read_text()))
    assert re.findall(r"run: (.*)", text) == ["""'"$GITHUB_ACTION_PATH/.github/run-action"'"""]


def test_no_step_uses_a_release_of_an_action_that_needs_node_20():
    first_on_node_24 = {"actions/checkout": 5, "actions/cache": 5, "actions/upload-artifact": 6}
    first_on_node_24["github/codeql-action"] = 4
    files = [ROOT / "action.yml", ROOT / "docs/ci.md", *ROOT.glob(".github/workflows/*")]
    used = re.findall(r"uses: ([\w-]+/[\w-]+)\S*@v(\d+)", "".join(f.read_text() for f in files))
    assert used and all(int(major) >= first_on_node_24[name] for name, major in used), used
