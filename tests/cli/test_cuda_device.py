"""--device cuda on a machine without a GPU."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, copier
from test_cuda import CUDA

NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}
SCRIPTED = {"PATH": f"{ROOT}/tests/gpu/scripted:{os.environ['PATH']}"}

needs_nvcc = pytest.mark.skipif(not shutil.which("nvcc"), reason="the CUDA toolkit is optional")


@pytest.mark.slow
def test_the_device_path_works_on_a_scripted_gpu(tmp_path):
    command = [sys.executable, "-m", "pytest", f"--basetemp={tmp_path}/inner", "-k", "guards"]
    command.append("tests/gpu/test_cuda_sources.py")
    done = subprocess.run(command, cwd=ROOT, env=os.environ | SCRIPTED, capture_output=True)
    assert done.returncode == 0, done.stdout.decode()


@needs_nvcc
@pytest.mark.slow
def test_nvcc_compiles_and_links_the_zoo_and_a_missing_gpu_is_an_error(lf):
    sources = [CUDA / name for name in ("moving.cu", "reducing.cu", "device.cu")]
    listed = lf.json("list", *sources, "--device", "cuda")["targets"]
    assert len(listed) == 22 + 16 + 5
    done = lf("fuzz", *sources, "--device", "cuda", status=2, env=NO_GPU)
    assert "found no GPU" in done.stderr and "compiling" not in done.stderr


@needs_nvcc
def test_our_declarations_of_the_runtime_agree_with_the_toolkits(lf):
    lf.write(
        "both.c",
        f"""#include <cuda_runtime_api.h>
#include "{ROOT}/cuda/device/attach.c"
_Static_assert(ATTACH_GLOBAL == cudaMemAttachGlobal && COPY_BY_ADDRESS == +cudaMemcpyDefault &&
               NO_KERNEL_IMAGE == +cudaErrorNoKernelImageForDevice &&
               UNSUPPORTED_PTX == +cudaErrorUnsupportedPtxVersion, "");
""",
    )
    includes = f"-I{ROOT} -I{Path(lf.path).parents[1]}/include"
    done = lf.shell(f"nvcc -c -D_GNU_SOURCE {includes} both.c")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    "words, message",
    [
        (["k.c", "--device", "cuda"], "needs a .cu SOURCE"),
        (["k.cu", "--device", "gpu"], "--device is cpu or cuda, not 'gpu'"),
        (["k.cu", "--device", "cuda", "--engine", "afl"], "random or exhaustive engine"),
        (["k.py", "--device", "cuda"], 'give the target device="cuda"'),
        (["k.cuh"], "#include it"),
    ],
)
def test_a_device_that_does_not_suit_the_source_is_an_error(lf, words, message):
    lf.write(words[0], copier())
    assert message in lf("fuzz", *words, status=2).stderr


def test_a_missing_nvcc_is_named(lf):
    done = lf("list", CUDA / "device.cu", "--device", "cuda", status=2, env={"PATH": ""})
    assert "needs nvcc" in done.stderr
