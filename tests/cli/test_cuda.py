"""CUDA sources on the CPU."""

import re

import pytest
from support import ROOT

CUDA = ROOT / "tests/cuda"
LIMITS = CUDA / "limits.cu"

# For each faulty target: what a finding says, and the text of the line that it names.
FAULTS = {
    "moving.cu": {
        "axpy_UNIT_STEP": ("read a gap of x", "y[i] += a * x[i]"),
        "gelu_NO_BOUND": ("memory after y, in block (0, 0, 0), thread (1, 0, 0)", "normcdff"),
        "gelu_INT_OFFSET": ("read memory before x", "x.data[int("),
        "copy_NO_ALIGNMENT_CHECK": ("4 bytes past a multiple of 16", "<float4 *>(y)[i] ="),
        "half_square_NO_ALIGNMENT_CHECK": ("2 bytes past a multiple of 4", "Two pair ="),
        "transpose_SHORT_TILE": ("outside shared memory, at byte 252 of tile", "tile[r]["),
        "transpose_OWN_PITCH": ("wrote to", "= tile[threadIdx.x][r]"),
        "rope_SAME_PITCH": ("wrote to", "y(position, j"),
        "rope_ROW_IS_BLOCK": ("past the limit of (1024, 1024, 64)", "<<<x.rows"),
        "rope_ONE_BLOCK": ("threads in a block, past the limit of 1024", "<<<1"),
        "embedding_PACKED_ROWS": ("read memory after table", "table(id, j)"),
    },
    "reducing.cu": {
        "warp_sums_PACKED_ROWS": ("read memory after x", "sum += x("),
        "warp_sums_SHUFFLE_IN_BRANCH": ("mask 0xffffffff never reach", "__shfl_xor_sync"),
        "block_max_EARLY_RETURN": ("15 of the block's 16 have exited", "__syncthreads"),
        "block_max_BARRIER_IN_BRANCH": ("8 of the block's 16 have exited", "__syncthreads"),
        "block_max_SHARED_IN_ELEMENTS": ("at byte 16 of the dynamic array", "= -INFINITY"),
        "softmax_UNIT_STEP": ("never written", None),
        "layer_norm_WEIGHT_STEP": ("read a gap of weight", "weight[j]"),
        "column_sums_CLEARED_AS_DENSE": ("wrote to a gap of y", "cudaMemsetAsync"),
        "histogram_UNSIGNED_STEP": ("read memory after x", "x.data[i * step]"),
        "gemm_UNTRANSPOSED": ("read a gap of b", "is_in_b ? b("),
        "gemm_NO_INNER_BOUND": ("read memory after a", "is_in_a ? a("),
    },
}


def line_at(text, source):
    """The source line of the first "(file:line)" in the text."""
    place = re.search(rf"\({re.escape(source.name)}:(\d+)\)", text)
    assert place, text
    return source.read_text().splitlines()[int(place[1]) - 1]


@pytest.mark.parametrize("name", FAULTS)
def test_each_fault_of_the_zoo_is_found_with_its_line_and_no_correct_kernel_is_accused(lf, name):
    run = lf.json("fuzz", CUDA / name, "--cases", 150, "--seed", 1, status=1)
    assert {f["target"] for f in run["findings"]} == set(FAULTS[name])
    correct = [t for t in run["targets"] if t["name"] not in FAULTS[name]]
    assert len(correct) == 8 and not any(t["skipped"] + t["unstable"] > 7 for t in correct)
    for target, (words, line) in FAULTS[name].items():
        details = {
            re.sub(r" \(storage element -?\d+\)", "", f["detail"]): f["explanation"]["frames"]
            for f in run["findings"]
            if f["target"] == target
        }
        matching = [frames for detail, frames in details.items() if words in detail]
        assert matching, (target, details)
        assert not line or line in line_at(matching[0][0], CUDA / name), target
        assert "lf_cuda" not in str(details)


def test_launches_shared_memory_warps_and_numbers_follow_the_programming_guide(lf):
    run = lf.json("fuzz", CUDA / "language.cu", "--cases", 2, "--seed", 1)
    assert [t["cases"] - t["skipped"] for t in run["targets"]] == [2] * 5


