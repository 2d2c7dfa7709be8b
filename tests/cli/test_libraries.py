"""Kernels that call prebuilt libraries: their stack frames, and OpenMP."""

import json

import pytest
from support import copier

LIBRARY = """#include <stdlib.h>
#include <string.h>
void lib_abort(void) { abort(); }
VISIBLE void small(void *to) { memset(to, 0, 8 + !to); }
VISIBLE void large(int *to) { *to = 1; }
void enter(long n) { if (n > 3) large(NULL); else small(NULL); }
float peek(const float *at) { return *at; }
void first(void) { lib_abort(); }
void second(void) { lib_abort(); }
"""
DECLARED = "void enter(long), first(void), second(void); float peek(const float *);"
LINK = ["--", "-L.", "-lk"]
FUZZ = ["--engine", "random", "--no-sanitizers", "--cases", 300, "--seed", 1]


def build(lf, flags, before="if (M && N > 1 && xs[1] < 0) enter(N);"):
    lf.write("lib.c", LIBRARY)
    assert lf.shell(f"cc -shared -fPIC lib.c -o libk.so {flags}").returncode == 0
    return lf.write("k.c", DECLARED + copier(before=before))


def stacks(lf, *args):
    findings = lf.json("fuzz", *args, *FUZZ, *LINK, status=1)["findings"]
    return sorted(finding["explanation"]["frames"] for finding in findings)


@pytest.mark.parametrize(
    ("flags", "starts"),
    [
        ("-DVISIBLE=static -g", ["large (lib.c:5)", "small (lib.c:4)"]),
        ("-DVISIBLE= -s", ["large (libk.so)", "small (libk.so)"]),
        ("-DVISIBLE=static -s", ["libk.so+0x", "libk.so+0x"]),
    ],
)
def test_each_function_of_a_library_is_named_and_is_a_finding(lf, flags, starts):
    for frames, start in zip(stacks(lf, build(lf, flags)), starts, strict=True):
        assert frames[0].startswith(start)
        assert [frame.split()[0] for frame in frames[1:]] == ["enter", "copy"]


def test_assertions_are_told_apart_by_their_callers(lf):
    source = build(lf, "-DVISIBLE= -s", "if (xs[1] < 0) N > 3 ? first() : second();")
    assert [frames[1] for frames in stacks(lf, source)] == ["first (libk.so)", "second (libk.so)"]


def test_a_stray_read_in_a_library(lf):
    source = build(lf, "-DVISIBLE= -s", "peek(from + 100000);")
    case = lf.case("copy", x=([1, 1], [1, 1]))
    screen = lf("explain", source, case, "--no-sanitizers", *LINK).stdout
    assert "stray-read" in screen
    assert "peek (libk.so)" in screen


def test_an_old_corpus_covers_every_function_below_its_own(lf):
    source = build(lf, "-DVISIBLE= -s")
    case = lf.case("copy", x=([1, 2], [2, -1]))
    lf("accept", source, case, "--no-sanitizers", *LINK)
    findings = lf.json("fuzz", source, *FUZZ, *LINK, status=1)["findings"]
    new = [finding["explanation"]["frames"][0] for finding in findings if not finding["known"]]
    assert new == ["large (libk.so)"]
    (stored,) = (lf.folder / "corpus").rglob("*.json")
    old = json.loads(stored.read_text())
    del old["library_frames"]
    stored.write_text(json.dumps(old))
    lf("fuzz", source, *FUZZ, *LINK)


# It starts its threads as it loads, before the worker forks.
WARM_UP = """
static volatile int warm;
LF_ON_LOAD(warm_up) {
#pragma omp parallel num_threads(2)
  warm = 1;
}"""


@pytest.mark.parametrize("source", [["k.c", "--", "-fopenmp"], ["k.so"]], ids=["libomp", "libgomp"])
def test_openmp(lf, source):
    loop = "\n#pragma omp parallel for num_threads(2)"
    lf.write("k.c", copier(before=loop, read="from[i * xs[0] + j * labs(xs[1])]") + WARM_UP)
    compile_it = f"gcc -shared -fPIC -fopenmp -I{lf.path.parents[1]}/include k.c -o k.so"
    assert lf.shell(compile_it).returncode == 0
    passive = {"OMP_WAIT_POLICY": "passive"}
    lf("fuzz", "--cases", 60, "--seed", 1, *source, status=1, env=passive)
    (finding,) = lf.read("layoutfuzz-out/report.json")["findings"]
    assert finding["operands"] == ["x"]
    assert finding["verdict"] not in ("hang", "crash")
