"""Reproducers are run against a faulty kernel and a fixed one."""

import sys

import pytest
from support import ZOO, copier

GAPPED = ([2, 3], [8, 2])
FORMS = pytest.mark.parametrize("form", [[], ["--plain"]], ids=["default", "plain"])


def write_c(lf, *args):
    """Gives the command that builds and runs it."""
    return lf.json("repro", "-o", "repro.c", "--timeout", 0.5, *args)["run"]


def run_c(lf, *args):
    return lf.shell(write_c(lf, *args))


def length(program):
    return len([line for line in program.splitlines() if line])


# The fault, the layouts that show it, and what the plain program says and its most lines.
FAULTS = {
    "wrong-value": ({"read": "from[i * N + j]"}, {"x": ([2, 3], [1, 2])}, "element 1 of y is", 45),
    "huge": (
        {"read": "from[(int)(i * xs[0] + j * xs[1])]"},
        {"x": ([2, 2], [2**32 + 2, 1])},
        "Left out: the gaps of x",
        58,
    ),
    "stray-read": (
        {"before": "if (xs[1] == 2) (void)((volatile float *)from)[6];"},
        {"x": GAPPED},
        "AddressSanitizer",
        56,
    ),
    "stray-write": ({"before": "if (ys[1] == 2) to[1] = 0;"}, {"y": GAPPED}, "WRITE of size 4", 60),
    "unwritten": ({"before": "if (ys[1] == 2) return LF_OK;"}, {"y": GAPPED}, "of y is", 45),
    "input-modified": (
        {
            "before": "if (xs[1] == 2) { *to = *from; *from = 9; }",
            "read": "i + j ? from[i * xs[0] + j * xs[1]] : xs[1] == 2 ? *to : *from",
        },
        {"x": GAPPED},
        "element 0 of the input x was modified",
        47,
    ),
    "refused": (
        {"before": 'if (xs[1] == 2) return lf_refuse(call, "%d */ \\\\", 7);'},
        {"x": GAPPED},
        "7 */ \\\nthe kernel refused",
        50,
    ),
    "abort": ({"before": "if (xs[1] < 0) abort();"}, {"x": ([2, 3], [3, -1])}, "Aborted", 52),
    "exit": ({"before": "if (xs[1] == 2) exit(0);"}, {"x": GAPPED}, "called exit()", 52),
    "hang": ({"before": "if (xs[1] == 2) for (;;) {}"}, {"x": GAPPED}, "Alarm clock", 52),
}


@FORMS
@pytest.mark.parametrize("name", FAULTS)
def test_the_c_program_fails_on_the_bug_and_passes_once_it_is_fixed(lf, name, form):
    fault, tensors, message, most_lines = FAULTS[name]
    lf.write("my k.c", copier(**fault))
    command = write_c(lf, "my k.c", lf.case("copy", **tensors), *form)
    program = (lf.folder / "repro.c").read_text()
    assert command in program
    assert ("cmocka" in program) == (not form)
    broken = lf.shell(command)
    assert broken.returncode != 0
    assert (lf.folder / "repro").exists(), broken.stderr
    if form:
        assert message in broken.stdout + broken.stderr
        assert length(program) <= most_lines
    lf.write("my k.c", copier())
    fixed = lf.shell(command)
    assert fixed.returncode == 0, fixed.stdout + fixed.stderr


SKIPS_ROWS = {"before": "if (xs[0] != 1 || xs[1] < M) return LF_SKIP;"}
SLIGHT = "from[i * xs[0] + j * xs[1]] * (xs[1] == 2 ? 1 + 0x1p-19f : 1)"
GAP_OF_SEVEN = "from[i * xs[0] + j * xs[1]] + (xs[1] == 2 && from[1] == 7)"


