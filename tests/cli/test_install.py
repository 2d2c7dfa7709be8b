"""Installation, and use from projects outside the checkout."""

import json
import re
import shlex
import shutil

import pytest
from projects import (
    CACHED,
    build_folder,
    commit_all,
    copy_checkout,
    install,
    libfuzzer,
    program_at,
    run,
)
from support import copier

QUICK = ["--cases", 300, "--seed", 1]
PERMUTED = {"shape": [2, 2], "strides": [1, 2]}

PROJECT = """
cmake_minimum_required(VERSION 3.21)
project(user {languages})
{use}
enable_testing()
add_subdirectory(helper)
layoutfuzz_add_target(mine SOURCES kernel.{suffix})
target_link_libraries(mine PRIVATE helper)
target_compile_definitions(mine PRIVATE "ROW_STEP=xs[0]")
"""

# `reduce` and `die` are names that the harness has too.
HELPER = {
    "helper/CMakeLists.txt": "add_library(helper STATIC helper.{suffix})\n"
    "set_target_properties(helper PROPERTIES POSITION_INDEPENDENT_CODE ON)\n"
    "target_include_directories(helper PUBLIC .)\n",
    "helper/helper.h": "float reduce(float value);\n",
    "helper/helper.{suffix}": "float die;\nfloat reduce(float value) {{ return value + die; }}\n",
}


def check_project(folder, use, program, *options, languages="C", suffix="c", env=None):
    """From a new project with no cases, through a regression, to a known finding."""
    user = program_at(program, folder)
    for name, text in {"CMakeLists.txt": PROJECT, **HELPER}.items():
        text = text.format(use=use, languages=languages, suffix=suffix)
        user.write(name.format(suffix=suffix), text)

    def write_kernel(column_step):
        read = f"reduce(from[i * ROW_STEP + j * {column_step}])"
        user.write(f"kernel.{suffix}", '#include "helper.h"\n' + copier(read=read))

    def build_and_test(status):
        run("cmake", "--build", "b", cwd=folder)
        return run("ctest", "--test-dir", "b", "--no-tests=error", "-V", cwd=folder, status=status)

    write_kernel("xs[1]")
    run("cmake", "-B", "b", *options, cwd=folder, env=env)
    assert "out of 1\n" in build_and_test(0)
    libfuzzer("b/mine-libfuzzer", "-runs=500", cwd=folder)
    assert (folder / "b/mine-afl").is_file()
    assert user.json("fuzz", "b/mine.so", *QUICK)["engine"] == "libfuzzer"

    case = user.case("copy", "corpus/permuted.json", x=PERMUTED)
    write_kernel("1")
    assert "FAILS; expected ok" in build_and_test(None)
    assert "new finding" in libfuzzer("b/mine-libfuzzer", "-runs=5000", cwd=folder, status=None)

    user("accept", "b/mine.so", case)
    assert "(known)" in build_and_test(0)
    assert "known failures: 1" in libfuzzer("b/mine-libfuzzer", "-runs=0", cwd=folder)
    (folder / case).unlink()
    build_and_test(0)
    assert "known failures: 0" in libfuzzer("b/mine-libfuzzer", "-runs=0", cwd=folder)


@pytest.mark.parametrize(
    ("languages", "suffix", "options"),
    [
        ("C", "c", ["-G", "Unix Makefiles", "-DCMAKE_C_COMPILER=gcc"]),
        ("CXX", "cpp", ["-G", "Ninja", "-DCMAKE_CXX_COMPILER=clang++"]),
    ],
)
def test_a_project_uses_the_installed_package(tmp_path, languages, suffix, options):
    prefix = install(tmp_path / "pré fix")
    check_project(
        tmp_path / "my project",
        "find_package(layoutfuzz 0.1 REQUIRED)",
        prefix / "bin/layoutfuzz",
        f"-DCMAKE_PREFIX_PATH={prefix}",
        *options,
        languages=languages,
        suffix=suffix,
    )


@pytest.mark.long
def test_a_project_fetches_it_from_git(tmp_path):
    origin = copy_checkout(tmp_path / "origin")
    commit_all(origin)
    use = f"""include(FetchContent)
FetchContent_Declare(layoutfuzz GIT_REPOSITORY "{origin.as_uri()}" GIT_TAG main)
FetchContent_MakeAvailable(layoutfuzz)"""
    folder = tmp_path / "my project"
    program = folder / "b/_deps/layoutfuzz-build/bin/layoutfuzz"
    check_project(folder, use, program, "-G", "Ninja", env=CACHED)
    run("cmake", "--install", "b", "--prefix", "installed", cwd=folder)
    assert not (folder / "installed").exists(), "a subproject must not install itself"


