"""Plain libFuzzer and AFL++ binaries, and the ClusterFuzzLite build."""

import json
import os
import re

import pytest
from projects import CACHED, afl, install, libfuzzer, program_at, run
from support import ROOT, copier

TRANSPOSED = "M > 1 && N > 1 && xs[0] == 1 && xs[1] == M"
REVERSED_OUTPUT = "N > 1 && ys[1] < 0"
HELPERS = """
#undef NDEBUG
#include <layoutfuzz.h>
#include <pthread.h>
#include <stdlib.h>
__attribute__((noinline)) static void first_crash(void) { *(volatile int *)8 = 1; }
__attribute__((noinline)) static void second_crash(void) { *(volatile int *)16 = 2; }
static void *crash_in_thread(void *unused) { first_crash(); return unused; }
"""
STRAY_READ = "if (N > 1 && xs[1] == 2) (void)*(volatile float *)&from[1];"
CRASH = "if (N > 1 && xs[1] == 0) first_crash();"
# Each target's faults. Those of `known` are in the corpus for the first three.
KERNELS = {
    "known": STRAY_READ + CRASH,
    "other_operand": STRAY_READ + CRASH + f"if ({REVERSED_OUTPUT}) return LF_OK;",
    "other_function": STRAY_READ + CRASH + "if (M > 1 && xs[0] == 0) second_crash();",
    "double_free": f"if ({TRANSPOSED}) {{ void *volatile p = malloc(1); free(p); free(p); }}",
    "asserts": "assert(xs[1] == 1);",
    "leaves": f"if ({TRANSPOSED}) _exit(0);",
    "in_thread": f"pthread_t t; if ({TRANSPOSED}) "
    "pthread_create(&t, NULL, crash_in_thread, NULL), pthread_join(t, NULL);",
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("standalone")
    prefix = install(folder / "prefix")
    user = program_at(prefix / "bin/layoutfuzz", folder)
    kernels = [copier(name=name, before=faults) for name, faults in KERNELS.items()]
    user.write("kernels.c", HELPERS + "".join(kernels))
    for name in list(KERNELS)[:3]:
        for step, verdict in [(2, "stray-read"), (0, "crash")]:
            tensors = {"x": {"shape": [1, 2], "strides": [2 * step or 1, step]}}
            case = {"target": name, "tensors": tensors, "expect": {"kernel": verdict}}
            user.write(f"corpus/{name}-{step}.json", "\ufeff" + json.dumps(case))
    user.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.21)\nproject(p C)\nfind_package(layoutfuzz REQUIRED)\n"
        "layoutfuzz_add_target(all_of_them SOURCES kernels.c)\n"
        "layoutfuzz_add_target(one SOURCES kernels.c TARGETS known EXCLUDE_FROM_ALL)\n",
    )
    run("cmake", "-B", "b", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=folder)
    run("cmake", "--build", "b", "--target", "all", "one-fuzzers", cwd=folder)
    (folder / "corpus").rename(folder / "gone")  # the binaries carry it
    return user


def fuzz(project, folder, target, *args, status=None):
    binary = project.folder / "b/all_of_them-libfuzzer"
    return libfuzzer(binary, *args, cwd=folder, env={"LAYOUTFUZZ_TARGET": target}, status=status)


def printed_case(output, heading):
    text = output.split(f"layoutfuzz: {heading}:\n")[1]
    return json.JSONDecoder().raw_decode(text)[0]


def verdict_of(project, *case):
    run = project.json("replay", "b/all_of_them.so", *case, status=1)
    return run["results"][0]["verdicts"]["kernel"]


def test_known_stray_reads_and_crashes_stop_neither_engine(project, tmp_path):
    output = libfuzzer(project.folder / "b/one-known-libfuzzer", "-runs=10000", cwd=tmp_path)
    assert "known failures: 2" in output
    assert afl(project.folder / "b/one-known-afl", tmp_path / "afl", 5000) == []


def test_a_refusal_neither_stops_the_engine_nor_fills_its_log(project, tmp_path):
    binary = project.folder / "b/all_of_them-libfuzzer"
    env = {"LAYOUTFUZZ_TARGET": "asserts", "LAYOUTFUZZ_REFUSAL": "Assertion"}
    assert "Assertion" not in libfuzzer(binary, "-runs=2000", cwd=tmp_path, env=env)
    env["LAYOUTFUZZ_REFUSAL"] = "other words"
    assert "new finding" in libfuzzer(binary, "-runs=2000", cwd=tmp_path, env=env, status=None)


