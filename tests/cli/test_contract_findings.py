"""Explanations, reports and reproducers keep to a kernel's contract.

ALL_TWINS=1 tests the reproducers of every faulty twin, and not only those in TWINS.
"""

import functools
import os
import sys

import pytest
from support import ROOT, ZOO, copier

CONTRACTS = ZOO / "contracts"
LAYOUTS, SHAPES, VALUES = (CONTRACTS / f"{name}.c" for name in ("layouts", "shapes", "values"))
FORMS = pytest.mark.parametrize("form", [[], ["--plain"]], ids=["default", "plain"])
TRANSPOSED = ([2, 3], [1, 2])
SHIFTED_COLUMNS = {"shape": [2, 3], "strides": [1, 2], "offset": 1}
ABSENT = None
PITCHED = {"shape": [2, 2], "byte_strides": [7, 2]}


def explain(lf, source, target, **case):
    """The screen with its lines joined, and the JSON."""
    args = "explain", source, lf.case(target, **case)
    return " ".join(lf(*args).stdout.split()), lf.json(*args)["explanations"][0]


def test_an_absent_operand_and_a_flag_are_shown_as_such(lf):
    screen, found = explain(lf, SHAPES, "optional_faulty", x=TRANSPOSED, bias=ABSENT)
    assert "contiguous y f32 (2, 3) absent bias" in screen
    assert [t["name"] for t in found["tensors"] if t.get("absent")] == ["bias"]
    assert (
        "causal = true"
        in explain(lf, SHAPES, "flag_faulty", x=TRANSPOSED, scalars={"causal": 1})[0]
    )


def test_a_plainest_layout_is_not_called_contiguous(lf):
    lf.write("k.c", copier(before="*from += 1;", where="x is column_major"))
    screen = lf("fuzz", "k.c", "--cases", 50, "--seed", 1, status=1).stdout
    lf("report", "layoutfuzz-out", "--html", "report.html")
    page = (lf.folder / "report.html").read_text()
    assert "input-modified with the plainest operands" in screen
    assert "It fails with the plainest operands too" in page
    assert "contiguous operands" not in screen + page
    screen, _ = explain(lf, "k.c", "copy", x=TRANSPOSED)
    assert "plainest x: f32 (2, 3), strides (1, 2) = empty(3,2).permute(1,0) contiguous y" in screen


def test_a_fault_in_place_has_its_own_advice(lf):
    in_place = {"shape": [2, 3], "alias": "x"}
    screen, found = explain(lf, LAYOUTS, "in_place_faulty", x={"shape": [2, 3]}, y=in_place)
    assert "in the place of x = x" in screen and found["fix"].startswith("in place")


def test_a_pitch_is_drawn_in_bytes(lf):
    screen, found = explain(lf, LAYOUTS, "byte_pitch_faulty", x=PITCHED)
    assert "byte strides (7, 2)" in screen and "lf_byte_strides" in found["fix"]
    cells = [(cell["at"], "index" in cell) for cell in found["pictures"][0]["cells"]]
    assert cells[:2] == [(0, True), (2, True)] and cells[-2:] == [(7, True), (9, True)]
    assert [at for at, is_element in cells if not is_element] == [4, 5, 6]


def test_the_two_ways_to_break_an_overread_are_told_apart(lf):
    screen, used = explain(lf, LAYOUTS, "overread_faulty", x={"shape": [1, 3]})
    _, too_far = explain(lf, LAYOUTS, "bounded_overread_faulty", x={"shape": [3]})
    assert [d["id"] for d in used["diagnoses"]] == ["over-read-used"] and "mask the lanes" in screen
    assert [d["id"] for d in too_far["diagnoses"]] == ["over-read-too-far"]
    assert too_far["pictures"][0]["overread"] == 15


def test_a_long_opaque_value_is_shown_where_it_differs(lf):
    x = {"shape": [1, 2], "values": ["a5" * 17 + "00"] * 2}
    _, found = explain(lf, VALUES, "block_copy_faulty", x=x, y=([1, 2], [4, 2]))
    row = found["values"][0]["rows"][0]
    shown = "bytes 10..17: 0x" + "a5" * 7
    assert (row["expected"], row["actual"], row["mark"]) == (shown + "00", shown + "01", "wrong")


# Those whose clause changes how a reproducer is written.
TWINS = {
    LAYOUTS: ["columns", "aligned", "overread", "bounded_overread", "byte_pitch"],
    SHAPES: ["optional"],
    VALUES: ["unsigned_integers", "eight_bit_copy", "block_copy"],
}


