"""No failure is lost to a kernel's threads, its slowness or its wild writes, and the user's
sanitizer settings are kept."""

import pytest
from projects import build_folder, libfuzzer, run
from support import copier

TRANSPOSED = "M > 1 && N > 1 && xs[0] == 1 && xs[1] == M"
BROADCAST = "N > 1 && xs[1] == 0"

FAULTS = """
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#define FAULT(name, body) __attribute__((noinline)) static void name(float *x) { body; }
FAULT(segfault, *(volatile int *)16 = 0)
FAULT(guard_page, ((volatile float *)x)[1 << 28] = 0)
FAULT(aborts, abort())
FAULT(exits, exit(0))
FAULT(overflow, volatile int most = INT_MAX; most++)
FAULT(heap_overflow, volatile char *volatile p = malloc(1); p[1] = 0)
FAULT(double_free, void *volatile p = malloc(1); free(p); free(p))
FAULT(nothing, (void)x)

static pthread_barrier_t together;
typedef struct { void (*fault)(float *); float *x; } job;
static void *work(void *given) {
  const job *j = given;
  pthread_barrier_wait(&together);
  j->fault(j->x);
  return NULL;
}
static void at_once(void (*ours)(float *), void (*theirs)(float *), float *x) {
  pthread_t others[2];
  job other = {theirs, x};
  pthread_barrier_init(&together, NULL, 3);
  for (int i = 0; i < 2; i++) pthread_create(&others[i], NULL, work, &other);
  work(&(job){ours, x});
  for (int i = 0; i < 2; i++) pthread_join(others[i], NULL);
}
"""
# The calling thread's fault, and that of two others.
PAIRS = [
    ("segfault", "segfault"),
    ("nothing", "aborts"),
    ("aborts", "guard_page"),
    ("overflow", "heap_overflow"),
    ("double_free", "double_free"),
    ("exits", "segfault"),
]


def causes(report):
    return {(f["verdict"], *f["operands"], *f["traits"]) for f in report["findings"]}


def test_threads_that_fault_at_once_are_a_finding(lf):
    kernels = {
        f"{ours}_and_{theirs}": f"if ({BROADCAST}) at_once({ours}, {theirs}, from);"
        for ours, theirs in PAIRS
    }
    lf.write("k.c", FAULTS + "".join(copier(name=n, before=k) for n, k in kernels.items()))
    report = lf.json("fuzz", "k.c", "--cases", 60, "--seed", 1, "--", "-lpthread", status=1)
    assert {f["target"] for f in report["findings"]} == set(kernels)
    assert causes(report) <= {("crash", "x", "broadcast"), ("stray-write", "x", "broadcast")}
    assert [t["cases"] for t in report["targets"]] == [60] * len(kernels)


@pytest.mark.parametrize("options", [["--engine", "afl", "--no-opening"], ["--no-sanitizers"]])
def test_an_openmp_team_that_faults_is_a_finding(lf, options):
    team = f'_Pragma("omp parallel num_threads(3)") if ({BROADCAST}) segfault(from);'
    lf.write("k.c", FAULTS + copier(before=team))
    done = lf(
        "fuzz", "k.c", "--cases", 100, "--seed", 1, *options, "--", "-fopenmp",
        env={"OMP_WAIT_POLICY": "passive"}, status=1,
    )  # fmt: skip
    assert "crash with x broadcast" in done.stdout
    assert "segfault (k.c:" in done.stdout


def test_a_slow_kernels_hang_is_a_finding(lf):
    lf.write("k.c", copier(before="do usleep(220000); while (M > 1 && N > 1 && xs[1] != 1);"))
    report = lf.json("fuzz", "k.c", "--timeout", 1, "--cases", 2, "--seed", 1, status=1)
    assert causes(report) == {("hang", "x", "permuted")}


def test_a_hang_on_plain_layouts_is_a_finding_however_large_the_usual_case(lf):
    lf.write("k.c", copier(before="for (;;) pause();", where="M in 200..201, N in 200..201"))
    report = lf.json("fuzz", "k.c", "--timeout", 0.2, "--cases", 1, "--seed", 1, status=1)
    assert [finding["verdict"] for finding in report["findings"]] == ["hang"]


def test_a_slow_layout_is_no_hang_even_beside_a_real_one(lf):
    hung = f"if ({BROADCAST}) for (;;) pause();"
    slow = "static int warm; if (N > 1 && ys[1] < 0 && !warm++) usleep(600000);"
    lf.write("k.c", copier(before=hung + slow, where="N in 2..2, M in 1..1"))
    report = lf.json("fuzz", "k.c", "--timeout", 1.2, "--cases", 60, "--seed", 1, status=1)
    assert causes(report) == {("hang", "x", "broadcast")}


