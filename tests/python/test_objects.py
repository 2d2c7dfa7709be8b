"""Tensors inside objects, as operands and as results."""

import collections
import dataclasses
import functools
import threading
import types
import warnings

import numpy as np
import pytest
import scipy.interpolate
import scipy.sparse
import scipy.spatial
import torch
from helpers import blamed, findings, run_script

import layoutfuzz

X = np.arange(1.0, 7).reshape(2, 3)
T = torch.arange(1.0, 7).reshape(2, 3)


def misread(x):
    """Wrong for a transposed matrix only."""
    return (x.T if x.flags.f_contiguous else x).reshape(x.shape)


class Holder:
    def __init__(self, values, label="held"):
        self.values, self.label = values, label

    def read(self):
        return misread(self.values)

    __call__ = read

    @functools.cached_property
    def cached(self):
        return misread(self.values)


class Slotted:
    __slots__ = ("__hidden", "unset")

    def __init__(self, values):
        self.__hidden = values

    def read(self):
        return misread(self.__hidden)


class Mixed(Slotted):
    def __setattr__(self, name, value):
        assert not hasattr(self, name)
        super().__setattr__(name, value)


@dataclasses.dataclass(frozen=True)
class Frozen:
    item: object


@dataclasses.dataclass
class Scaled:
    values: object
    scale: dataclasses.InitVar[float]


def tree():
    root = Holder(None)
    root.children = [Holder(X)]
    root.children[0].parent = root
    return root


def looped_list():
    items = [X]
    items.append((items, {"again": items}))
    return items


def looped_dataclass():
    node = Frozen([X])
    node.item.append(node)
    return node


def reads_child(root):
    assert root.children[0].parent is root
    return root.children[0].read()


def reads_shared(a, b):
    assert a is b[0].values
    return a.read()


HELD = Holder(X)
ARGUMENTS = {
    "h.values": (lambda h: misread(h.values) * len(h.label), (HELD,)),
    "self.values": (HELD.read, ()),
    "callback.values": (lambda callback: callback(), (HELD.read,)),
    "kept.values": (lambda kept: kept.cached, (HELD,)),
    "s._Slotted__hidden": (lambda s: s.read(), (Mixed(X),)),
    "n.inner.item.k.0": (
        lambda n: misread(n.inner.item["k"][0]),
        (types.SimpleNamespace(inner=Frozen({"k": collections.deque([X], 2)})),),
    ),
    "d.k.0.values": (lambda d: d["k"][0].read(), ({"k": [HELD]},)),
    "s.values": (lambda s: misread(s.values), (Scaled(X, 2),)),
    "root.children.0.values": (reads_child, (tree(),)),
    "items.0": (lambda items: misread(items[1][1]["again"][0]), (looped_list(),)),
    "node.item.0": (lambda node: misread(node.item[1].item[0]), (looped_dataclass(),)),
    "a.values": (reads_shared, (HELD, [Holder(HELD)])),
    "x": (lambda h, x: h.read() * (h.values is x), (HELD, X)),
}


@pytest.mark.parametrize("name", ARGUMENTS)
def test_a_tensor_in_an_argument_is_an_operand_and_its_reproducer_builds_it(name):
    (finding,) = findings(*ARGUMENTS[name], cases=100)
    assert (finding.verdict, finding.operands) == ("wrong-value", [name])
    assert HELD.values is X and set(vars(HELD)) == {"values", "label"}
    # The script imports this file, and with it the frameworks, which is too slow to do each time.
    script = finding.reproducer.replace("import test_objects\n", "")
    script = "\n".join(line for line in script.splitlines() if "sys." not in line)
    with pytest.raises(AssertionError, match="Not equal to tolerance"):
        exec(script, {"test_objects": types.SimpleNamespace(**globals())})


def test_a_reproducer_holds_local_classes_and_the_other_attributes(tmp_path):
    gain = 2

    @dataclasses.dataclass
    class Options:
        modes: set
        steps: int = 1

    class Base:
        def amount(self) -> int:
            return gain * self.options.steps * self.weights.sum() * len(self.names)

    class Local(Base):
        def __init__(self, values: np.ndarray):
            self.values, self.options = values, Options({"a"})
            self.weights, self.names = scipy.sparse.eye(2), np.array(["a", "b"])

        def read(self):
            x = self.values
            return (x.T if x.flags.f_contiguous else x).reshape(x.shape) * self.amount()

    (finding,) = findings(Local(X).read, cases=100)
    assert "Not equal to tolerance" in run_script(finding.reproducer, tmp_path).stderr
    fixed = finding.reproducer.replace("x.flags.f_contiguous", "False")
    assert run_script(fixed, tmp_path).stdout == "ok\n"


