"""Layouts as people paste them from PyTorch and NumPy, and as their editors save them."""

import json
import pprint
import re

import pytest
from support import copier

X = '{"dtype": "f32", "shape": [2, 3], "strides": [1, 4], "offset": 2}'


def case(x):
    return f'{{\n  "target": "copy",\n  "tensors": {{\n    "x": {x}\n  }}\n}}\n'


@pytest.fixture
def replay(lf):
    source = lf.write("k.c", copier(read="from[i * xs[0] + j]"))

    def run(text, status=1, encoding="utf-8"):
        (lf.folder / "c.json").write_bytes(text.encode(encoding))
        done = lf("replay", source, "c.json", "--no-sanitizers", "--values", status=status)
        return done.stdout if status < 2 else done.stderr[done.stderr.index("layoutfuzz: ") :]

    return run


def test_the_names_that_the_libraries_print_read_like_our_own(replay):
    clean = replay(case(X))
    dtypes = [
        "torch.float",
        "FP32",
        "Float32",
        "TORCH.FLOAT",
        "np.single",
        "<f4",
        "torch.FloatTensor",
    ]
    dtypes += ["dtype('float32')", "<class 'numpy.float32'>"]
    for text in [
        case(X.replace("shape", "size").replace("strides", "stride")),
        case(X.replace("offset", "storage_offset")),
        case(X.upper()).replace("target", "Target"),
        "\ufeff" + case(X.replace("shape", "Size")).replace("\n", "\r\n"),
        *(case(X.replace("f32", name)) for name in dtypes),
    ]:
        assert replay(text) == clean, text
    assert "before the storage" in replay(case(X.replace('"offset": ', '"storage_offset": -')), 2)


def test_an_earlier_case_takes_the_same_names(replay):
    earlier = {"tensors": {"x": {"size": [1, 1], "dtype": "torch.float"}}}
    replay(json.dumps(json.loads(case(X)) | {"before": [earlier]}))


@pytest.mark.parametrize(
    "x, cause",
    [
        (X.replace("f32", "float"), "'float' is f32 in PyTorch and f64 in NumPy"),
        (X.replace("f32", "np.float"), "'f64' is not allowed"),
        (X.replace("f32", "torch.long"), "'i64' is not allowed"),
        (X.replace("f32", ">f4"), "'>f4' has the other byte order"),
        (X.replace('"offset"', '"size"'), "'size' is another name for 'shape'"),
        (X.replace('"offset"', '"shape"'), "a key is given twice"),
        (X[:-1], "ends before a bracket"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_named(replay, x, cause):
    assert cause in replay(case(x), status=2)


HABITS = [
    ("[2, 3]", "(2, 3)", "no tuples"),
    ("[2, 3]", "torch.Size([2, 3])", "no torch.Size"),
    ("[1, 4]", "(1, 4,)", "no comma before a closing bracket"),
    ("2}", "2,}", "no comma before a closing bracket"),
    ("2}", "2},", "no comma before a closing bracket"),
    ("2}", "2}, # x.T\n", "no comments"),
    ("2}", "2} // (transposed, 'odd')", "no comments"),
    ("[1, 4]", "(np.int64(1), np.int64(4))", "numbers are bare"),
    ("[1, 4]", "array([1, 4])", "no array(...)"),
    ('"f32"', "<class 'numpy.float32'>", "a dtype is a string"),
    ('"f32"', "'f32'", "double quotes"),
    ('"f32"', "torch.float32", "a name is a string"),
    ('"f32"', "dtype('float32')", "no dtype(...)"),
    ('"f32"', "\u201cf32\u201d", "curly"),
    ('"shape": [2, 3]', "size=(2, 3)", "keys are in double quotes"),
    ("[2, 3]", "[2,\u00a03]", "no-break space"),
    ("[2, 3],", "[2, 3]", "a comma is missing"),
    ("2}", '2, "conj": False, "alias": None}', "true, false and null"),
]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"], ids=["LF", "CRLF", "CR"])
def test_text_that_is_not_json_gets_its_cause_and_the_line_as_it_should_be(replay, line_end):
    clean = replay(case(X))
    for part, pasted, cause in HABITS:
        lines = case(X.replace(part, pasted)).split("\n")
        message = replay(line_end.join(lines), status=2)
        assert message.startswith("layoutfuzz: c.json: line 4: ") and cause in message, message
        lines[3] = re.search(r"Write the line as:\n(.*)", message)[1]
        assert replay(line_end.join(lines)) == clean, message


def test_a_dict_as_python_prints_it_is_mended_in_one_round(replay):
    given = json.loads(case(X))
    given["tensors"]["x"] |= {"shape": (2, 3), "values": [0.5, 1.0, 2, 3, 4, 5]}
    printed = pprint.pformat(given, width=20).replace("1.0", "1.")
    for text in printed, f"```python\ncase = {printed}\n/* two\nlines */\n```":
        mended = replay(text, status=2).partition("Write the file as:\n")[2]
        assert json.loads(mended) == json.loads(json.dumps(given))
    message = replay("{'target': dict(x=3)}", status=2)
    assert "double quotes" in message and "json.dumps()" in message


def test_what_looks_like_a_habit_inside_a_string_is_left_alone(replay):
    note = '"note": "x[0,] # (it\'s \\"True\\")"'
    assert f'{{{note}, "target": "copy"}}' in replay(f"{{{note}, 'target': 'copy',}}", status=2)


def test_another_encoding_is_named(replay):
    text = case(X).replace('"target"', '"note": "\u00e9", "target"')
    assert "save it as UTF-8" in replay(text, status=2, encoding="cp1252")
    assert "save it as UTF-8" in replay(text, status=2, encoding="utf-16")
