"""Reproducers are run against a faulty kernel and a fixed one."""

import sys

import pytest
from support import ZOO, copier

GAPPED = ([2, 3], [8, 2])


def run_c(lf, *args):
    return lf.shell(lf.json("repro", *args, "-o", "repro.c", "--timeout", 1)["run"])


@pytest.mark.parametrize(
    ("fault", "tensors"),
    [
        ({"read": "from[i * N + j]"}, {"x": ([2, 3], [1, 2])}),
        ({"read": "from[(int)(i * xs[0] + j * xs[1])]"}, {"x": ([2, 2], [2**32 + 2, 1])}),
        ({"before": "if (xs[1] == 2) (void)((volatile float *)from)[6];"}, {"x": GAPPED}),
        ({"before": "if (ys[1] == 2) to[1] = 0;"}, {"y": GAPPED}),
        ({"before": "if (ys[1] == 2) return LF_OK;"}, {"y": GAPPED}),
        ({"before": "if (xs[1] == 2) from[0] = -from[0];"}, {"x": GAPPED}),
        ({"before": 'if (xs[1] == 2) return lf_refuse(call, "*/ \\\\");'}, {"x": GAPPED}),
        ({"before": "if (xs[1] < 0) abort();"}, {"x": ([2, 3], [3, -1])}),
        ({"before": "if (xs[1] == 2) exit(0);"}, {"x": GAPPED}),
        ({"before": "if (xs[1] == 2) for (;;) {}"}, {"x": GAPPED}),
    ],
)
def test_the_c_test_fails_on_the_bug_and_passes_once_it_is_fixed(lf, fault, tensors):
    lf.write("my k.c", copier(**fault))
    command = lf.json(
        "repro", "my k.c", lf.case("copy", **tensors), "-o", "repro.c", "--timeout", 1
    )["run"]
    assert command in (lf.folder / "repro.c").read_text()
    broken = lf.shell(command)
    assert broken.returncode != 0
    assert (lf.folder / "repro").exists(), broken.stderr
    lf.write("my k.c", copier())
    fixed = lf.shell(command)
    assert fixed.returncode == 0, fixed.stdout + fixed.stderr


@pytest.mark.parametrize(("variant", "passes"), [("view", False), ("reshape", True)])
def test_a_built_in_target_has_one_too(lf, variant, passes):
    done = run_c(lf, lf.case("batchnorm", x=([1, 2, 3, 1], [6, 1, 2, 1])), "--variant", variant)
    assert ("[  PASSED  ] 1" in done.stderr, "[  FAILED  ]" in done.stderr) == (passes, not passes)


@pytest.mark.parametrize("source", ["aliased.c", "exceptions.cpp", "stateful.c", "empty.c"])
def test_aliases_exceptions_state_and_empty_tensors_carry_over(lf, source):
    for finding in lf.json("fuzz", ZOO / "faulty" / source, "--cases", 1000, "--seed", 1, status=1)[
        "findings"
    ]:
        done = run_c(lf, ZOO / "faulty" / source, finding["case"])
        assert "[ RUN      ]" in done.stdout + done.stderr or "Sanitizer" in done.stderr, (
            done.stderr
        )
        assert done.returncode != 0, finding["target"]


@pytest.mark.parametrize("dtype", ["f16", "bf16", "c64", "i8", "i64", "bool"])
def test_every_kind_of_dtype_is_written_and_compared(lf, dtype):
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
    for at, status in [("i", 1), (right, 0)]:
        command = lf.json("repro", "k.c", "case.json", "-o", "repro.c", "--", f"-DAT={at}")["run"]
        assert lf.shell(command).returncode == status


FUNCTIONS = {
    "numpy": ("lambda x: x.ravel('K').reshape(x.shape)", "lambda x: x.copy()"),
    "torch": ("lambda x: x.as_strided(x.shape, (3, 1)) * 1", "lambda x: x * 1"),
}


def run_python(lf, script, function):
    assert script.count("FILL IN") == 1
    assert "import layoutfuzz" not in script
    lf.write("repro.py", script.replace("kernel = None", f"kernel = {function}"))
    return lf.shell(f"'{sys.executable}' repro.py")


@pytest.mark.parametrize("lang", FUNCTIONS)
def test_the_script_fails_on_the_bug_and_passes_once_it_is_fixed(lf, lang):
    lf.write("k.c", copier(read="from[i * N + j]"))
    lf.case("copy", x={"shape": [2, 3], "strides": [1, 2], "offset": 1})
    script = lf("repro", "k.c", "case.json", "--lang", lang).stdout
    faulty, fixed = FUNCTIONS[lang]
    assert "AssertionError" in run_python(lf, script, faulty).stderr
    assert run_python(lf, script, fixed).stdout == "ok\n"


def test_the_script_passes_outputs_in_and_sees_stray_writes(lf):
    lf.write("k.c", copier(write="to[i * N + j]"))
    script = lf("repro", "k.c", lf.case("copy", y=GAPPED), "--lang", "numpy").stdout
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