SCRIBBLE = r"""
#include <stdio.h>
#include <string.h>
/* Writes `byte` to each `step`th place, from `first` on, of every writable shared mapping. */
__attribute__((no_sanitize("address"))) static void scribble(int byte, long first, long step) {
  FILE *maps = fopen("/proc/self/maps", "r");
  char line[512], access[8];
  for (unsigned long from, to; fgets(line, sizeof line, maps);)
    if (sscanf(line, "%lx-%lx %s", &from, &to, access) == 3 && !strcmp(access, "rw-s"))
      for (from += first; from < to; from += step) *(volatile char *)from = (char)byte;
  fclose(maps);
}
"""


@pytest.mark.parametrize(
    ("engine", "byte", "then"),
    [
        ("libfuzzer", 0xFF, ""),
        ("afl", 0x41, ""),
        ("random", 0, "abort();"),
        ("random", 1, "for (;;) pause();"),
    ],
)
def test_a_kernel_that_writes_over_shared_memory_is_a_finding(lf, engine, byte, then):
    wild = f"if ({BROADCAST}) {{ scribble({byte}, 0, 1); {then} }}"
    lf.write("k.c", SCRIBBLE + copier(before=wild, write="to[i * ys[0] + j]"))
    report = lf.json(
        "fuzz", "k.c", "--engine", engine, "--cases", 300, "--seed", 1, "--timeout", 0.3, "-j", 2,
        "--no-opening", status=1,
    )  # fmt: skip
    assert any(cause[1:] == ("x", "broadcast") for cause in causes(report))
    assert ["y"] in [f["operands"] for f in report["findings"]]
    assert report["targets"][0]["cases"] == 300


@pytest.mark.parametrize(("byte", "first", "step"), [(0, 0, 1), (1, 8, 1), (0x7F, 8192, 1)])
def test_wild_writes_that_do_not_recur_give_a_warning(lf, byte, first, step):
    once = f'if ({TRANSPOSED} && mkdir("done", 0700) == 0) scribble({byte}, {first}, {step});'
    lf.write("k.c", "#include <sys/stat.h>\n" + SCRIBBLE + copier(before=once))
    done = lf("fuzz", "k.c", "--engine", "random", "--cases", 2000, "--seed", 1)
    assert "did not recur" in done.stdout
    [target] = lf.read("layoutfuzz-out/report.json")["targets"]
    assert (target["cases"], target["unconfirmed"]) == (2000, 1)


@pytest.mark.parametrize(("first", "step"), [(0, 1), (15, 8)])
def test_a_run_ends_though_every_call_writes_over_shared_memory(lf, first, step):
    lf.write("k.c", SCRIBBLE + copier(before=f"scribble(0xFF, {first}, {step});"))
    report = lf.json("fuzz", "k.c", "--cases", 100000, "--seed", 1, status=1)
    assert "wild writes" in report["findings"][0]["detail"]
    [target] = report["targets"]
    assert target["cases"] < 100000
    assert any("kept writing over" in warning for warning in target["warnings"])


# The sandbox could not catch an abort if the second setting held.
USERS = {
    "ASAN_OPTIONS": "malloc_fill_byte=77:handle_abort=2 log_suffix='a b:c'",
    "UBSAN_OPTIONS": "handle_abort=2",
    "LSAN_OPTIONS": "handle_abort=2",
}
FAILS_IF_KEPT = f"""
  volatile char *volatile block = malloc(1);
  const int kept = *block == 77;
  free((void *)block);
  if (kept && {BROADCAST}) abort();"""


@pytest.mark.parametrize("engine", ["libfuzzer", "afl"])
def test_the_users_sanitizer_options_are_kept(lf, engine):
    lf.write("k.c", copier(before=FAILS_IF_KEPT))
    fuzz = ["fuzz", "k.c", "--engine", engine, "--no-opening", "--cases", 300, "--seed", 1]
    lf(*fuzz)
    assert "an abort (SIGABRT)" in lf(*fuzz, env=USERS, status=1).stdout


def test_a_standalone_binary_keeps_them_and_reports_its_threads(lf):
    threads = copier(name="threads", before=f"if ({BROADCAST}) at_once(aborts, segfault, from);")
    lf.write("k.c", FAULTS + copier(before=FAILS_IF_KEPT) + threads)
    build = build_folder()
    harness = [build / f"lib/layoutfuzz/standalone.{ending}" for ending in ("o", "ld")]
    flags = ["-fsanitize=fuzzer,address", "-no-pie", f"-I{build}/include", "-ljansson"]
    run("clang", "k.c", *harness, *flags, "-o", "fuzzer", cwd=lf.folder)
    for target, words in [("copy", "new finding"), ("threads", "cannot go on after crash")]:
        env = {**USERS, "LAYOUTFUZZ_TARGET": target}
        assert words in libfuzzer("./fuzzer", "-runs=5000", cwd=lf.folder, env=env, status=None)


def test_a_python_worker_keeps_them(lf):
    lf.write(
        "k.py",
        f"""import os, layoutfuzz
@layoutfuzz.target("x: f32[N] -> y: f32[N]")
def copy(x):
    assert {USERS!r}.items() <= os.environ.items()
    return x.copy()
""",
    )
    assert "100.0% judged" in lf("fuzz", "k.py", "--cases", 20, env=USERS).stdout
