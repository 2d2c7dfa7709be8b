"""layoutfuzz_add_target() on the libraries that a project builds."""

import json
import re

import pytest
from projects import install, libfuzzer, run
from support import Program, copier

HEAD = "cmake_minimum_required(VERSION 3.21)\nproject(user C)\nenable_testing()\n"
FIND = "find_package(layoutfuzz REQUIRED)\n"
BUDGET = "FUZZ_CASES 200 FUZZ_OPTIONS --seed 1"

TARGET = """#include <layoutfuzz.h>
#include "rows.h"
static lf_status sum(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  row_sums(lf_data(x), x->shape, x->strides, lf_data(y), y->strides[0]);
  return LF_OK;
}
LF_TARGET(sum, "x: f32[M, N] -> y: f32[M]");
"""

# With AHEAD as 1, a row whose elements lie apart is read between them, and no result changes.
ROWS = """#include "rows.h"
#include <omp.h>
void row_sums(const float *x, const int64_t *n, const int64_t *step, float *y, int64_t y_step) {
#pragma omp parallel num_threads(2)
  for (int64_t i = omp_get_thread_num(); i < n[0]; i += omp_get_num_threads()) {
    float sum = 0;
    for (int64_t j = 0; j < n[1]; j++) {
      const volatile float *at = x + i * step[0] + j * step[1];
      if (j + 1 < n[1] && step[1] > 1) (void)at[AHEAD];
      sum += *at;
    }
    y[i * y_step] = sum;
  }
}
"""

LIBRARY = {
    "target.c": TARGET,
    "src/rows.h": "#include <stdint.h>\n"
    "void row_sums(const float *, const int64_t *, const int64_t *, float *, int64_t);\n",
    "src/rows.c": ROWS.replace("AHEAD", "1"),
    "src/main.c": '#include "rows.h"\n'
    "int main(void) {\n"
    "  float x[] = {1, 0, 2}, y;\n"
    "  row_sums(x, (int64_t[]){1, 2}, (int64_t[]){3, 2}, &y, 1);\n"
    "  return y != 3;\n"
    "}\n",
    "src/CMakeLists.txt": """find_package(OpenMP REQUIRED)
add_library(rows STATIC rows.c)
add_library(user::rows ALIAS rows)
target_include_directories(rows PUBLIC .)
target_compile_options(rows PRIVATE -Wall -Wlogical-op -Werror -fipa-pta)
target_link_libraries(rows PRIVATE OpenMP::OpenMP_C)
add_executable(main main.c)
target_link_libraries(main rows)
""",
    "CMakeLists.txt": f"""{HEAD}{FIND}
layoutfuzz_add_target(sums SOURCES target.c LIBRARIES user::rows {BUDGET})
add_subdirectory(src)
""",
}


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return install(tmp_path_factory.mktemp("package") / "pre fix")


class Project(Program):
    def __init__(self, folder, prefix, files):
        super().__init__(folder / "my project")
        self.path = prefix / "bin/layoutfuzz"
        for name, text in files.items():
            self.write(name, text)

    def configure(self, *options, generator="Ninja", status=0):
        """CMake's output, without its line breaks."""
        env = {"CC": "gcc", "CXX": "g++", "CMAKE_PREFIX_PATH": str(self.path.parents[1])}
        command = ["cmake", "-B", "b", "-G", generator, *options]
        return " ".join(run(*command, cwd=self.folder, env=env, status=status).split())

    def build(self, *targets):
        run("cmake", "--build", "b", "--target", *(targets or ["all"]), cwd=self.folder)

    def ctest(self, *options, status=0, env=None):
        command = ["ctest", "--test-dir", "b", "--no-tests=error", "-V", *options]
        return re.sub(r"(?m)^\d+: ", "", run(*command, cwd=self.folder, status=status, env=env))

    def symbols(self, name):
        return run("nm", f"b/{name}", cwd=self.folder)


