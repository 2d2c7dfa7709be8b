"""Each example runs briefly on its real library, and finds what docs/real-bugs.md says."""

import re

from libraries import EXAMPLES, blis_kernels, flags_of, openblas_kernels


def fuzz(lf, example, *args, cases, finds=False, env=None, source=None):
    """The summary of a run in which most cases of each target are judged."""
    source = source or EXAMPLES / f"{example}.c"
    args = [source, "--cases", cases, "--seed", 1, "--timeout", 120, *args]
    lf("fuzz", *args, "--", *flags_of(example), status=int(finds), env=env)
    summary = lf.read("layoutfuzz-out/report.json")
    for target in summary["targets"]:
        unjudged = target["skipped"] + target["unstable"] + target["empty"]
        assert target["cases"] >= cases and unjudged < 0.4 * cases, target["name"]
    return summary


def faulty(summary):
    return {finding["target"] for finding in summary["findings"]}


def witnesses(summary, target):
    """Each as its verdict and its traits."""
    findings = [finding for finding in summary["findings"] if finding["target"] == target]
    return {(w["verdict"], *w["traits"]) for finding in findings for w in finding["witnesses"]}


def traits(summary, target, operand):
    (found,) = [each for each in summary["targets"] if each["name"] == target]
    return set(found["traits"][operand])


def test_no_example_skips_a_case_itself():
    sources = [*EXAMPLES.glob("*.c"), *EXAMPLES.glob("*.h")]
    assert len(sources) >= 7
    assert [file.name for file in sources if re.search("lf_skip", file.read_text(), re.I)] == []


def test_openblas_reads_past_the_vector_of_zdotc(lf):
    env = openblas_kernels("zdotc")
    if env is None:  # that kernel cannot run here, and the example must still do so
        fuzz(lf, "openblas", "--no-sanitizers", "-t", "sgemm", cases=300)
        return
    summary = fuzz(lf, "openblas", "--no-sanitizers", cases=300, finds=True, env=env)
    assert faulty(summary) == {"zdotc"}
    assert ("stray-read", "gapped") in witnesses(summary, "zdotc")
    assert "reversed" in traits(summary, "sgemv", "x")
    assert {"permuted", "gapped"} <= traits(summary, "sgemm", "a")


def test_blis_mistakes_a_stride_of_minus_one_in_gemm(lf):
    env = blis_kernels()
    targets = ["-t", "blis_gemv", "-t", "blis_copym", *(["-t", "blis_gemm"] if env else [])]
    summary = fuzz(
        lf, "blis_gemm", "--no-sanitizers", *targets, cases=300, finds=bool(env), env=env
    )
    assert faulty(summary) == ({"blis_gemm"} if env else set())
    assert {"permuted", "gapped", "reversed"} <= traits(summary, "blis_gemv", "a")


def test_libyuv_takes_any_pitch(lf):
    summary = fuzz(lf, "libyuv", cases=500)
    assert {"field", "misaligned", "reversed"} <= traits(summary, "i420_to_argb", "argb")


def test_onednn_ignores_the_stride_of_a_bias(lf):
    env = {"OMP_NUM_THREADS": "1", "ONEDNN_MAX_CPU_ISA": "SSE41"}
    summary = fuzz(lf, "onednn", "--no-sanitizers", cases=200, finds=True, env=env)
    assert {(f["target"], *f["operands"]) for f in summary["findings"]} == {("matmul", "bias")}
    assert {"permuted", "gapped"} <= traits(summary, "reorder", "y")


def test_the_opencl_kernels_pass_and_a_fault_on_the_device_is_found(lf):
    env = {"POCL_CACHE_DIR": str(lf.folder / "pocl")}
    summary = fuzz(lf, "opencl", cases=200, env=env)
    assert {"permuted", "gapped", "reversed"} <= traits(summary, "add", "y")

    text = (EXAMPLES / "opencl.c").read_text()
    source = lf.write("faulty.c", text.replace("AT(b, i, j)", "AT(b, i, (b_view.z == 1) * j)"))
    summary = fuzz(lf, "opencl", "-t", "add", cases=100, finds=True, env=env, source=source)
    assert {tuple(finding["operands"]) for finding in summary["findings"]} == {("b",)}


def test_opencl_without_a_device_is_no_finding(lf):
    (lf.folder / "no-drivers").mkdir()
    env = {"OCL_ICD_VENDORS": str(lf.folder / "no-drivers")}
    done = lf("fuzz", EXAMPLES / "opencl.c", "--", *flags_of("opencl"), status=2, env=env)
    assert "there is no OpenCL device" in done.stderr
