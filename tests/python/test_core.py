"""What Python learns from the C library, and the dtypes that follow from it."""

import json
import sys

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


@pytest.mark.parametrize("native, shown", [("u1", "u8"), ("u2", "i16"), ("u8", "i64")])
def test_a_case_of_an_example_shows_a_wide_unsigned_operand_as_signed(native, shown):
    def function(x):
        assert x.dtype == native
        return x.ravel("K")

    (finding,) = findings(function, (np.arange(6, dtype=native).reshape(2, 3),), cases=40)
    with open(finding.case) as file:
        assert (finding.verdict, json.load(file)["tensors"]["x"]["dtype"]) == ("wrong-value", shown)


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