def test_gcc_alone_sees_a_misaligned_copy_and_its_reproducer_fails_until_it_is_fixed(lf):
    source = """#include <layoutfuzz.h>
struct __align__(16) four { float of[4]; };
__global__ void move(const four *x, four *y) { extern __shared__ four kept[];
  kept[0] = *x;
  __syncthreads();
  *y = kept[0];
}
static lf_status copy(lf_call *call) {
  if (lf_tensor(call, "x")->device.device_type != kDLCUDA) return LF_REFUSED;
  move<<<1, 2, 16>>>((four *)lf_data(lf_tensor(call, "x")), (four *)lf_data(lf_tensor(call, "y")));
  return LF_OK;
}
LF_TARGET(copy, "x: f32[4] -> y: f32[4] where all is contiguous");"""
    name = lf.write("my kernel.cu", source)
    case = lf.case("copy", x={"shape": [4], "offset": 2})
    shown = lf("explain", name, case, "--no-sanitizers").stdout
    assert "8 bytes past a multiple of 16" in shown and "move (my kernel.cu:4)" in shown
    command = lf.json("repro", name, case, "--plain", "-o", "repro.c")["run"]
    failed = lf.shell(command)
    assert failed.returncode and "a misaligned access" in failed.stderr, failed.stderr
    lf.write(name, source.replace("__align__(16) ", ""))
    assert lf.shell(command).returncode == 0


def test_what_cannot_be_emulated_is_named_and_a_large_grid_is_no_hang(lf):
    """One test, so that the file is compiled once."""
    for target, what, line in [
        ("ptx", "inline PTX", "asm volatile"),
        ("tensor_cores", "tensor cores", "fill_fragment"),
        ("cublas", "cublasSscal", "cublasSscal"),
    ]:
        message = lf("fuzz", LIMITS, "-t", target, "--cases", 5, status=2).stderr.splitlines()[-1]
        assert f"unsupported: {what}" in message and line in line_at(message, LIMITS)
    partly = lf("fuzz", LIMITS, "-t", "plain", "-t", "ptx_if_strided", "--cases", 50, "--seed", 1)
    assert "unsupported: inline PTX" in " ".join(partly.stdout.split())

    def replay(target, *options, status=1, strides=(1,)):
        case = lf.case(target, x=([2], strides))
        (result,) = lf.json("replay", LIMITS, case, *options, status=status)["results"]
        return result["verdicts"]["kernel"], result.get("details", {}).get("kernel")

    assert replay("large_grid", "--timeout", 0.1, status=0)[0] == "ok"
    assert replay("endless_if_broadcast", "--timeout", 0.2, strides=[0])[0] == "hang"
    assert "a grid of (1, 65536, 1)" in replay("grid_past_limit")[1]
    assert "past the limit of 49152" in replay("shared_past_limit")[1]
    assert "they wait at limits.cu:" in replay("other_barrier")[1]
    assert "5 of the block's 8 have exited" in replay("early_return")[1]
    assert replay("early_return", "--", "-DLF_CUDA_EXITED_THREADS_ARRIVE", status=0)[0] == "ok"


def test_undefined_values_never_pass_in_silence_and_a_cpp_file_can_call_the_runtime(lf):
    host = "#include <cuda_runtime.h>\nint wait() { return cudaDeviceSynchronize(); }"
    sources = CUDA / "undefined.cu", lf.write("host.cpp", host)
    run = lf.json("fuzz", *sources, "--cases", 40, "--seed", 1, status=1)
    details = {f["target"]: f["detail"] for f in run["findings"]}
    assert "an algorithm for 8 threads, in a block of 4" in details.pop("small_block")
    warned = {t["name"] for t in run["targets"] if "uninitialised" in str(t["warnings"])}
    assert not details and warned == {"unwritten_slots", "exited_lanes"}


def test_the_manuals_example_has_a_finding(lf):
    source = (ROOT / "docs/cuda.md").read_text().split("```cuda")[1].split("```")[0]
    run = lf.json("fuzz", lf.write("scale.cu", source), "--cases", 20, "--seed", 1, status=1)
    assert {operand for f in run["findings"] for operand in f["operands"]} == {"x"}


def test_coverage_by_line_is_refused(lf):
    assert "any .cu SOURCE" in lf("corpus", "coverage", LIMITS, status=2).stderr


def test_a_malformed_launch_gets_the_compilers_message_with_its_line(lf):
    lf.write("k.cu", "__global__ void k() {}\n__shared__ int a;\nvoid f() { k<<<1, 1>>(); }\n")
    message = lf("list", "k.cu", status=2).stderr
    assert "k.cu:3:" in message and "k.cu does not compile" in message
