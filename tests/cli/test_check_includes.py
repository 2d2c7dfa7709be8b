""".ci/check-includes, on small trees."""

import pytest
from projects import run
from support import ROOT

ALLOWED = {
    "include/layoutfuzz.h": "",
    "support/text.c": '#include "support/text.h"\n',
    "kernels/copy.c": '#include <layoutfuzz.h>\n#include "kernels/copy.h"\n',
    "oracle/judge/judge.c": '#include "oracle/tensor/layout.h"\n#include "support/text.h"\n',
    "fuzz/cli/main.c": '#include "fuzz/worker/executor.h"\n#include "generated.h"\n',
    "python/native/bridge.c": '#include "oracle/model/case.h"\n',
    "cuda/runtime/faults.c": '#include "fuzz/worker/emulator.h"\n',
    "cuda/device/cuda.c": '#include "fuzz/worker/device.h"\n',
    "cuda/compiler/main.c": '#include "support/process.h"\n',
}


def check(lf, files, status):
    for name, text in files.items():
        lf.write(name, text)
    return run(ROOT / ".ci/check-includes", lf.folder, status=status)


def test_includes_of_earlier_folders_pass(lf):
    assert check(lf, ALLOWED, 0) == ""


@pytest.mark.parametrize(
    ("file", "header", "cause"),
    [
        ("fuzz/worker/wrong.c", "fuzz/cli/commands.h", "fuzz/worker may not use fuzz/cli"),
        ("support/wrong.h", "oracle/tensor/layout.h", "support may not use oracle/tensor"),
        ("oracle/judge/wrong.c", "kernels/copy.h", "the kernels and the oracle share no code"),
        ("kernels/wrong.c", "support/text.h", "the kernels and the oracle share no code"),
        ("fuzz/unlisted/wrong.c", "support/text.h", "does not list"),
        ("fuzz/cli/wrong.c", "../case/file.h", "does not list"),
    ],
)
def test_a_wrong_include_is_named_with_its_place(lf, file, header, cause):
    output = check(lf, {**ALLOWED, file: f'\n#include "{header}"\n'}, 1)
    [message] = output.splitlines()
    assert message.startswith(f"{file}:2: ")
    assert cause in message