class Shifts(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.shift = T * 2

    def forward(self, x):
        return x + (self.shift.T if self.shift.T.is_contiguous() else self.shift).reshape(x.shape)


def test_a_module_in_an_object_and_its_ordinary_attributes_are_searched():
    found = blamed(lambda h, x: h.values(x), (Holder(Shifts()), T), grad=True, cases=300)
    assert found == {("h.values.shift", "permuted")}


class Normalises:
    def __init__(self, values):
        self.values, self._work = np.ascontiguousarray(values), np.zeros((2, 3))

    def __call__(self, x):
        self._work.reshape(-1)[:] = self.values.ravel("K")
        return self._work + x


@dataclasses.dataclass
class NormalisesLater:
    values: object

    def __post_init__(self):
        self.values = self.values.copy()


class OwnSpline(scipy.interpolate.CubicSpline):
    pass


GRID, POINTS = np.linspace(0, 7, 6), np.random.default_rng(0).random((8, 2))
CORRECT = {
    "a class that settles the layout": (Normalises(X), (X,)),
    "a dataclass that does": (lambda d: d.values.ravel("K"), (NormalisesLater(X),)),
    "an interpolator": (scipy.interpolate.CubicSpline(GRID, GRID**2), (X,)),
    "a subclass of one": (OwnSpline(GRID, GRID**2), (X,)),
    "a triangulation": (scipy.spatial.Delaunay(POINTS).find_simplex, (POINTS[:3] * 0.9 + 0.03,)),
    "what cannot be an operand": (
        lambda h, x: h.values[0] @ x,
        (Holder([scipy.sparse.eye(2).tocsr(), np.array(["a"]), threading.Lock()]), X),
    ),
    "a sparse result": (lambda x: Holder(scipy.sparse.coo_matrix(x)), (X,)),
    "an interpolator as a result": (lambda x: scipy.interpolate.PPoly(x, GRID[:4]), (X,)),
    "a result that is shared on one layout": (
        lambda x: [Holder(x)] * 2 if x.flags.c_contiguous else [Holder(x), Holder(x)],
        (X,),
    ),
}


@pytest.mark.parametrize("name", CORRECT)
def test_correct_code_passes_without_a_warning(name):
    report = layoutfuzz.check(*CORRECT[name], cases=400)
    assert (report.findings, report.warnings) == ([], [])


class Owner(Holder):
    def __del__(self):
        pass


class Touchy:
    def __call__(self):
        pass

    def __getattr__(self, name):
        raise KeyError(name)


@pytest.mark.parametrize(
    "function, holder, why",
    [
        (lambda h, x: x * {HELD: 2}[h], HELD, "on h.values: the call fails on a copy"),
        (lambda h, x: x * h.values, Owner(X), "on h: a copy of its Owner would not be safe"),
        (lambda h, x: x * 1, Holder(np.ones([1] * 9)), "on h.values: it is of rank 9"),
        (lambda h, x: x * 1, Holder(Touchy()), "in objects: the search raises KeyError"),
    ],
)
def test_an_object_that_cannot_be_rebuilt_is_passed_as_it_is(function, holder, why):
    with pytest.warns(layoutfuzz.LayoutWarning, match=why):
        report = layoutfuzz.check(function, (holder, X * 2))
    assert list(report.traits) == ["x"]


def in_a_cycle(x):
    nodes = [Holder(None) for _ in range(12)]
    for node in nodes:
        node.others = nodes
    nodes[-1].values = misread(x)
    return nodes[0]


RESULTS = {
    "nested": lambda x: Holder([{"k": Holder(misread(x))}]),
    "slots": lambda x: Slotted(misread(x)),
    "a namespace": lambda x: types.SimpleNamespace(good=x * 1, bad=(Frozen(misread(x)),)),
    "a number beside a tensor": lambda x: Holder(x * 1, float(misread(x)[0, 1])),
    "a cycle": in_a_cycle,
    "an array of objects": lambda x: np.array([None, Holder(misread(x))]),
    "records": lambda x: np.rec.fromarrays([misread(x), x]),
}


@pytest.mark.parametrize("name", RESULTS)
def test_a_tensor_in_a_result_is_compared(name):
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "The value of")
        assert ("x", "permuted") in blamed(RESULTS[name], (X,), cases=100)


def test_ignore_takes_a_whole_object():
    report = layoutfuzz.check(lambda x: (x * 2, Holder(misread(x))), (X,), ignore="result.1")
    assert (report.findings, report.warnings) == ([], [])


def test_a_signature_takes_only_the_tensors_of_a_returned_object(lf):
    lf.write(
        "k.py",
        "import types, layoutfuzz\n"
        "box = types.SimpleNamespace\n"
        "declare = lambda name: layoutfuzz.target('x: f32[N] -> y: f32[N]', name=name)\n"
        "declare('direct')(lambda x: box(y=x * 2, steps=3))\n"
        "declare('nested')(lambda x: box(inner=box(y=x * 2), steps=3))\n",
    )
    run = lf.json("fuzz", "k.py", "--cases", 50)
    assert [t["cases"] - t["skipped"] - t["unstable"] for t in run["targets"]] == [50, 50]
