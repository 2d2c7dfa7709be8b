"""Rewrites a kernel, so that Python gives its syntax the meaning that Triton's compiler does.

Without this, `a and b` on two masks would be `b`, and a loop's counter would never overflow.
"""

from __future__ import annotations

import ast
import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any

import triton.language as tl
from triton.runtime.interpreter import interpreter_semantic as semantic

from .builder import scalar


def assigned(value: Any) -> Any:
    """A number becomes a tensor once a variable holds it."""
    return value if isinstance(value, tl.tensor) else semantic.to_tensor(value, False)


def combined(is_and: bool, *operands: Callable[[], Any]) -> Any:
    """Only a constant cuts `and` or `or` short."""
    tensors = []
    for operand in operands:
        value = operand()
        if isinstance(value, tl.tensor):
            tensors.append(value)
        elif bool(value) != is_and:
            return value
    combine = semantic.logical_and if is_and else semantic.logical_or
    return functools.reduce(combine, tensors) if tensors else value


def extreme(of_numbers: Any, of_tensors: str, *values: Any) -> Any:
    if any(isinstance(value, tl.tensor) for value in values):
        return functools.reduce(getattr(tl, of_tensors), values)
    return of_numbers(*values)


def loop(arg1: Any, arg2: Any = None, step: Any = None, *hints: Any, **named: Any) -> Iterator[Any]:
    """`range` and `tl.range`, whose parameters have these names."""
    given = (0, arg1) if arg2 is None else (arg1, arg2)
    bounds = [semantic.to_tensor(n) for n in (*given, 1 if step is None else step)]
    dtype = functools.reduce(semantic.integer_promote_impl, [bound.dtype for bound in bounds])
    return (scalar(count, dtype) for count in range(*bounds))


HELPERS = {
    "_assigned": assigned,
    "_unpacked": lambda values: map(assigned, values),
    "_combined": combined,
    "_not": lambda value: semantic.not_(value) if isinstance(value, tl.tensor) else not value,
    "_value": lambda value: getattr(value, "value", value),  # constants are plain values here
    "_min": functools.partial(extreme, min, "minimum"),
    "_max": functools.partial(extreme, max, "maximum"),
    "_range": loop,
}
PREFIX = "_layoutfuzz"


def helper(name: str, *args: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(PREFIX + name, ast.Load()), list(args), [])


def later(value: ast.expr) -> ast.Lambda:
    return ast.Lambda(ast.arguments([], [], None, [], [], None, []), value)


class Rewriter(ast.NodeTransformer):
    def __init__(self, shadowed: set[str]) -> None:
        self.builtins = {"min", "max"} - shadowed

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        self.generic_visit(node)
        is_unpacked = isinstance(node.targets[0], (ast.Tuple, ast.List))
        node.value = helper("_unpacked" if is_unpacked else "_assigned", node.value)
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        self.generic_visit(node)
        if node.value and "constexpr" not in ast.unparse(node.annotation):
            node.value = helper("_assigned", node.value)
        return node

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        self.generic_visit(node)
        is_and = ast.Constant(isinstance(node.op, ast.And))
        return helper("_combined", is_and, *map(later, node.values))

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        steps = zip([node.left, *node.comparators], node.ops, node.comparators)
        pairs = [later(ast.Compare(left, [op], [right])) for left, op, right in steps]
        return helper("_combined", ast.Constant(True), *pairs) if len(pairs) > 1 else node

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        self.generic_visit(node)
        return helper("_not", node.operand) if isinstance(node.op, ast.Not) else node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        is_value = node.attr == "value" and isinstance(node.ctx, ast.Load)
        return helper("_value", node.value) if is_value else node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.func, ast.Name) and node.func.id in self.builtins:
            node.func.id = f"{PREFIX}_{node.func.id}"
        return node

    def visit_For(self, node: ast.For) -> ast.AST:
        self.generic_visit(node)
        function = getattr(node.iter, "func", None)
        if isinstance(function, ast.Name) and function.id == "range":
            function.id = f"{PREFIX}_range"
        return node

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        return ast.Pass()  # it is compiled only for debugging


def rewritten(kernel: Any) -> Any:
    """The function of a JITFunction, with its own file and lines."""
    function = kernel.fn
    definition = ast.parse(kernel.src).body[0]
    assert isinstance(definition, ast.FunctionDef)
    above = next(k for k, line in enumerate(kernel.raw_src) if line.lstrip().startswith("def "))
    ast.increment_lineno(definition, kernel.starting_line_number + above - 1)
    # These have been evaluated, perhaps in a scope that is gone.
    for parameter in ast.walk(definition.args):
        if isinstance(parameter, ast.arg):
            parameter.annotation = None
    definition.returns, definition.args.defaults = None, []
    definition.args.kw_defaults = [None] * len(definition.args.kwonlyargs)
    outer = inspect.getclosurevars(function).nonlocals if function.__closure__ else {}
    given = {**outer, **{PREFIX + name: value for name, value in HELPERS.items()}}
    # The kernel's own name must go on to mean what it does in its module.
    name, definition.name = definition.name, f"{PREFIX}_kernel"
    module = ast.parse(f"def {PREFIX}_make({', '.join(given)}): return {definition.name}")
    maker = module.body[0]
    assert isinstance(maker, ast.FunctionDef)
    maker.body.insert(0, Rewriter({*outer, *function.__globals__}).visit(definition))
    scope: dict[str, Any] = {}
    code = compile(ast.fix_missing_locations(module), function.__code__.co_filename, "exec")
    exec(code, function.__globals__, scope)
    made = scope[maker.name](**given)
    made.__defaults__, made.__kwdefaults__ = function.__defaults__, function.__kwdefaults__
    made.__name__, made.__code__ = name, made.__code__.replace(co_name=name)
    return made