def test_an_over_read_in_an_openmp_library_is_found_accepted_and_fixed(tmp_path, prefix):
    user = Project(tmp_path, prefix, LIBRARY)
    assert "Warning" not in user.configure("-DCMAKE_BUILD_TYPE=Release")
    user.build()
    run(user.folder / "b/src/main")
    own = user.symbols("src/librows.a") + user.symbols("src/main")
    assert "GOMP_parallel" in own and "asan" not in own
    assert "__kmpc_fork_call" in user.symbols("sums.so")

    user.ctest("-R", "sums-replay")
    failure = user.ctest("-R", "sums-fuzz", status=None)
    assert "stray-read" in failure and "rows.c:9" in failure
    assert not (user.folder / "corpus").exists()
    [accept] = re.findall(r"to the corpus:\n(.*)", failure)
    run("bash", "-c", accept, cwd=tmp_path)
    accepted = user.ctest()
    assert "(known)" in accepted and "out of 2\n" in accepted

    user.write("src/rows.c", ROWS.replace("AHEAD", "0"))
    user.build()
    assert "(fixed;" in user.ctest()


def test_without_clang_the_over_read_is_missed_and_cmake_says_so(tmp_path, prefix):
    user = Project(tmp_path, prefix, LIBRARY)
    assert "sums is not instrumented" in user.configure("-DLF_CLANG=")
    user.build("sums")
    assert "asan" not in user.symbols("sums.so")
    (user.folder / "corpus").mkdir()
    assert "out of 2\n" in user.ctest()


def test_without_clangs_openmp_the_library_runs_on_one_thread(tmp_path, prefix):
    user = Project(tmp_path, prefix, LIBRARY)
    assert "rows is fuzzed on one thread" in user.configure("-DLF_RUNTIME_omp=")
    user.build("sums")
    assert "__kmpc" not in user.symbols("sums.so")
    assert "stray-read" in user.ctest("-R", "sums-fuzz", status=None)