@pytest.mark.parametrize("source", TWINS, ids=lambda path: path.name)
@pytest.mark.slow
def test_each_reproducer_fails_on_the_fault_and_passes_on_its_twin(lf, source):
    """To save time the kernels are compiled once, and only a stray read gets a sanitizer."""

    @functools.cache
    def compiler(sanitized):
        command = f"cc -I '{ROOT}/include' {'-fsanitize=address' * sanitized}"
        assert lf.shell(f"{command} -c '{source}' -o {sanitized}.o").returncode == 0
        return f"{command} {sanitized}.o"

    names = [f"{name}_faulty" for name in TWINS[source]]
    if os.environ.get("ALL_TWINS"):
        names = [t["name"] for t in lf.json("list", source)["targets"] if "_faulty" in t["name"]]
    chosen = [word for name in names for word in ("-t", name)]
    run = lf.json("fuzz", source, *chosen, "--cases", 1500, "--seed", 1, status=1)
    findings = {finding["target"]: finding for finding in run["findings"]}
    assert sorted(findings) == sorted(names)
    for name, finding in findings.items():
        for form in [], ["--plain"]:
            program = lf("repro", source, finding["case"], *form).stdout
            lf.write("repro.c", program.replace(f'"{name}"', 'getenv("KERNEL")'))
            build = compiler(finding["verdict"] == "stray-read")
            built = lf.shell(f"{build} -D_GNU_SOURCE= -include stdlib.h repro.c -lm -lcmocka")
            assert built.returncode == 0, built.stderr
            broken = lf.shell(f"KERNEL={name} ./a.out")
            said = broken.stdout + broken.stderr
            assert broken.returncode == 1 and "outside the contract" not in said, (name, form, said)
            fixed = lf.shell(f"KERNEL={name.removesuffix('_faulty')} ./a.out")
            assert fixed.returncode == 0, (name, form, fixed.stdout + fixed.stderr)


REGISTERED = """
static lf_status rows(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  for (int i = 0; i < x->shape[0] * x->shape[1]; i++)
    ((float *)lf_data(lf_tensor(call, "y")))[i] = ((float *)lf_data(x))[i];
  return LF_OK;
}
LF_ON_LOAD(own) {
  static const lf_variant only = {"kernel", copy};
  lf_register(&(lf_target){sizeof(lf_target), "own", "x: f32[M, N] -> y: f32[M, N] where %s",
                           &only, 1, %s});
}
"""


def fails_until_fixed(lf, form, case, registered, fault, fix):
    lf.write("k.c", "#include <stdio.h>" + copier(**fault) + registered)
    command = lf.json("repro", "k.c", case, "-o", "repro.c", "--no-sanitizers", *form)["run"]
    command = command.replace("-g -O1", "")
    assert lf.shell(command).returncode == 1 and (lf.folder / "repro").exists()
    lf.write("k.c", "#include <stdio.h>" + copier(**fix) + registered)
    fixed = lf.shell(command)
    assert fixed.returncode == 0, fixed.stdout + fixed.stderr


@FORMS
def test_a_reference_still_sees_row_major_tensors(lf, form):
    registered = REGISTERED % ("x is column_major", ".reference = rows")
    case = lf.case("own", x=SHIFTED_COLUMNS)
    fails_until_fixed(lf, form, case, registered, {"before": "from = x->data;"}, {})


@FORMS
def test_an_abort_that_declines_the_case_is_not_the_failure(lf, form):
    registered = REGISTERED % ("x is not reversed", '.refusal = "^own: [a-z]+ rows$"')
    aborts = 'if (xs[0] == 1) { fputs("note\\n%s\\n", stderr); abort(); }'
    fault, fix = ({"before": aborts % text} for text in ("own: bad state", "own: unpacked rows"))
    fails_until_fixed(lf, form, lf.case("own", x=TRANSPOSED), registered, fault, fix)


ON_CONTRACT = {
    "numpy": "assert x.flags.f_contiguous and x.ctypes.data % 256 == 0 and bias is None",
    "torch": "assert x.T.is_contiguous() and x.data_ptr() % 256 == 0 and bias is None",
}
SCRIPTED = """#include <layoutfuzz.h>
static lf_status k(lf_call *call) { return lf_refuse(call, "no"); }
LF_TARGET(k, "%s");
"""


def run_script(lf, signature, case, function, *options):
    lf.write("k.c", SCRIPTED % signature)
    script = lf("repro", "k.c", case, "--no-sanitizers", *options).stdout
    lf.write("repro.py", script.replace("kernel = None", function))
    return lf.shell(f"'{sys.executable}' repro.py")


@pytest.mark.parametrize(("lang", "form"), [("numpy", []), ("torch", ["--plain"])])
def test_a_script_keeps_to_the_contract(lf, lang, form):
    signature = (
        "x: f32[M, N], bias?: f32[N], q: bytes(3)[N], flag: bool -> y: f32[M, N], z: bytes(3)[N] "
        "where x is column_major, x is aligned(256)"
    )
    x = {"shape": [2, 3], "strides": [1, 2], "offset": 64}
    case = lf.case("k", scalars={"flag": 1}, x=x, bias=ABSENT, q=([3], [2]))
    function = f"""def kernel(x, bias, q, flag):
    {ON_CONTRACT[lang]} and flag is True
    assert {"q.dtype == 'V3'" if lang == "numpy" else "q.shape == (3, 3)"}
    return x * 1, q"""
    done = run_script(lf, signature, case, function, "--lang", lang, *form)
    assert done.stdout == "ok\n", done.stderr
    if lang == "numpy":
        faulty = function + "[::-1] if q.strides[0] > 3 else q"
        done = run_script(lf, signature, case, faulty, "--lang", lang, *form)
        assert "AssertionError: (array(" in done.stderr


def test_pytorch_cannot_express_a_pitch(lf):
    case = lf.case("byte_pitch_faulty", x=PITCHED)
    assert "byte strides of 'x'" in lf("repro", LAYOUTS, case, "--lang", "torch", status=2).stderr
