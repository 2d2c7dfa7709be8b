"""Tells from a class's source which attributes can have any layout that the caller gives them.

If a class always keeps an attribute contiguous, its methods may rightly rely on that, and giving it
another layout would raise a false alarm. So this reads what the methods assign to the attribute.
"""

import ast
import dataclasses
import functools
import inspect
import textwrap
from collections.abc import Iterator
from typing import Any

from .objects import is_users

FIXES_LAYOUT = {"ascontiguousarray", "asfortranarray", "contiguous"}
ALLOCATES = {"copy", "zeros", "ones", "empty", "full", "flatten", "ravel"}


@functools.cache
def syntax_of(function: Any) -> list[ast.AST]:
    try:
        return list(ast.walk(ast.parse(textwrap.dedent(inspect.getsource(function)))))
    except (OSError, SyntaxError, TypeError):
        return []


def assignments(function: Any) -> Iterator[tuple[ast.expr, ast.expr]]:
    """Each target and its value, with `a, b = c, d` taken apart."""
    for node in syntax_of(function):
        if isinstance(node, (ast.Assign, ast.AnnAssign)) and node.value:
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                if not isinstance(target, (ast.Tuple, ast.List)):
                    yield target, node.value
                elif isinstance(node.value, ast.Tuple):
                    yield from zip(target.elts, node.value.elts)
                else:
                    yield from ((part, node.value) for part in target.elts)


def stores(kind: type, name: str) -> list[tuple[Any, ast.expr]]:
    """What the class's own methods assign to the attribute, each with its method."""
    names = {name, name.removeprefix(f"_{kind.__name__.lstrip('_')}")}  # Python mangles self.__name
    members = [m.fset if isinstance(m, property) else m for m in vars(kind).values()]
    methods = [inspect.unwrap(m) for m in members if inspect.isfunction(m)]
    return [
        (method, value)
        for method in methods
        if inspect.isfunction(method) and name in method.__code__.co_names
        for target, value in assignments(method)
        if isinstance(target, ast.Attribute) and target.attr in names
        if not isinstance(value, ast.Constant)  # a placeholder such as None
    ]


def fixes_layout(method: Any, value: ast.expr, is_private: bool) -> bool:
    """Whether the assigned value has a known layout. For a public attribute, which anyone may
    replace, only an explicit demand for a layout counts, and a new allocation does not."""
    if isinstance(value, ast.Name):
        given = [v for target, v in assignments(method) if getattr(target, "id", "") == value.id]
        value = given[-1] if given else value
    if not isinstance(value, ast.Call):
        return False
    called = getattr(value.func, "attr", getattr(value.func, "id", ""))
    orders = [getattr(k.value, "value", None) for k in value.keywords if k.arg == "order"]
    demands = called in FIXES_LAYOUT or called == "require" or orders in (["C"], ["F"])
    return demands or (is_private and called in ALLOCATES)


def is_passed_through(kind: type, name: str) -> bool:
    """Whether the constructor stores one of its parameters as it is, and nothing else does."""
    found = [store for base in kind.__mro__ for store in stores(base, name)]
    if len(found) != 1:
        return False
    method, value = found[0]
    variables = [node for node in syntax_of(method) if isinstance(node, ast.Name)]
    rebound = {node.id for node in variables if isinstance(node.ctx, ast.Store)}
    return (
        method is inspect.unwrap(inspect.getattr_static(kind, "__init__"))
        and isinstance(value, ast.Name)
        and value.id in inspect.signature(method).parameters
        and value.id not in rebound
    )


def may_vary(kind: type, name: str) -> bool:
    is_private = name.startswith("_")
    own = [store for base in kind.__mro__ if is_users(base) for store in stores(base, name)]
    if own:
        return not all(fixes_layout(method, value, is_private) for method, value in own)
    if dataclasses.is_dataclass(kind) and name in [f.name for f in dataclasses.fields(kind)]:
        return is_users(kind) or not is_private
    theirs = [base for base in kind.__mro__[:-1] if not is_users(base)]
    if is_users(kind) and not any(inspect.isfunction(vars(b).get("__init__")) for b in theirs):
        return True
    return not is_private and (kind.__name__ == "Namespace" or is_passed_through(kind, name))
