"""What check() and the commands say of Triton kernels."""

import json
import linecache
import os
import subprocess
import sys
import warnings

import helpers
import pytest
import triton
import triton.language as tl
from support import ROOT
from triton_zoo import ZOO, real

import layoutfuzz

HERE = ROOT / "tests/triton_emulator"
ENVIRONMENT = {
    "LAYOUTFUZZ_PYTHON": sys.executable,
    "LAYOUTFUZZ_EMULATE_GPU": "",
    "PYTHONPATH": str(HERE),
}


def check(function, args, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return layoutfuzz.check(function, args, raise_exception=False, **{"vary": ()} | options)


def run_script(script, folder, **environment):
    (folder / "script.py").write_text(script)
    command = [sys.executable, folder / "script.py"]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def check_entry(name, **options):
    return check(ZOO[name].function, ZOO[name].args, grad=ZOO[name].grad, **options)


@pytest.mark.parametrize("name", [name for name in ZOO if ":" not in name])
def test_a_correct_kernel_is_judged_and_left_in_peace(name):
    report = check_entry(name, vary=None if name in ("softmax", "matmul") else ())
    assert not report.findings and not report.warnings and not report.skipped + report.unstable


@pytest.mark.parametrize(
    "name, verdict, diagnosis, source",
    [
        ("add: no load mask", "stray-read", "missing-mask", "a = tl.load(x + i) if"),
        ("add: store mask off by one", "stray-write", "wrong-mask", "tl.store(out + i, total"),
        ("add: reshape taken for a copy", "stray-read", "assumed-strides", "tl.load(y + i"),
        (
            "column_sums: input's stride for the sums",
            "stray-write",
            "foreign-strides",
            "atomic_add",
        ),
        ("transpose: one boundary unchecked", "stray-read", "wrong-mask", "tile = tl.load"),
        ("softmax: unit column stride", "wrong-value", "unit-last-stride", "values = tl.load"),
        ("fill_: output taken for contiguous", "wrong-value", "contiguous", "tl.store(out + i *"),
    ],
)
def test_a_finding_has_the_kernels_line_and_advice_that_fits(name, verdict, diagnosis, source):
    (found,) = check_entry(name, cases=50).findings
    explanation = found["explanation"]
    access = explanation["access"]
    assert found.verdict == verdict and diagnosis in [d["id"] for d in explanation["diagnoses"]]
    assert source in linecache.getline(access["file"], access["line"])
    assert f"triton_zoo.py:{access['line']}" in found.screen and "program (" in found.screen
    assert ("mask" in explanation["fix"]) == ("mask" in diagnosis)


def test_a_stray_names_the_program_the_operand_and_the_index():
    (found,) = check(ZOO["add: no load mask"].function, [real(70), real(70) * 2], cases=5).findings
    access = found["explanation"]["access"]
    assert [access[key] for key in ("program", "lane", "operand", "index")] == [
        [1, 0, 0],
        [6],
        "x",
        70,
    ]


@triton.jit
def _copy(x, out, row, BLOCK: tl.constexpr, WIDE: tl.constexpr):
    i = tl.program_id(0).to(tl.int64) if WIDE else tl.program_id(0)
    j = tl.arange(0, BLOCK)
    tl.store(out + i * BLOCK + j, tl.load(x + i * row + j))


def copy(x, wide=False):
    out = x.new_empty(x.shape)
    _copy[(len(x),)](x, out, x.stride(0), x.shape[1], wide)
    return out


def into_padded_rows(x):
    out = x.new_zeros(len(x), 8)[:, :4]
    _copy[(len(x),)](x.contiguous(), out, 4, 4, True)
    return out


def test_a_gap_of_a_tensor_that_the_wrapper_allocates_is_guarded():
    (found,) = check(into_padded_rows, [real(3, 4)], cases=5).findings
    assert found.verdict == "stray-write" and "in a gap of" in found.detail
    assert "mask" not in found["explanation"]["fix"]


def test_an_index_wraps_at_32_bits():
    options = {"where": "x may be huge, stride(x, 1) == 1", "cases": 150}
    (found,) = check(copy, [real(3, 4)], **options).findings
    assert found.traits == ["gapped", "huge"] or found.traits == ["huge"]
    assert "tl.int64" in found["explanation"]["fix"]
    assert not check(lambda x: copy(x, wide=True), [real(3, 4)], **options).findings


def test_a_fault_of_one_config_is_found_and_its_reproducer_takes_that_config(tmp_path):
    (found,) = check_entry("matmul: one config assumes a unit stride", cases=30).findings
    assert "not close" in run_script(found.reproducer, tmp_path).stderr
    assert "all 3 configs" in " ".join(check_entry("matmul", cases=2).warnings)


@triton.autotune([triton.Config({"BLOCK": n}) for n in (256, 8, 4)], [])
@triton.jit
def _sums(x, out, n, row, column, BLOCK: tl.constexpr, HOW: tl.constexpr):
    j = tl.arange(0, BLOCK)
    pointers, total = x + tl.program_id(0) * row + j * column, 0.0
    for start in range(0, 1 if HOW == "one block" else n, BLOCK):
        part = tl.sum(tl.load(pointers, start + j < n, 0.0)).to(tl.float32)
        total += part.to(tl.float16).to(tl.float32) if HOW == "rounds" else part
        pointers += BLOCK if HOW == "step" and BLOCK == 256 else BLOCK * column
    tl.store(out + tl.program_id(0), total)


def sums(x, how):
    out = x.new_empty(len(x))
    _sums[(len(x),)](x, out, x.shape[1], *x.stride(), HOW=how)
    return out


def test_configs_may_round_differently_but_must_not_disagree():
    assert not check(sums, [real(2, 7), "rounds"]).findings
    explanation = check(sums, [real(2, 7), "one block"], cases=9).findings[0]["explanation"]
    assert "config BLOCK=4 than with BLOCK=256" in explanation["diagnoses"][-1]["text"]


def test_a_variation_is_wider_than_the_widest_block():
    (found,) = check(sums, [real(2, 3), "step"], vary=["shapes"], time=8).findings
    assert "with the config BLOCK=256" in found.screen


def test_a_variation_that_strays_on_plain_layouts_gives_a_warning():
    report = check(ZOO["add: no load mask"].function, [real(2, 32), real(2, 32)], vary=["shapes"])
    assert not report.findings and "strays even if all is contiguous" in report.warnings[0]


def test_the_last_of_many_operands_meets_the_everyday_layouts_in_50_cases():
    def total(*tensors):
        assert tensors[0].is_contiguous()  # so no case in which all are odd gets further
        return (
            sum(tensors[:-1]) + copy(tensors[-1][:, :4].contiguous()) + (tensors[-1].stride(0) == 8)
        )

    tensors = [real(2, 4) * k for k in range(1, 7)]
    report = check(total, tensors, cases=50, may_refuse=AssertionError)
    assert [found.operands for found in report.findings] == [["args.5"]]


@triton.jit
def _beyond_the_interpreter(x, out, HOW: tl.constexpr):
    value = tl.load(x)
    if HOW == "assembly":
        value = tl.inline_asm_elementwise(
            "ex2.approx.f32 $0, $1;", "=r,r", [value], tl.float32, True, 1
        )
    while HOW == "waits" and tl.program_id(0) == 0 and tl.atomic_add(out, 0.0) == 0:
        pass
    tl.store(out, value * value + 1)


def beyond(x, how, programs=2):
    out = x.new_zeros(1)
    _beyond_the_interpreter[(programs,)](x, out, how)
    return out


def falls_back(x):
    try:
        return beyond(x, "assembly")
    except RuntimeError:
        return x


@pytest.mark.parametrize(
    "function, cause",
    [
        (lambda x: beyond(x, "assembly"), "inline assembly"),
        (lambda x: beyond(x, "waits"), "waits for another"),
        (lambda x: beyond(x, "", 10**6), "too slow"),
        (falls_back, "inline assembly"),
        (lambda x: beyond(x, "assembly" * (x.stride(0) == 0)), "inline assembly"),
    ],
    ids=["assembly", "a spin lock", "a large grid", "caught", "on one layout"],
)
def test_what_cannot_run_is_unsupported_and_never_a_finding_or_a_pass(function, cause):
    report = check(function, [real(3)], cases=12)
    assert not report.findings and cause in " ".join(report.warnings)
    assert all(reason.startswith("unsupported: ") for reason in report.skipped_because)


def test_a_fallback_for_the_cpu_is_said():
    report = check(lambda x: x * 2 if x.device.type == "cpu" else copy(x), [real(3, 4)], cases=40)
    assert "launches no Triton kernel" in report.warnings[0]


SCRIPT = """
import layoutfuzz
layoutfuzz.emulate_gpu()
import torch, triton, triton.language as tl

@triton.autotune([triton.Config({"N": 4})], [])
@triton.jit
def kernel(x, out, N: tl.constexpr):
    tl.store(out + tl.arange(0, 2), tl.sum(tl.load(x + tl.arange(0, N)) * 0))

def zeros(x):
    out = torch.empty(2, device="cuda")
    kernel[(1,)](x, out)
    return out

report = layoutfuzz.check(zeros, torch.ones(4), raise_exception=False, cases=5, device="cuda")
print(report.findings[0].reproducer)
"""


def test_a_reproducer_holds_the_kernel_of_a_script_and_fails_at_the_access(tmp_path):
    reproducer = run_script(SCRIPT, tmp_path, PYTHONPATH=str(ROOT / "python")).stdout
    assert "StrayAccess: kernel (" in run_script(reproducer, tmp_path).stderr


def test_a_reproducer_makes_do_without_layoutfuzz(tmp_path):
    script = SCRIPT.replace('@triton.autotune([triton.Config({"N": 4})], [])', "").replace(
        " * 0", ""
    )
    script = script.replace("(x, out)", "(x, out, 4)").replace(', device="cuda"', "")
    reproducer = run_script(script, tmp_path, PYTHONPATH=str(ROOT / "python")).stdout
    assert "not close" in helpers.run_script(reproducer, tmp_path).stderr


def test_the_flag_serves_signatures_and_goes_into_the_next_command(lf):
    (lf.folder / "t.py").write_text(
        "import layoutfuzz, triton_zoo\n"
        "@layoutfuzz.target('x: f32[M, N] -> y: f32[N] where M in 1..4', framework='torch')\n"
        'def sums(x): return triton_zoo.column_sums(x, "input\'s stride for the sums")\n'
    )
    options = "--emulate-gpu", "--cases", 20, "--seed", 1, "--json"
    found = json.loads(lf("fuzz", "t.py", *options, status=1, env=ENVIRONMENT).stdout)["findings"][
        0
    ]
    assert found["verdict"] == "stray-write" and found["next"].endswith("--emulate-gpu")
    assert "--emulate-gpu" in lf("replay", "t.py", found["case"], status=2, env=ENVIRONMENT).stderr
    assert "Python SOURCE" in lf("fuzz", "--emulate-gpu", status=2).stderr


def test_a_suite_is_harvested_on_the_emulator(lf):
    (lf.folder / "conftest.py").write_text(
        "import triton_zoo, torch\nassert torch.cuda.is_available()"
    )
    (lf.folder / "test_it.py").write_text(
        "import torch, triton_zoo\n"
        "def test_it(): triton_zoo.softmax(torch.eye(3, device='cuda'), 'unit column stride')"
    )
    options = [
        "--layoutfuzz-emulate-gpu",
        "--layoutfuzz-harvest=triton_zoo",
        "--layoutfuzz-cases=9",
    ]
    path = {"PYTHONPATH": f"{HERE}:{ROOT / 'python'}"}
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "layoutfuzz.pytest_plugin", *options],
        cwd=lf.folder,
        env=os.environ | ENVIRONMENT | path,
        capture_output=True,
        text=True,
    )
    assert "1 failed, 1 passed" in done.stdout and "values = tl.load(" in done.stdout
    # The harvest remembers that it was emulated.
    listed = lf("list", "layoutfuzz-out/harvest", "-t", "*softmax", env=ENVIRONMENT)
    assert "x: f32[3, 3] -> result: f32[3, 3]" in listed.stdout


def test_another_release_of_triton_gets_a_clear_message(monkeypatch):
    monkeypatch.setattr(triton, "__version__", "3.1.0")
    with pytest.raises(
        ImportError, match=r"needs Triton 3\.\d+ to 3\.\d+, but this is Triton 3.1.0"
    ):
        layoutfuzz._emulation.check_versions()
