"""The commands that layoutfuzz prints are whole, however long."""

import shlex

from support import copier

FLAGS = [f"-DLONG={'1 + ' * 1500}1", *(f"-DUNUSED_{i}='a'" for i in range(300)), "-DSTEP=1"]


def test_long_compiler_flags_reach_every_suggested_command(lf):
    source = lf.write("k.c", copier(read="from[i * xs[0] + j * STEP]"))
    fuzz = ["--engine", "random", "--no-sanitizers", "--cases", 100, "--seed", 1]
    screen = lf("fuzz", source, *fuzz, "--", *FLAGS, status=1).stdout
    explain = lf.read("layoutfuzz-out/report.json")["findings"][0]["next"]
    assert explain in screen
    accept = screen.splitlines()[-1].split(": ", 1)[1]
    repro = lf.shell(explain).stdout.splitlines()[-1].split(maxsplit=1)[1]
    for line in (explain, accept, repro):
        assert shlex.split(line)[-len(FLAGS) :] == FLAGS
    build = lf.shell(repro).stdout.split("Next: ", 1)[1].strip()
    assert [word for word in shlex.split(build) if word.startswith("-D")] == FLAGS
    assert build.endswith("./repro")
    assert build in (lf.folder / "repro.c").read_text()
