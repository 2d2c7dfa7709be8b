"""Locales, limits, closed streams and compilers, as users' machines have them."""

import json
import shlex
import shutil
import sys

import pytest
from projects import build_folder, run
from support import ROOT, copier

QUICK = ("--cases", 300, "--seed", 1)
FAULTY = copier(read="from[i * xs[0] + j]")
CHECK = """import layoutfuzz, numpy as np
x = np.arange(6.0).reshape(2, 3)
layoutfuzz.check(np.sum, (x,), vary=())
report = layoutfuzz.check(lambda x: x.ravel("K"), (x,), vary=(), raise_exception=False)
assert report.findings[0].traits == ["permuted"]
"""


def line(lf, *words):
    return shlex.join(map(str, [lf.path, *words]))


def python_line(lf):
    return (
        f"PYTHONPATH={shlex.quote(str(ROOT / 'python'))} {sys.executable} {lf.write('c.py', CHECK)}"
    )


@pytest.mark.parametrize("when", ["LF_ON_LOAD(first) { SET; }", ""], ids=["on load", "in a call"])
def test_a_kernel_keeps_its_decimal_comma_and_we_keep_our_point(lf, when):
    run("localedef", "-i", "de_DE", "-f", "ISO-8859-1", lf.folder / "comma")
    source = f"""#include <layoutfuzz.h>
#include <locale.h>
#define SET setlocale(LC_NUMERIC, "comma")
{when}
static lf_status halve(lf_call *call) {{
  static int calls;
  if (!calls++) SET;
  const DLTensor *x = lf_tensor(call, "x");
  const float first = *(float *)lf_data(x);
  if (*localeconv()->decimal_point != ',') return lf_broken(call, "the locale is lost");
  if (first < 0.25 || first > 0.75) return lf_broken(call, "out of range");
  *(float *)lf_data(lf_tensor(call, "y")) = first / (x->strides[0] == 0 ? 4 : 2);
  return LF_OK;
}}
LF_TARGET(halve, "x: f32[2] -> y: f32[] where x in 0.25..0.75");"""
    words = ["fuzz", lf.write("k.c", source), *QUICK, "--json"]
    (found,) = json.loads(lf(*words, status=1, env={"LOCPATH": str(lf.folder)}).stdout)["findings"]
    assert " is 0." in found["detail"] and "0," not in found["detail"]


@pytest.mark.parametrize("closed", ["<&-", ">&-", "2>&-", "<&- >&- 2>&-"])
def test_closed_streams_change_no_status(lf, closed):
    for source, status in [(copier(), 0), (FAULTY, 1), ("no C", 2)]:
        command = line(lf, "fuzz", lf.write("k.c", source), *QUICK)
        assert lf.shell(f"{command} {closed}").returncode == status
    assert lf.shell(f"{python_line(lf)} {closed}").returncode == 0


def test_without_a_home_the_cache_is_a_private_folder_in_tmpdir(lf):
    (lf.folder / "tmp").mkdir()
    command = "env -u HOME -u XDG_CACHE_HOME -u LAYOUTFUZZ_CACHE TMPDIR=$PWD/tmp "
    command += line(lf, "list", lf.write("k.c", copier()))
    assert lf.shell(command).returncode == 0
    (cache,) = (lf.folder / "tmp").iterdir()
    assert list(cache.glob("*.so")) and not (lf.folder / "layoutfuzz-out").exists()
    cache.chmod(0o777)  # anybody could now plant a module there
    assert "compiling" in lf.shell(command).stderr
    assert list(lf.folder.glob("layoutfuzz-out/cache/*.so"))


def test_a_limited_address_space_loses_only_huge_strides_and_says_so(lf):
    limited = "ulimit -v 4000000; "
    source = lf.write("k.c", copier(before="lf_scratch(call, 1 << 20);", name="sound") + FAULTY)
    done = lf.shell(limited + line(lf, "fuzz", source, *QUICK, "--json"))
    summary = json.loads(done.stdout)
    assert {f["target"] for f in summary["findings"]} == {"copy"}
    assert "did not fit into the address space" in str(summary["targets"][0]["warnings"])
    assert "cannot start under this `ulimit -v`" in done.stderr
    done = lf.shell(limited + line(lf, "fuzz", "--engine", "libfuzzer"))
    assert done.returncode == 2 and "`ulimit -v`" in done.stderr
    done = lf.shell(limited + python_line(lf))
    assert done.returncode == 0, done.stderr


def test_39_bits_of_address_space_still_show_an_offset_that_overflows(lf):
    source = lf.write("k.c", copier(read="from[(int)(i * xs[0]) + j * xs[1]]"))
    done = lf.shell(f"ulimit -v {2**29}; " + line(lf, "fuzz", source, *QUICK, "--json"))
    assert any("huge" in f["traits"] for f in json.loads(done.stdout)["findings"])


