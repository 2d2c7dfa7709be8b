"""SOURCE arguments: compiled, cached, prebuilt, and wrong."""

import pytest
from support import ROOT, copier

FAULTY = {"read": "from[i * xs[0] + j]"}
QUICK = ["--cases", 500, "--seed", 1]


def test_init_writes_a_target_that_passes_under_ctest_until_it_is_broken(lf):
    lf("init")
    assert "exists" in lf("init", status=2).stderr
    lf.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.21)\nproject(p NONE)\ninclude(layoutfuzz.cmake)\n",
    )
    done = lf.shell(
        f"cmake -G Ninja -B b -DLAYOUTFUZZ='{lf.path}' && ctest --test-dir b --no-tests=error"
    )
    assert done.returncode == 0, done.stdout + done.stderr
    lf.write(
        "my_kernel.c", (lf.folder / "my_kernel.c").read_text().replace("* x->strides[1]]", "]")
    )
    assert lf.json("fuzz", "my_kernel.c", *QUICK, status=1)["findings"][0]["operands"] == ["x"]


def test_a_source_is_compiled_again_only_when_it_or_a_header_changes(lf):
    lf.write("dir é/step.h", "#define STEP xs[1]\n")
    lf.write("dir é/k.c", '#include "step.h"\n' + copier(read="from[i * xs[0] + j * STEP]"))
    assert "compiling" in lf("fuzz", "dir é/k.c", *QUICK).stderr
    assert "compiling" not in lf("fuzz", "dir é/k.c", *QUICK).stderr
    lf.write("dir é/step.h", "#define STEP 1\n")
    lf("fuzz", "dir é/k.c", *QUICK, status=1)


def test_flags_go_to_the_compiler_and_sources_call_one_another(lf):
    lf.write("k.c", "float pass(float);\n" + copier(read="pass(from[i * xs[0] + j * STEP])"))
    lf.write("other.c", "float pass(float v) { return v; }\n")
    lf("fuzz", "k.c", "other.c", *QUICK, "--", "-DSTEP=xs[1]")
    lf("fuzz", "k.c", "other.c", *QUICK, "--", "-DSTEP=1", status=1)
    assert "undefined symbol: pass" in lf("list", "k.c", "--", "-DSTEP=1", status=2).stderr


def test_sources_that_define_the_same_name_stand_side_by_side(lf):
    for name in "ab":
        lf.write(f"{name}.c", "int helper(void) { return 1; }\n" + copier(name=name))
    assert [t["name"] for t in lf.json("list", "a.c", "b.c")["targets"]] == ["a", "b"]


@pytest.mark.parametrize(
    ("build", "engine"),
    [
        ("gcc -O2", "random"),
        ("gcc -O1 -fsanitize=address", "random"),
        ("clang -O1 -fsanitize=address", "random"),
        ("clang -O1 -fsanitize=fuzzer-no-link,address,undefined", "libfuzzer"),
        ("clang -O1 -fsanitize=fuzzer-no-link", "libfuzzer"),
        ("afl-clang-fast -O1", "afl"),
    ],
)
def test_prebuilt_libraries(lf, build, engine):
    lf.write("k.c", copier(**FAULTY) + copier(name="right"))
    assert lf.shell(f"{build} -shared -fPIC -I'{ROOT}/include' k.c -o k.so").returncode == 0
    run = lf.json("fuzz", "k.so", *QUICK, status=1)
    assert run["engine"] == engine
    assert [(f["target"], f["operands"]) for f in run["findings"]] == [("copy", ["x"])]


@pytest.mark.parametrize("engine", ["libfuzzer", "afl"])
def test_guided_engines_take_an_uninstrumented_library(lf, engine):
    lf.write("k.c", copier(**FAULTY))
    assert lf.shell(f"gcc -O2 -shared -fPIC -I'{ROOT}/include' k.c -o k.so").returncode == 0
    run = lf.json("fuzz", "k.so", "--engine", engine, "--no-opening", *QUICK, status=1)
    assert run["targets"][0]["cases"] == 500


def test_a_guard_page_sees_a_discarded_read_without_a_sanitizer(lf):
    lf.write(
        "k.c",
        copier(before="(void)((volatile float *)from)[(M * N - 1) | 3];", where="x is contiguous"),
    )
    run = lf.json("fuzz", "k.c", "--no-sanitizers", "--cases", 5000, "--seed", 1, status=1)
    assert {f["verdict"] for f in run["findings"]} == {"stray-read"}


@pytest.mark.parametrize(
    ("source", "causes"),
    [
        ("int broken(void) { return missing; }", ["k.c:1:27", "undeclared", "does not compile"]),
        ("int nothing;", ["k.c has no targets"]),
        (copier(where="N in 5..2"), ["k.c:16: target 'copy'", "cannot be met"]),
        (copier(where="z is dense"), ["k.c:16: target 'copy'", "column 36", "unknown tensor 'z'"]),
        (copier(before='lf_tensor(call, "xx");'), ['lf_tensor(call, "xx")', "did you mean 'x'?"]),
        (copier(before='lf_int(call, "x");'), ["that is a tensor"]),
        (copier() + "LF_ON_LOAD(dies) { abort(); }", ["died while it loaded"]),
    ],
)
def test_a_bad_source_gets_its_cause(lf, source, causes):
    message = lf("fuzz", lf.write("k.c", source), *QUICK, status=2).stderr
    assert all(cause in message for cause in causes), message


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["fuz"], "did you mean 'fuzz'?"),
        (["fuzz", "--tiem", "3"], "did you mean '--time'?"),
        (["fuzz", "--time", "soon"], "--time needs a number"),
        (["fuzz", "--cases"], "--cases needs N"),
        (["fuzz", "--engine", "alf"], "unknown engine"),
        (["fuzz", "--shard", "2/2"], "--shard needs I/N"),
        (["fuzz", "-t", "batchnrom"], "did you mean 'batchnorm'?"),
        (["fuzz", "missing.c"], "cannot read missing.c"),
        (["fuzz", "notes.txt"], "a SOURCE is a .c, .cpp, .cu, .so or .py file"),
        (["fuzz", "text.so"], "not a whole 64-bit shared library"),
        (["fuzz", "--out", "text.so/out"], "cannot create the folder"),
        (["replay", "missing.json"], "cannot read missing.json"),
        (["explain"], "name a CASE"),
        (["repro", "--lang", "rust"], "--lang is c, numpy or torch"),
    ],
)
def test_bad_usage_gets_its_cause(lf, args, cause):
    lf.write("text.so", "no library")
    assert cause in lf(*args, status=2).stderr