# Each source compiles only with its own flags, and `outer` is 1 + 2 + 4 + 8 + 16. `twin` shares
# a variable with `outer`, which ASan must not take for a fault.
MANY_KINDS = {
    "CMakeLists.txt": f"""{HEAD}add_subdirectory(lib)
add_subdirectory(fuzz)
string(APPEND CMAKE_C_FLAGS " -DONLY_AT_TOP")
add_compile_definitions(ONLY_AT_TOP_TOO)
""",
    "fuzz/CMakeLists.txt": f"""{FIND}
layoutfuzz_add_target(k SOURCES k.c {BUDGET} OPTIONS --timeout 7)
target_link_libraries(k PRIVATE $<$<CONFIG:Release>:outer> $<$<CONFIG:Debug>:broken> twin)
""",
    "fuzz/k.c": '#include "outer.h"\n' + copier(before="if (outer() + twin() != TOTAL) abort();"),
    "lib/CMakeLists.txt": """enable_language(CXX)
string(APPEND CMAKE_C_FLAGS " -DOF_DIRECTORY -fopenmp")
add_compile_definitions(OF_DIRECTORY_TOO)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_library(prebuilt STATIC IMPORTED)
set_target_properties(prebuilt PROPERTIES IMPORTED_LOCATION "${CMAKE_SOURCE_DIR}/prebuilt.a"
                      INTERFACE_COMPILE_DEFINITIONS OF_PREBUILT)
add_library(objects OBJECT wide.c)
set_source_files_properties(wide.c PROPERTIES COMPILE_OPTIONS -mavx2 COMPILE_FLAGS -O3)
add_custom_command(OUTPUT made.c COMMAND cp "${CMAKE_CURRENT_SOURCE_DIR}/made.in" made.c)
add_library(inner STATIC made.c $<$<CONFIG:Release>:plus.cpp> $<TARGET_OBJECTS:objects>)
target_compile_features(inner PRIVATE cxx_std_20)
add_library(bundle INTERFACE)
target_link_libraries(bundle INTERFACE $<BUILD_INTERFACE:inner>)
add_library(as_it_is STATIC as_it_is.c)
set_target_properties(as_it_is PROPERTIES LAYOUTFUZZ_INSTRUMENT OFF)
add_library(outer SHARED outer.c)
target_precompile_headers(outer PRIVATE <assert.h>)
target_include_directories(outer PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_compile_definitions(outer PUBLIC TOTAL=31)
target_link_libraries(outer PRIVATE bundle prebuilt as_it_is)
target_link_options(outer PRIVATE -fopenmp LINKER:--no-undefined)
install(TARGETS outer EXPORT all)
export(EXPORT all FILE all.cmake)
add_library(twin SHARED twin.c $<TARGET_OBJECTS:objects>)
add_library(broken STATIC EXCLUDE_FROM_ALL broken.c)
""",
    "lib/outer.h": "int outer(void), twin(void);\n",
    "lib/twin.c": "int twin(void) { return 0; }\n",
    "lib/outer.c": """
#if !(OF_DIRECTORY && OF_DIRECTORY_TOO && OF_PREBUILT && outer_EXPORTS && _OPENMP)
#error a flag is lost
#elif ONLY_AT_TOP || ONLY_AT_TOP_TOO || __AVX2__
#error a flag of other code is used
#endif
int wide(void), made(void), plus(void), prebuilt(void), as_it_is(void);
int outer(void) {
  int sum = 0;
#pragma omp parallel num_threads(1)
  sum = wide() + made() + plus() + prebuilt() + as_it_is();
  assert(sum > 0);
  return sum;
}
""",
    "lib/wide.c": "int in_wide = __AVX2__;\nint wide(void) { return in_wide; }\n",
    "lib/made.in": "int in_made = 2;\nint made(void) { return in_made; }\n",
    "lib/plus.cpp": "constinit int in_plus = 4;\n"
    'extern "C" int plus() { try { throw in_plus; } catch (int n) { return n; } }\n',
    "prebuilt.c": "int in_prebuilt = 8;\nint prebuilt(void) { return in_prebuilt; }\n",
    "lib/as_it_is.c": "int in_as_it_is = 16;\nint as_it_is(void) { return in_as_it_is; }\n",
    "lib/broken.c": "#error this is linked in Debug builds only\n",
}


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_each_kind_of_library_is_copied_with_its_own_flags(tmp_path, prefix, generator):
    user = Project(tmp_path, prefix, MANY_KINDS)
    run("sh", "-c", "gcc -fPIC -c prebuilt.c && ar rc prebuilt.a prebuilt.o", cwd=user.folder)
    assert "Warning" not in user.configure("-DCMAKE_BUILD_TYPE=Release", generator=generator)
    user.build("k")
    assert "out of 2\n" in user.ctest()

    own = user.symbols("lib/libouter.so")
    assert "asan" not in own and "__assert_fail" not in own
    copy = "layoutfuzz-copies/libouter-layoutfuzz-libfuzzer.so"
    assert "__assert_fail" in user.symbols(copy)
    # ASan pads each variable of the code that it instruments.
    sizes = re.findall(r"(\w+) D in_(\w+)", run("nm", "-S", f"b/{copy}", cwd=user.folder))
    assert {name: int(size, 16) > 4 for size, name in sizes} == {
        "wide": True, "made": True, "plus": True, "prebuilt": False, "as_it_is": False,
    }  # fmt: skip
    assert "libouter.so" not in run("ldd", "b/fuzz/k.so", cwd=user.folder)
    if generator == "Ninja":
        user.build("k-fuzzers")
        libfuzzer("b/fuzz/k-libfuzzer", "-runs=50", cwd=user.folder)
        assert "libouter-layoutfuzz-afl.so" in run("ldd", "b/fuzz/k-afl", cwd=user.folder)


