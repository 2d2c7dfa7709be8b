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
CASES = 16000
DISPATCH = ROOT / "bench/dispatch/kernels.c"


def fuzz_counted(lf, engine, status, **parts):
    (lf.folder / "calls").write_bytes(bytes(8))
    lf.write("k.c", COUNTER + copier(where=SMALL, **parts))
    run = lf.json("fuzz", "k.c", "--engine", engine, "--cases", CASES, "--seed", 1, status=status)
    return run, struct.unpack("q", (lf.folder / "calls").read_bytes())[0]


@pytest.mark.parametrize("engine", ENGINES)
def test_a_case_takes_far_fewer_than_two_calls(lf, engine):
    run, calls = fuzz_counted(lf, engine, 0, before="count_call();")
    assert run["targets"][0]["cases"] == CASES < calls < 1.7 * CASES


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