@pytest.mark.parametrize(
    ("fault", "fix", "tensors", "message"),
    [
        ({"before": "if (ys[1] == 2) to[1] = 0;"}, {}, {"y": GAPPED}, "byte 4 of the storage of y"),
        ({"before": "if (xs[1] == 2) raise(SIGSEGV);"}, {}, {"x": GAPPED}, "Segmentation fault"),
        ({"read": "from[i * N + j * xs[1]]"}, {}, {"x": ([2, 3], [0, 1])}, "element 3 of y"),
        ({"read": SLIGHT}, {}, {"x": GAPPED}, "of y is"),
        (
            {"read": GAP_OF_SEVEN},
            {},
            {"x": {"shape": [2, 3], "strides": [8, 2], "fill": 7}},
            "element 0 of y",
        ),
        ({"read": "from[i + j * M]", **SKIPS_ROWS}, SKIPS_ROWS, {"x": ([2, 3], [1, 4])}, "of y is"),
    ],
    ids=["canary", "signal", "broadcast", "slight", "own fill", "column-major twin"],
)
def test_the_plain_program_needs_no_sanitizer_and_no_extension(lf, fault, fix, tensors, message):
    lf.write("k.c", copier(**fault))
    flags = ["--no-sanitizers", "--", "-std=c11", "-Wall", "-Wpedantic", "-Werror"]
    command = write_c(lf, "k.c", lf.case("copy", **tensors), "--plain", *flags)
    broken = lf.shell(command)
    assert broken.returncode == 1 and message in broken.stdout, broken.stdout + broken.stderr
    lf.write("k.c", copier(**fix))
    assert lf.shell(command).stdout == "ok\n"


def test_the_plain_program_has_the_same_json_keys(lf):
    lf.write("k.c", copier())
    args = "repro", "k.c", lf.case("copy", x=GAPPED), "--no-sanitizers"
    assert list(lf.json(*args, "--plain")) == list(lf.json(*args))


@pytest.mark.parametrize(("variant", "passes"), [("view", False), ("reshape", True)])
def test_a_built_in_target_has_one_too(lf, variant, passes):
    done = run_c(lf, lf.case("batchnorm", x=([1, 2, 3, 1], [6, 1, 2, 1])), "--variant", variant)
    assert ("[  PASSED  ] 1" in done.stderr, "[  FAILED  ]" in done.stderr) == (passes, not passes)


def test_a_plain_program_can_call_a_reference(lf):
    case = lf.case("batchnorm", x=([1, 2, 3, 1], [6, 1, 2, 1]))
    assert "element 1 of y is" in run_c(lf, case, "--variant", "view", "--plain").stdout
    assert run_c(lf, case, "--variant", "reshape", "--plain").stdout == "ok\n"


@pytest.mark.parametrize("source", ["aliased.c", "exceptions.cpp", "stateful.c", "empty.c"])
def test_aliases_exceptions_state_and_empty_tensors_carry_over(lf, source):
    file = ZOO / "faulty" / source
    for finding in lf.json("fuzz", file, "--cases", 1000, "--seed", 1, status=1)["findings"]:
        for form in [], ["--plain"]:
            (lf.folder / "repro").unlink(missing_ok=True)
            done = run_c(lf, file, finding["case"], *form)
            assert (lf.folder / "repro").exists(), done.stderr
            assert done.returncode != 0 and done.stdout + done.stderr, finding["target"]


@FORMS
@pytest.mark.parametrize("dtype", ["f16", "bf16", "f64", "c64", "i8", "u8", "i64", "bool"])
def test_every_kind_of_dtype_is_written_and_compared(lf, dtype, form):
    lf.write("k.c", f"""#include <layoutfuzz.h>
#include <string.h>
static lf_status k(lf_call *call) {{
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  const int n = x->dtype.bits / 8;
  for (int i = 0; i < 40; i++) memcpy((char *)lf_data(y) + i * n, (char *)lf_data(x) + AT * n, n);
  return LF_OK;
}}
LF_TARGET(k, "x: {dtype}[2, 20] -> y: {dtype}[2, 20] where y is contiguous");""")  # fmt: skip
    lf.case("k", x=([2, 20], [1, 2]))
    right = "(i / 20 * x->strides[0] + i % 20 * x->strides[1])"
    command = write_c(lf, "k.c", "case.json", "--no-sanitizers", *form, "--", "-DAT=i")
    assert lf.shell(command).returncode == 1
    assert lf.shell(command.replace("-DAT=i", f"'-DAT={right}'")).returncode == 0


