"""The syntax of a function or a class that a reproducer cannot import."""

from __future__ import annotations

import ast
import dis
import inspect
import re
import textwrap
import types
from typing import Any


class NoSource(Exception):
    """A value cannot be written as source text."""


def definition_of(function: Any) -> ast.Lambda | ast.FunctionDef:
    """Several lambdas can start on one line, so they are told apart by their compiled code."""
    code = function.__code__
    try:
        tree = ast.parse("".join(inspect.findsource(code)[0]))
    except (OSError, SyntaxError, TypeError) as error:
        raise NoSource from error

    def fingerprint(c: types.CodeType) -> Any:
        constants = [k for k in c.co_consts if not isinstance(k, (types.CodeType, str))]
        return {*c.co_names, *c.co_freevars}, c.co_varnames[: c.co_argcount], constants

    found: list[ast.Lambda | ast.FunctionDef] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef) and node.name == code.co_name:
            if min([node.lineno, *[d.lineno for d in node.decorator_list]]) == code.co_firstlineno:
                return node
        if isinstance(node, ast.Lambda) and node.lineno == code.co_firstlineno:
            found.append(node)
    if len(found) > 1:
        compiled = [compile(ast.unparse(node), "", "eval").co_consts for node in found]
        codes = [next(k for k in ks if isinstance(k, types.CodeType)) for ks in compiled]
        found = [node for node, c in zip(found, codes) if fingerprint(c) == fingerprint(code)]
    if len({ast.dump(node) for node in found}) != 1:
        raise NoSource
    return found[0]


def methods_of(kind: type) -> list[Any]:
    members = [getattr(m, "__func__", getattr(m, "fget", m)) for m in vars(kind).values()]
    return [inspect.unwrap(member) for member in members if inspect.isfunction(member)]


def class_definition_of(kind: type) -> ast.ClassDef:
    """Without the annotations, whose names a script would have to import for nothing."""
    try:
        node = ast.parse(textwrap.dedent(source_of_class(kind))).body[0]
    except (OSError, SyntaxError, TypeError) as error:
        raise NoSource from error
    if not isinstance(node, ast.ClassDef):
        raise NoSource
    for part in ast.walk(node):
        if isinstance(part, ast.Nonlocal):
            raise NoSource
        if isinstance(part, ast.arg):
            part.annotation = None
        elif isinstance(part, ast.FunctionDef):
            part.returns = None
        elif isinstance(part, ast.AnnAssign):
            if not re.search("ClassVar|InitVar|KW_ONLY", ast.unparse(part.annotation)):
                part.annotation = ast.Name("object")  # it still declares a field of a dataclass
    return node


def source_of_class(kind: type) -> str:
    """inspect finds a class by its name alone, which two classes of a file may share."""
    for method in methods_of(kind):
        if method.__qualname__.startswith(f"{kind.__qualname__}."):
            try:
                tree = ast.parse("".join(inspect.findsource(method.__code__)[0]))
            except OSError:  # a dataclass generated it
                continue
            line = method.__code__.co_firstlineno
            for node in ast.walk(tree):
                if isinstance(node, ast.ClassDef) and node.name == kind.__name__:
                    if node.lineno <= line <= (node.end_lineno or 0):
                        return ast.unparse(node)
    return inspect.getsource(kind)


def free_names(node: ast.ClassDef) -> list[str]:
    """The names that a class refers to but does not define."""
    scopes = [compile(ast.unparse(node), "", "exec")]
    for scope in scopes:
        scopes += [inner for inner in scope.co_consts if isinstance(inner, types.CodeType)]
    steps = [step for scope in scopes for step in dis.get_instructions(scope)]
    stored = {step.argval for step in steps if step.opname == "STORE_NAME"}
    names = [
        step.argval
        for step in steps
        if step.opname == "LOAD_GLOBAL"
        or (step.opname == "LOAD_NAME" and step.argval not in stored)
    ]
    return [name for name in dict.fromkeys(names) if not name.startswith("__")]