@pytest.mark.parametrize(
    ("target", "verdict", "words"),
    [
        ("other_operand", "unwritten", "unwritten with y reversed"),
        ("other_function", "crash", "second_crash (kernels.c:"),
    ],
)
def test_a_new_finding_beside_known_ones_aborts(project, tmp_path, target, verdict, words):
    output = fuzz(project, tmp_path, target, "-runs=50000")
    assert words in output
    [kept] = tmp_path.glob("crash-*")
    assert words in fuzz(project, tmp_path, target, kept)
    for heading in ["shrunk", "input's"]:
        case = printed_case(output, f"the {heading} case")
        (tmp_path / f"{heading}.json").write_text(json.dumps(case))
    assert verdict_of(project, tmp_path / "shrunk.json") == verdict
    # The input may have a known fault too, which then comes first.
    assert verdict_of(project, "-t", target, kept) == verdict_of(project, tmp_path / "input's.json")


def test_afl_keeps_a_new_finding_as_a_crash(project, tmp_path):
    binary, env = project.folder / "b/all_of_them-afl", {"LAYOUTFUZZ_TARGET": "other_operand"}
    crashes = afl(binary, tmp_path, 100000, env)
    assert "unwritten with y reversed" in run(binary, crashes[0], env=env, status=None)


@pytest.mark.parametrize(
    ("target", "words"),
    [("double_free", "double-free"), ("leaves", "_exit(0)"), ("in_thread", "SIGSEGV")],
)
def test_a_fault_that_ends_the_process_leaves_its_input(project, tmp_path, target, words):
    output = fuzz(project, tmp_path, target, "-runs=50000")
    assert words in output
    assert printed_case(output, "the input's case")["tensors"]["x"]["strides"][0] == 1
    [kept] = tmp_path.glob("crash-*")
    assert verdict_of(project, "-t", target, kept) == "crash"


def test_a_binary_must_know_its_target(project, tmp_path):
    assert "several targets" in fuzz(project, tmp_path, "", status=2)
    assert "did you mean 'known'" in fuzz(project, tmp_path, "knwon", status=2)


def contract(sanitizer_flags):
    """The variables that ClusterFuzzLite and OSS-Fuzz give a build."""
    flags = "-O1 -fno-omit-frame-pointer -gline-tables-only"
    flags += (
        f" -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION {sanitizer_flags} -fsanitize=fuzzer-no-link"
    )
    compilers = {"CC": "clang", "CXX": "clang++", "CFLAGS": flags, "CXXFLAGS": flags}
    return {**compilers, "LIB_FUZZING_ENGINE": "-fsanitize=fuzzer"}


# A service has ASan keep the signals to itself, and look for leaks.
SERVICE = {"ASAN_OPTIONS": "handle_abort=2:handle_segv=2:handle_sigfpe=2:detect_leaks=1"}


@pytest.mark.slow
def test_the_clusterfuzzlite_script_builds_a_fuzzer_for_each_builtin_target(lf):
    out, work = lf.folder / "out", lf.folder / "work"
    out.mkdir()
    env = {**contract("-fsanitize=address"), **CACHED, "OUT": str(out), "WORK": str(work)}
    run("bash", "-eux", ".clusterfuzzlite/build.sh", cwd=ROOT, env=env)
    work.rename(lf.folder / "gone")
    names = [t["name"] for t in lf.json("list")["targets"]]
    assert sorted(os.listdir(out)) == sorted(f"{name}_fuzzer" for name in names)
    for name in names:
        output = libfuzzer(out / f"{name}_fuzzer", "-runs=300", cwd=lf.folder, env=SERVICE)
        assert f"target {name}," in output
    assert "jansson" not in run("ldd", out / "batchnorm_fuzzer")


@pytest.mark.parametrize("sanitizer", ["address", "undefined"])
def test_a_users_project_follows_the_same_contract(project, tmp_path, sanitizer):
    user = program_at(project.path, tmp_path)
    user.write(
        "CMakeLists.txt",
        f"""cmake_minimum_required(VERSION 3.21)
project(p C CXX)
find_package(layoutfuzz REQUIRED)
layoutfuzz_add_target(k SOURCES "{project.folder}/kernels.c" CORPUS "{project.folder}/gone"
                      TARGETS known other_function)""",
    )
    env = {**contract(f"-fsanitize={sanitizer}"), "CMAKE_PREFIX_PATH": str(project.path.parents[1])}
    run("cmake", "-B", "b", "-G", "Ninja", cwd=tmp_path, env=env)
    run("cmake", "--build", "b", cwd=tmp_path)
    # As OSS-Fuzz's bad_build_check counts them. It allows none in a build without ASan.
    code = run("objdump", "-dC", tmp_path / "b/k-known-fuzzer")
    asan_calls = len(re.findall(r"callq?\s+[0-9a-f]+\s+<__asan", code))
    assert asan_calls >= 1000 if sanitizer == "address" else asan_calls == 0
    libfuzzer("b/k-known-fuzzer", "-runs=3000", cwd=tmp_path, env=SERVICE)
    output = libfuzzer(
        "b/k-other_function-fuzzer", "-runs=50000", cwd=tmp_path, env=SERVICE, status=None
    )
    assert "second_crash (kernels.c:" in output
    assert len(list(tmp_path.glob("crash-*"))) == 1
