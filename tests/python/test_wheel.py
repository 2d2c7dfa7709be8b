"""Installed outside the checkout: a release's wheel, and from git with gcc alone."""

import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from projects import CACHED, commit_all, copy_checkout
from support import copier

USE = """
import layoutfuzz, numpy as np
assert "site-packages" in layoutfuzz.__file__
layoutfuzz.check(np.sum, (np.ones((2, 3)),))
report = layoutfuzz.check(lambda x: x.ravel("K"), (np.eye(2, 3),), raise_exception=False)
print(report.findings[0].traits)
"""
TARGET = "import layoutfuzz\nlayoutfuzz.target('x: f32[N] -> y: f32[N]')(abs)"

# With this compiler and build folder, the commands are those of build/, whose objects are cached.
BUILD = {
    **CACHED,
    "CC": "cc",
    "SKBUILD_BUILD_DIR": "build",
    "SKBUILD_CMAKE_DEFINE": "LF_ENGINES=OFF",
}


def run(*command, cwd, **variables):
    environment = {
        k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "LAYOUTFUZZ_"))
    }
    environment |= BUILD | variables
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.slow
def test_check_the_command_and_the_plugin_work_with_the_checkout_gone(source, tmp_path):
    clone, bin_folder = copy_checkout(tmp_path / "clone"), tmp_path / "an env/bin"
    # Our own pip fills the environment, as giving it a pip of its own takes seconds.
    venv = [sys.executable, "-m", "venv", "--system-site-packages", "--without-pip"]
    run(*venv, bin_folder.parent, cwd=tmp_path)
    pip = [sys.executable, "-m", "pip", "--quiet", "--python", bin_folder / "python"]
    if source == "wheel":
        path = f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"
        run(clone / ".ci/release-wheel", ".", cwd=tmp_path, PATH=path, SKBUILD_CMAKE_DEFINE="")
        (wanted,) = tmp_path.glob("layoutfuzz-*-py3-none-manylinux_*.whl")
        names = zipfile.ZipFile(wanted).namelist()
        assert not [name for name in names if ".libs/" in name], "it needs no library of ours"
    else:
        commit_all(clone)
        wanted = f"git+file://{clone}"
    run(*pip, "install", "--no-compile", wanted, "pytest", cwd=tmp_path)
    shutil.rmtree(clone)

    assert run(bin_folder / "python", "-c", USE, cwd=tmp_path) == "['permuted']\n"
    fuzz = [bin_folder / "layoutfuzz", "fuzz", "--json", "--cases", "200", "--seed", "1"]
    built_in = json.loads(run(*fuzz, cwd=tmp_path))
    assert len(built_in["targets"]) == 10 and built_in["findings"]
    (tmp_path / "test_k.py").write_text(TARGET)
    assert json.loads(run(*fuzz, "test_k.py", cwd=tmp_path))["targets"][0]["cases"] == 200
    assert "1 passed" in run(bin_folder / "python", "-m", "pytest", "test_k.py", cwd=tmp_path)
    if source == "wheel":
        check_with_another_clang(fuzz, tmp_path)


def check_with_another_clang(fuzz, folder):
    """A machine whose only clang is not the one that built the wheel."""
    (folder / "tools").mkdir()
    for tool in "clang-19", "ld", "addr2line":
        (folder / "tools" / tool).symlink_to(shutil.which(tool))
    (folder / "k.c").write_text(copier() + '_Static_assert(__clang_major__ == 19, "");')
    summary = json.loads(run(*fuzz, "k.c", cwd=folder, PATH=str(folder / "tools")))
    assert summary["engine"] == "libfuzzer" and summary["sanitizers"]