def test_a_plain_program_reads_misaligned_results(lf):
    source = """#include <layoutfuzz.h>
#include <string.h>
static lf_status k(lf_call *call) {
  const DLTensor *y = lf_tensor(call, "y");
  const float value = lf_float(call, "gain") + (BUG && y->byte_offset % 4);
  memcpy(lf_data(y), &value, 4);
  return LF_OK;
}
LF_TARGET(k, "gain: 0.5..2.5 -> y: f32[] where y may be misaligned");"""
    lf.write("k.c", source.replace("BUG", "1"))
    case = lf.case("k", scalars={"gain": 1.5}, y={"shape": [], "byte_offset": 1})
    command = write_c(lf, "k.c", case, "--plain")
    assert lf.shell(command).stdout == "element 0 of y is 2.5, not 1.5\n"
    lf.write("k.c", source.replace("BUG", "0"))
    assert lf.shell(command).stdout == "ok\n"


FUNCTIONS = {
    "numpy": ("lambda x: x.ravel('K').reshape(x.shape)", "lambda x: x.copy()"),
    "torch": ("lambda x: x.as_strided(x.shape, (3, 1)) * 1", "lambda x: x * 1"),
}


def run_python(lf, script, function):
    assert script.count("FILL IN") == 1
    assert "import layoutfuzz" not in script
    lf.write("repro.py", script.replace("kernel = None", f"kernel = {function}"))
    return lf.shell(f"'{sys.executable}' repro.py")


@FORMS
@pytest.mark.parametrize("lang", FUNCTIONS)
def test_the_script_fails_on_the_bug_and_passes_once_it_is_fixed(lf, lang, form):
    lf.write("k.c", copier(read="from[i * N + j]"))
    lf.case("copy", x={"shape": [2, 3], "strides": [1, 2], "offset": 1})
    script = lf("repro", "k.c", "case.json", "--lang", lang, *form).stdout
    assert not form or length(script) <= 15
    faulty, fixed = FUNCTIONS[lang]
    assert "AssertionError" in run_python(lf, script, faulty).stderr
    assert run_python(lf, script, fixed).stdout == "ok\n"


def test_a_refusal_cannot_name_the_encoding_of_a_script(lf):
    lf.write("k.c", copier(before='if (xs[1] == 2) return lf_refuse(call, "coding: none");'))
    script = lf("repro", "k.c", lf.case("copy", x=GAPPED), "--lang", "numpy", "--plain").stdout
    assert run_python(lf, script, "np.copy").stdout == "ok\n"


@FORMS
def test_the_script_passes_outputs_in_and_sees_stray_writes(lf, form):
    lf.write("k.c", copier(write="to[i * N + j]"))
    script = lf("repro", "k.c", lf.case("copy", y=GAPPED), "--lang", "numpy", *form).stdout
    spills = (
        "lambda x, y: (np.lib.stride_tricks.as_strided(y, (2,), (4,)).fill(1), np.copyto(y, x))"
    )
    assert "outside the elements" in run_python(lf, script, spills).stderr
    assert run_python(lf, script, "lambda x, y: np.copyto(y, x)").stdout == "ok\n"


def test_what_a_framework_cannot_express_is_named(lf):
    lf.write("k.c", copier())
    lf.case("copy", x=([2, 3], [3, -1]))
    assert (
        "negative stride of 'x'"
        in lf("repro", "k.c", "case.json", "--lang", "torch", status=2).stderr
    )