@pytest.mark.slow
def test_ci_turns_red_for_a_regression_and_the_installation_outlives_its_checkout(tmp_path):
    """One test, as both need a build of a checkout that can be changed and removed."""
    checkout = copy_checkout(tmp_path / "check out")
    run("cmake", "--preset", "default", cwd=checkout, env=CACHED)
    command = [checkout / ".ci/fuzz", 1, "overlap_add"]
    assert "0 new findings" in run(*command)
    run("cmake", "--build", "build", "--target", "lf_prelink", cwd=checkout)
    prefix = tmp_path / "prefix"
    run("cmake", "--install", "build", "--prefix", prefix, cwd=checkout)

    kernel = checkout / "kernels/overlap_add.c"
    copying = "strided_reshape(input, rank, shape, &context->scratch)"
    assert copying in kernel.read_text()
    kernel.write_text(kernel.read_text().replace(copying, "strided_relabel(input, rank, shape)"))
    run(*command, status=1)
    for engine in ["libfuzzer", "afl"]:
        summary = json.loads((checkout / f"build/ci-fuzz/engines/{engine}/report.json").read_text())
        new = {(f["variant"], *f["operands"]) for f in summary["findings"] if not f["known"]}
        assert new == {("reshape", "x")}

    shutil.rmtree(checkout)
    assert not [path for path in prefix.rglob("*") if path.is_symlink()]
    user = program_at(prefix / "bin/layoutfuzz", tmp_path)
    assert "0 unexpected failures, 0 fixed" in user("replay").stdout
    findings = user.json("fuzz", "-t", "overlap_add", "--engine", "afl", *QUICK)["findings"]
    assert findings and all(f["known"] for f in findings)
    assert "main(" in user("repro", findings[0]["case"], "--lang", "c").stdout
    assert "kernels/overlap_add.c" in user("corpus", "coverage", "-t", "overlap_add").stdout
    user("init")
    user("fuzz", "my_kernel.c", *QUICK)
    user("fuzz", user.write("bad.c", copier(read="from[i * xs[0] + j]")), *QUICK, status=1)


def test_the_runtime_component_is_enough_for_the_program(lf):
    prefix = lf.folder / "prefix"
    run("cmake", "--install", build_folder(), "--prefix", prefix, "--component", "runtime")
    assert (prefix / "include/dlpack/dlpack.h").is_file()
    assert not (prefix / "lib/cmake").exists()
    program_at(prefix / "bin/layoutfuzz", lf.folder)("fuzz", lf.write("k.c", copier()), *QUICK)


def test_pkg_config_builds_a_module_and_a_fuzz_binary(lf):
    prefix = install(lf.folder / "pre fix")

    def pkg_config(*args):
        return shlex.split(
            run("pkg-config", *args, env={"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"})
        )

    assert pkg_config("--modversion", "layoutfuzz") == lf("--version").stdout.split()[-1:]
    lf.write("k.c", copier(read="from[i * xs[0] + j]"))
    flags = pkg_config("--cflags", "--libs", "layoutfuzz")
    run("cc", "-shared", "-fPIC", "k.c", *flags, "-o", "k.so", cwd=lf.folder)
    lf("fuzz", "k.so", "--cases", 3000, "--seed", 1, status=1)

    flags = [
        "-fsanitize=fuzzer,address",
        *pkg_config("--cflags", "--libs", "layoutfuzz-standalone"),
    ]
    run("clang", "k.c", *flags, "-o", "bare", cwd=lf.folder)
    assert "new finding" in libfuzzer("./bare", "-runs=5000", cwd=lf.folder, status=None)
    lf("accept", "k.so", "layoutfuzz-out/findings")
    script = prefix / "lib/cmake/layoutfuzz/EmbedCases.cmake"
    run("cmake", "-DCORPUS=corpus", "-DOUTPUT=cases.c", "-P", script, cwd=lf.folder)
    run("clang", "k.c", "cases.c", *flags, "-o", "knowing", cwd=lf.folder)
    libfuzzer("./knowing", "-runs=2000", cwd=lf.folder)


def test_the_debian_package_has_its_dependencies_and_no_file_of_theirs(lf):
    run("cpack", "--config", build_folder() / "CPackConfig.cmake", cwd=lf.folder)
    [package] = lf.folder.glob("layoutfuzz_*.deb")
    depends = run("dpkg-deb", "--field", package, "Depends")
    names = set(re.findall(r"(?:^|, )([^ ,\n]+)", depends))
    assert {"libc6", "libjansson4", "libstdc++6", "libdlpack-dev", "clang", "binutils"} <= names
    control = lf.write("control", f"Source: check\nBuild-Depends: {depends}")
    run("dpkg-checkbuilddeps", "-I", control, cwd=lf.folder)  # each is real, and met here

    run("dpkg-deb", "--extract", package, lf.folder / "root")
    ours = {f"/{path.relative_to(lf.folder / 'root')}" for path in lf.folder.glob("root/**/*.h")}
    emulators = {name for name in ours if name.startswith("/usr/share/layoutfuzz/cuda/")}
    assert ours - emulators == {"/usr/include/layoutfuzz.h"}
    unpacked = program_at(lf.folder / "root/usr/bin/layoutfuzz", lf.folder)
    assert len(unpacked.json("fuzz", "--cases", 50, "--seed", 1)["targets"]) == 10
    unpacked("fuzz", lf.write("k.cu", copier()), "--no-sanitizers", "--cases", 5)
    unpacked("fuzz", lf.write("k.c", copier()), *QUICK)
