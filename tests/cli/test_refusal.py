"""Aborts that decline a case: --refusal and lf_target.refusal."""

import shlex
import sys

import pytest
from support import ENGINES, copier

PLAIN = ["--engine", "random", "--no-sanitizers"]
TRANSPOSED = ([2, 3], [1, 2])
ROW_MAJOR = ([2, 3], [3, 1])
HEAD = """
#include <layoutfuzz.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void say(const char *text) { if (write(2, text, strlen(text)) < 0) exit(9); }
static void decline(void) { say("declined: rows only\\n"); abort(); }
static void *check(void *step) { if (*(const int64_t *)step != 1) decline(); return NULL; }
static void *idle(void *unused) { pause(); return unused; }
"""
# Counts the processes that call the kernel.
COUNT = 'static int n; if (!n++) { FILE *f = fopen("starts", "a"); fputc(1, f); fclose(f); }'
DECLINED = "declined: rows only"
CHEAP = {
    "raw": "check((void *)&xs[1]);",
    "lines": 'if (xs[1] != 1) { fprintf(stderr, "note\\ndeclined: %s\\n", "rows only");'
    'say("./k.so(+0x12)[0x7f12]\\n./k.so(+0x34)[0x7f34]\\n"); abort(); }',
    "joined": "pthread_t t; pthread_create(&t, NULL, check, (void *)&xs[1]); pthread_join(t, 0);",
    "mutex": "pthread_mutex_lock(&lock); check((void *)&xs[1]); pthread_mutex_unlock(&lock);",
    "pool": "static pthread_t t; if (!t) pthread_create(&t, 0, idle, 0); check((void *)&xs[1]);",
}


def kernel(lf, before, name="k.c", **parts):
    return lf.write(name, HEAD + copier(before=before, **parts))


def fuzz(lf, *args, cases=300, status=0):
    return lf.json("fuzz", "--cases", cases, "--seed", 1, *args, status=status)


def reasons(report):
    (counts,) = report["targets"]
    assert not report["findings"]
    assert 0 < counts["skipped"] < counts["cases"]
    return list(counts["skipped_because"])


def starts(lf):
    return (lf.folder / "starts").stat().st_size


@pytest.mark.parametrize("way", CHEAP)
def test_a_refusal_is_a_skip_and_needs_no_new_process(lf, way):
    source = kernel(lf, COUNT + CHEAP[way])
    assert reasons(fuzz(lf, source, *PLAIN, "--refusal", "^declined")) == [DECLINED]
    assert starts(lf) <= 3


@pytest.mark.parametrize("engine", [*ENGINES, "exhaustive"])
def test_assert_under_each_engine(lf, engine):
    source = kernel(lf, "assert(xs[1] == 1);")
    (reason,) = reasons(fuzz(lf, source, "--engine", engine, "--refusal", "Assertion"))
    assert reason.startswith("k.c:")
    assert reason.endswith("Assertion `xs[1] == 1' failed.")


def test_the_field_of_a_prebuilt_target(lf):
    register = """LF_ON_LOAD(own) { lf_register(&(lf_target){.size = sizeof(lf_target),
      .name = "own", .signature = "x: f32[M, N] -> y: f32[M, N]", .refusal = PATTERN,
      .variants = &(lf_variant){NULL, copy}, .variant_count = 1}); }"""
    lf.write("k.c", HEAD + copier(before=CHEAP["raw"] + "assert(ys[1] == 1);") + register)
    build = f"cc -shared -fPIC -I{lf.path.parents[1]}/include k.c"
    assert lf.shell(f"""{build} -o k.so '-DPATTERN="rows"'""").returncode == 0
    found = reasons(fuzz(lf, "k.so", "-t", "own", "--refusal", "ys.1. == 1"))
    assert DECLINED in found
    assert len(found) == 2
    case = lf.case("copy", x=TRANSPOSED, y=ROW_MAJOR)
    assert "crash" in lf("replay", "k.so", case, status=1).stdout
    assert lf.shell(f"""{build} -o bad.so '-DPATTERN="(rows"'""").returncode == 0
    assert "target 'own': refusal '(rows' is no" in lf("list", "bad.so", status=2).stderr


def test_each_terminate_tells_of_its_exception(lf):
    head = """#include <stdexcept>
    static void raise_it(int64_t step) { if (step != 1) throw std::invalid_argument("rows only"); }
    static void need(int64_t step) noexcept { raise_it(step); }"""
    source = lf.write("k.cpp", head + HEAD + copier(before=COUNT + "need(xs[1]);"))
    assert reasons(fuzz(lf, source, *PLAIN, "--refusal", "rows only")) == [
        "terminate called after throwing an instance of 'std::invalid_argument' what(): rows only"
    ]
    assert starts(lf) == 1


@pytest.mark.parametrize(
    "fault",
    [
        "assert(ys[1] >= 0);",
        'if (ys[1] < 0) abort(); say("declined: an earlier call\\n");',
        'if (ys[1] < 0) { say("declined\\n"); *(volatile int *)8 = 1; }',
        'if (ys[1] < 0) { say("declined\\n"); void *volatile p = malloc(1); free(p); free(p); }',
    ],
)
def test_other_crashes_stay_findings(lf, fault):
    source = kernel(lf, CHEAP["raw"] + fault)
    (finding,) = fuzz(lf, source, *PLAIN, "--refusal", "declined", status=1)["findings"]
    assert (finding["verdict"], finding["operands"]) == ("crash", ["y"])


