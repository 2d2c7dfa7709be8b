"""What Python learns from the C library, and the dtypes that follow from it."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import findings
from support import Program

import layoutfuzz
from layoutfuzz import _core, adapters


@pytest.mark.parametrize("framework", ["numpy", "torch"])
@pytest.mark.parametrize("dtype", _core.DTYPES)
def test_each_row_of_the_table_is_the_frameworks_dtype_or_is_absent(framework, dtype):
    adapter, row = adapters.named(framework), _core.DTYPES[dtype]
    if not hasattr(sys.modules[framework], getattr(row, f"{framework}_name") or ""):
        with pytest.raises(adapters.Unsupported, match=f"{framework} lacks"):
            adapter.native(dtype)
        return
    numbers = [1 + 2j, 0j] if row.parts == 2 else [1, 0]
    make = np.array if framework == "numpy" else torch.tensor
    tensor = make(numbers, dtype=adapter.native(dtype))
    assert adapter.describe(tensor) == dtype
    assert adapter.to_bytes(tensor) == _core.pack(dtype, numbers)
    assert len(adapter.to_bytes(tensor)) == _core.byte_count(dtype, [2])


@pytest.mark.parametrize("native, own, signed", [("u2", "u16", "i16"), ("u8", "u64", "i64")])
def test_a_case_may_show_a_wide_unsigned_operand_as_signed(native, own, signed, tmp_path):
    largest = np.iinfo(native).max

    def function(x):
        return x.ravel("K" if largest in x else "C")

    x = np.array([[1, 2], [3, largest]], native)
    (finding,) = findings(function, (x,), name="f", cases=40)
    case = json.loads(Path(finding.case).read_text())
    assert case["tensors"]["x"]["dtype"] == own

    case["tensors"]["x"].update(dtype=signed, values=[1, 2, 3, -1])
    case["tensors"]["result"]["dtype"] = signed
    (tmp_path / "old.json").write_text(json.dumps({**case, "expect": {"kernel": "wrong-value"}}))
    (finding,) = findings(function, (x,), name="f", cases=1, corpus=tmp_path)
    assert finding.known


def test_a_signature_may_declare_an_unsigned_result_as_signed(tmp_path, monkeypatch):
    monkeypatch.setenv("LAYOUTFUZZ_PYTHON", sys.executable)
    lf = Program(tmp_path)
    declare = "layoutfuzz.target('x: u8[N] -> y: i16[N]')(lambda x: x.astype('u2'))"
    lf.write("k.py", f"import layoutfuzz\n{declare}")
    (target,) = lf.json("fuzz", "k.py", "--cases", 30)["targets"]
    assert target["cases"] - target["skipped"] - target["unstable"] == 30


def test_a_name_that_is_no_c_string_is_escaped():
    report = layoutfuzz.check(np.negative, (np.arange(3.0),), name="a\0\udc80", cases=40)
    assert report.json["targets"][0]["name"] == r"a\0\udc80"