def test_options_and_the_budget_reach_the_tests(tmp_path, prefix):
    calls = r"""
add_library(objects OBJECT k.c)
target_link_libraries(objects PRIVATE layoutfuzz::headers)
layoutfuzz_add_target(a SOURCES empty.c LIBRARIES objects FUZZ_TIME 0.3
                      OPTIONS --target copy --refusal "M [;<] 2. failed" FUZZ_OPTIONS --seed 77)
layoutfuzz_add_target(b SOURCES k.c EXCLUDE_FROM_ALL)
layoutfuzz_add_target(c SOURCES k.c EXCLUDE_FROM_ALL FUZZ_TIME 1 NO_FUZZ_TEST)
layoutfuzz_add_target(d SOURCES empty.c LIBRARIES objects EXCLUDE_FROM_ALL)
"""
    kernels = copier(before="assert(M < 2);") + copier(name="wrong", read="from[0]")
    files = {"CMakeLists.txt": HEAD + FIND + calls, "k.c": kernels, "empty.c": "int unused;\n"}
    user = Project(tmp_path, prefix, files)
    user.configure("-DLAYOUTFUZZ_FUZZ_TIME=4", "-DCMAKE_BUILD_TYPE=Release")
    user.build()
    listed = json.loads(run("ctest", "--show-only=json-v1", cwd=user.folder / "b"))["tests"]
    commands = {test["name"]: test["command"] for test in listed}
    assert set(commands) == {"a-fuzz", "d-fuzz", *(f"{name}-replay" for name in "abcd")}
    assert commands["a-replay"][-2:] == ["--refusal", "M [;<] 2. failed"]
    assert commands["d-fuzz"][-2:] == ["--time", "4"]

    user.case("wrong", "corpus/of-another-target.json", x=([2, 2], [1, 2]))
    user.ctest("-R", "^a-")
    summary = user.read("b/a-out/report.json")
    assert (summary["seed"], [t["name"] for t in summary["targets"]]) == (77, ["copy"])
    assert "M < 2" in str(summary["targets"][0]["skipped_because"])
    assert "not 'soon'" in user.ctest(
        "-R", "a-fuzz", env={"LAYOUTFUZZ_FUZZ_TIME": "soon"}, status=8
    )


def test_a_mistake_is_named_while_configuring(tmp_path, prefix):
    user = Project(tmp_path, prefix, {"k.c": ""})
    start = HEAD + FIND + "add_library(rows k.c)\nadd_executable(main k.c)\n"
    for arguments, message in {
        "k SOURCES k.c LIBRARIES rwos": "rwos, in LIBRARIES, is not a target",
        "k SOURCES k.c LIBRARIES main": "main, in LIBRARIES, is of the type EXECUTABLE",
        "k SOURCES k.c LIBRARY rows": "LIBRARY, in SOURCES, is no file and no keyword",
        "k LIBRARIES rows": "SOURCES must name",
        "k SOURCES k.c LIBRARIES": "nothing follows LIBRARIES",
        "rows SOURCES k.c": "rows is already a target",
        "k SOURCES k.c FUZZ_TIME 5s": "FUZZ_TIME needs a number",
        "k SOURCES k.c OPTIONS --seed 1": "belongs in FUZZ_OPTIONS",
    }.items():
        user.write("CMakeLists.txt", f"{start}layoutfuzz_add_target({arguments})\n")
        assert message in user.configure(status=1)
    untested = start.replace("enable_testing()", "")
    user.write("CMakeLists.txt", f"{untested}layoutfuzz_add_target(k SOURCES k.c LIBRARIES rows)")
    assert "call enable_testing()" in user.configure()


def test_the_template_of_init_takes_a_library(tmp_path, prefix):
    lists = HEAD + "include(layoutfuzz.cmake)\nadd_library(my_library one.c)\n"
    user = Project(tmp_path, prefix, {"CMakeLists.txt": lists, "one.c": "int one = 1;\n"})
    user("init")
    template = (user.folder / "layoutfuzz.cmake").read_text()
    user.write("layoutfuzz.cmake", template.replace("# LIBRARIES", "LIBRARIES"))
    user.configure()
    user.build()
    assert "asan" in user.symbols("layoutfuzz-copies/libmy_library-layoutfuzz-libfuzzer.a")
    assert "out of 2\n" in user.ctest(env={"LAYOUTFUZZ_FUZZ_TIME": "0.3"})