def test_sanitizers_still_report(lf):
    before = """if (xs[1] != 1) { say("declined\\n");
      if (xs[1] == 3) (void)*(volatile float *)&from[1];
      else { void *volatile p = malloc(1); free(p); free(p); }
      abort(); }"""
    replay = ["replay", kernel(lf, before), "--refusal", "."]
    done = lf(*replay, lf.case("copy", x=TRANSPOSED, y=ROW_MAJOR), status=1)
    assert "double-free" in done.stdout
    assert "declined" in done.stderr
    gapped = lf.case("copy", x=([2, 3], [9, 3]), y=ROW_MAJOR)
    assert "stray-read" in lf(*replay, gapped, status=1).stdout


def test_a_sanitizer_of_gcc_that_aborts_is_no_refusal(lf):
    kernel(lf, "volatile int big = 2147483647; if (xs[1] != 1) big += 1;")
    build = f"gcc -shared -fPIC -fsanitize=undefined -I{lf.path.parents[1]}/include k.c -o k.so"
    assert lf.shell(build).returncode == 0
    case = lf.case("copy", x=TRANSPOSED, y=ROW_MAJOR)
    options = {"UBSAN_OPTIONS": "abort_on_error=1"}
    done = lf("replay", "k.so", case, "--refusal", ".", status=1, env=options)
    assert "signed integer overflow" in done.stderr


# It declines the row-major copy, and is wrong on padded columns.
COLUMNS_ONLY = "if (M > 1 && xs[0] != 1) decline();"
BUSY = "static int busy; if (busy++) *(volatile int *)8 = 1;"


@pytest.mark.parametrize(
    "before",
    [COLUMNS_ONLY, f"{BUSY} {COLUMNS_ONLY} busy = 0;"],
    ids=["plain", "unfit after a refusal"],
)
def test_a_refused_copy_gives_way_to_the_plainest_layout(lf, before):
    source = kernel(lf, before, read="from[i + j * (xs[1] == M + 1 ? M : xs[1])]")
    options = [source, "--no-sanitizers", "--refusal", "declined"]
    right = lf.case("copy", "right.json", x=TRANSPOSED, y=ROW_MAJOR)
    wrong = lf.case("copy", "wrong.json", x=([2, 3], [1, 3]), y=ROW_MAJOR)
    assert "skipped" not in lf("replay", *options, right).stdout
    assert "stray-read" in lf("replay", *options, wrong, status=1).stdout


def test_a_kernel_that_is_unfit_after_a_refusal_gives_no_finding(lf):
    source = kernel(lf, f"{BUSY} {CHEAP['raw']} busy = 0;")
    report = fuzz(lf, source, *PLAIN, "--refusal", "declined", cases=60)
    assert reasons(report) == [DECLINED]
    assert not report["targets"][0]["unconfirmed"]


def test_a_thread_of_a_pool_refuses(lf):
    before = (
        "\n#pragma omp parallel num_threads(2)\nif (omp_get_thread_num()) check((void *)&xs[1]);"
    )
    source = lf.write("k.c", "#include <omp.h>" + HEAD + copier(before=before))
    report = fuzz(lf, source, *PLAIN, "--refusal", "declined", "--", "-fopenmp", cases=40)
    assert reasons(report) == [DECLINED]


def test_the_suggested_commands_carry_the_flag(lf):
    source = kernel(lf, COLUMNS_ONLY, write="to[i * ys[0] + j * labs(ys[1])]")
    pattern = "declined: (rows|it's) only"
    options = [source, "--no-sanitizers", "--refusal", pattern]
    screen = lf("fuzz", *options, "--engine", "random", "--cases", 300, "--seed", 1, status=1)
    explain = lf.read("layoutfuzz-out/report.json")["findings"][0]["next"]
    accept = screen.stdout.splitlines()[-1].split(": ", 1)[1]
    repro = lf.shell(explain).stdout.splitlines()[-1].split(maxsplit=1)[1]
    for line in (explain, accept, repro):
        words = shlex.split(line)
        assert words[words.index("--refusal") + 1] == pattern
    assert lf.shell(accept).returncode == 0
    lf("replay", *options, "--strict")
    lf("replay", source, "--no-sanitizers", status=1)


@pytest.mark.parametrize("pattern", ["(", "a{2,1}", "", "a" * 2000])
def test_a_bad_pattern(lf, pattern):
    assert "--refusal" in lf("fuzz", "--refusal", pattern, status=2).stderr


def test_a_python_extension_that_aborts(lf):
    lf.write("ext.c", "#include <assert.h>\nvoid need(int rows) { assert(rows); }")
    assert lf.shell("cc -shared -fPIC ext.c -o ext.so").returncode == 0
    lf.write(
        "k.py",
        "import ctypes, layoutfuzz\n"
        "@layoutfuzz.target('x: f32[M, N] -> y: f32[M, N]')\n"
        "def twice(x):\n"
        "    ctypes.CDLL('./ext.so').need(min(x.strides) >= 0)\n"
        "    return 2 * x\n",
    )
    python = {"LAYOUTFUZZ_PYTHON": sys.executable}
    lf("fuzz", "k.py", "--cases", 60, "--seed", 1, "--refusal", "Assertion", env=python)
    (reason,) = reasons(lf.read("layoutfuzz-out/report.json"))
    assert reason == "ext.c:2: need: Assertion `rows' failed."
