"""A long run judges many layouts against one call of the oracle, and misses nothing by that."""

import struct

import pytest
from support import ENGINES, ROOT, copier

COUNTER = """
#include <fcntl.h>
#include <sys/mman.h>
#include <stdint.h>
/* In a file, so that it goes on counting in every process. */
static int64_t count_call(void) {
  static int64_t *calls;
  if (!calls) calls = mmap(0, 8, PROT_READ | PROT_WRITE, MAP_SHARED, open("calls", O_RDWR), 0);
  return ++*calls;
}
"""
SMALL = "M in 1..6, N in 1..6, all is not huge"
CASES = 24000
DISPATCH = ROOT / "bench/dispatch/kernels.c"


def fuzz_counted(lf, engine, status, *options, **parts):
    (lf.folder / "calls").write_bytes(bytes(8))
    lf.write("k.c", COUNTER + copier(where=SMALL, **parts))
    options = ("--engine", engine, "--cases", CASES, "--seed", 1, *options)
    run = lf.json("fuzz", "k.c", *options, status=status)
    return run, struct.unpack("q", (lf.folder / "calls").read_bytes())[0]


@pytest.mark.parametrize("engine", ENGINES)
def test_a_case_takes_far_fewer_than_two_calls(lf, engine):
    run, calls = fuzz_counted(lf, engine, 0, before="count_call();")
    assert run["targets"][0]["cases"] == CASES < calls < 1.8 * CASES


def test_without_batches_each_case_has_its_own_call_of_the_oracle(lf):
    _, calls = fuzz_counted(lf, "random", 0, "--no-batches", before="count_call();")
    assert calls >= 2 * CASES


@pytest.mark.parametrize("engine", ENGINES)
def test_a_long_run_goes_on_drawing_new_values(lf, engine):
    log = 'static int fd; if (!fd) fd = open("seen", O_WRONLY | O_APPEND); write(fd, from, 4);'
    source = copier(before=log, where="x in 0..1000000000").replace("f32[M, N]", "i32[2, 2]")
    lf.write("k.c", "#include <fcntl.h>\n" + source)
    seen = lf.folder / lf.write("seen", "")
    lf("fuzz", "k.c", "--engine", engine, "--cases", 40000, "--seed", 1)
    assert len(set(struct.iter_unpack("i", seen.read_bytes()))) > 4000


def test_however_short_the_time_each_target_gets_its_first_cases(lf):
    names = [f"copy_{n}" for n in range(8)]
    lf.write("k.c", "".join(copier(name=name, read="from[i * N + j]") for name in names))
    options = ["--engine", "random", "--no-sanitizers", "--time", 0.001, "--seed", 1]
    run = lf.json("fuzz", "k.c", *options, status=1)
    # Not all, as a stalled machine may use up a target's tenth of a second.
    assert len({finding["target"] for finding in run["findings"]}) >= len(names) / 2


@pytest.mark.parametrize("engine", ENGINES)
def test_a_brief_turn_reaches_its_engine(lf, engine):
    lf.write("k.c", copier())
    run = lf.json("fuzz", "k.c", "--engine", engine, "--no-opening", "--time", 0.05)
    assert run["targets"][0]["cases"] > 0


NEEDS_ITS_THREAD = """
#include <pthread.h>
#include <unistd.h>
static pid_t process_of_thread;
static void *idle(void *unused) { pause(); return unused; }
__attribute__((constructor)) static void start(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, idle, NULL);
  process_of_thread = getpid();
}
"""


def test_a_brief_turn_has_the_threads_that_were_started_on_loading(lf):
    check = "if (getpid() != process_of_thread) abort();"
    lf.write("k.c", NEEDS_ITS_THREAD + copier(before=check))
    assert lf.json("fuzz", "k.c", "--time", 0.05)["targets"][0]["cases"] > 0


@pytest.mark.parametrize("engine", ENGINES)
def test_a_fault_that_begins_among_long_batches_is_found(lf, engine):
    before = f"const int64_t step = count_call() > {CASES} ? llabs(xs[1]) : xs[1];"
    read = "from[i * xs[0] + j * step + (step == xs[1] ? 0 : (N - 1) * xs[1])]"
    run, _ = fuzz_counted(lf, engine, 1, before=before, read=read)
    assert [finding["verdict"] for finding in run["findings"]] == ["wrong-value"]


def test_the_faults_on_rare_paths_are_the_only_ones_in_their_kernels(lf):
    chosen = ["-t", "hidden_sizes", "-t", "deinterleave", "--seed", 1]
    run = lf.json("fuzz", DISPATCH, *chosen, "--cases", 8000, status=1)
    assert {finding["target"] for finding in run["findings"]} == {"hidden_sizes", "deinterleave"}
    lf("replay", DISPATCH, "layoutfuzz-out", "--", "-DMENDED")