def test_a_newer_dlpack_of_the_users_wins_over_ours(lf):
    ours = (build_folder() / "include/dlpack/layoutfuzz_copy.h").read_text()
    newer = ours + "\n#define DLPACK_MAJOR_VERSION 9\n"
    lf.write("own/include/dlpack/dlpack.h", newer)
    source = lf.write("k.c", copier() + '_Static_assert(DLPACK_MAJOR_VERSION == 9, "");')
    lf("list", source, "--", "-Iown/include")
    lf("list", source, "--", "-isystem", "own/include")
    lf("list", source, env={"CPATH": "own/include"})
    run("cmake", "--install", build_folder(), "--prefix", lf.folder / "own")
    assert (lf.folder / "own/include/dlpack/dlpack.h").read_text() == newer


def test_our_dlpack_serves_where_there_is_no_other(lf):
    headers = run("cc", "-print-file-name=include").strip()
    flags = ["-nostdinc", "-ffreestanding", "-I", build_folder() / "include", "-isystem", headers]
    run("cc", *flags, "-fsyntax-only", "-xc", ROOT / "include/layoutfuzz.h")


def test_an_upgraded_compiler_compiles_again(lf):
    wrapper = lf.folder / lf.write(
        "cc", '#!/bin/sh\n[ $1 = --version ] && echo $V || exec gcc "$@"'
    )
    wrapper.chmod(0o755)
    words = ["list", lf.write("k.c", copier()), "--no-sanitizers"]
    logs = [lf(*words, env={"CC": str(wrapper), "V": version}).stderr for version in "112"]
    assert ["compiling" in log for log in logs] == [True, False, True]


def test_a_chosen_clang_that_cannot_be_used_is_an_error(lf):
    source = lf.write("k.c", copier())
    for clang, cause in [("clang-nowhere", "missing"), ("gcc", "no clang with runtime libraries")]:
        message = lf("fuzz", source, status=2, env={"LAYOUTFUZZ_CLANG": clang}).stderr
        assert f"LAYOUTFUZZ_CLANG names {clang}, which is {cause}" in message


def test_sanitizers_that_drop_out_neither_pass_in_silence_nor_fix_a_case(lf):
    overflow = "volatile char *t = malloc(4); t[3 + (xs[0] == 0)] = 1; free((void *)t);"
    source = lf.write("k.c", copier(before=overflow, where="all is not huge"))
    lf("accept", source, lf.case("copy", x=([2, 2], [0, 1])))
    limited = "ulimit -v 4000000; "
    assert "0 fixed, 1 not judged" in lf.shell(limited + line(lf, "replay", source)).stdout
    strict = lf.shell(limited + line(lf, "fuzz", source, *QUICK, "--strict"))
    assert strict.returncode == 2 and "ran without the sanitizers" in strict.stderr


@pytest.mark.parametrize("system", ["Darwin", "Windows"])
def test_another_system_gets_one_sentence(lf, system):
    log = run("cmake", "-S", ROOT, "-B", lf.folder, f"-DCMAKE_SYSTEM_NAME={system}", status=None)
    assert "runs on Linux only" in log and "compiler" not in log


def test_without_apt_all_that_is_missing_is_named_at_once(lf):
    for tool in "bash", "dirname", "addr2line", "objcopy":
        (lf.folder / tool).symlink_to(shutil.which(tool))
    for script in "cmake/build", "cmake/check-tools", "fuzz/run":
        shutil.copy(ROOT / script, lf.folder / lf.write(f"checkout/{script}", ""))
    message = run(lf.folder / "checkout/fuzz/run", env={"PATH": str(lf.folder)}, status=2)
    assert "without: a C compiler, CMake, Ninja, cmocka." in message
    assert "clang" in message and "environment.yml" in message


def test_a_download_with_other_bytes_is_turned_down(lf):
    """The folder stands in for the place that they come from."""
    text = (ROOT / "cmake/Dependencies.cmake").read_text()
    lf.write("Dependencies.cmake", text.replace("https://", f"{lf.folder.as_uri()}/"))
    project = "cmake_minimum_required(VERSION 3.21)\nproject(p C)\ninclude(Dependencies.cmake)"
    lf.write("CMakeLists.txt", project)
    urls = [word for word in text.split() if word.startswith("https://")]
    assert len(urls) == 3 and "GIT_" not in text
    for url in urls:
        lf.write(url.removeprefix("https://"), "not the release")
    for lacking in "DLPACK", "XXHASH", "JANSSON":
        options = ["-B", f"b-{lacking}", "-G", "Ninja", f"-D{lacking}_INCLUDE_DIR="]
        assert "does not match" in run("cmake", *options, cwd=lf.folder, status=None)
