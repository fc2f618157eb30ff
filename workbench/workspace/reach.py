"""The part of a Python file that can bear on one of its functions. In doubt, a statement is kept."""

import ast
from collections.abc import Iterable, Iterator

from workbench.workspace.imports import parse_source, plain_source

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_Scope = _Function | ast.ClassDef | ast.Lambda | ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_Literal = ast.Constant | ast.List | ast.Tuple | ast.Set | ast.Dict | ast.Load | ast.UnaryOp | ast.USub
# With these, code can reach a definition without naming it.
_REFLECTION = {
    "globals",
    "locals",
    "vars",
    "eval",
    "exec",
    "modules",
    "inspect",
    "__import__",
    "import_module",
    "__globals__",
    "f_globals",
}


def reachable_source(source: bytes, function: str) -> bytes:
    """Without the plain functions and literal constants that nothing else in it leads to."""
    source = plain_source(source)
    tree = parse_source(source)
    if tree is None:
        return source
    statements = [statement for statement in tree.body if not _is_main_block(statement)]
    kept = _reached_from(function, statements)
    if any(_reflects(statement) for statement in kept):
        return source
    lines = source.split(b"\n")
    parts = []
    for statement in statements:
        if statement in kept:
            parts += lines[_first_line(statement) - 1 : statement.end_lineno]
    return b"\n".join(parts)


def _reached_from(function: str, statements: list[ast.stmt]) -> set[ast.stmt]:
    needed = {function}
    kept: set[ast.stmt] = set()
    while True:
        added = [each for each in statements if each not in kept and _is_needed(each, needed)]
        if not added:
            return kept
        kept.update(added)
        for statement in added:
            needed |= _global_names(statement)


def _first_line(statement: ast.stmt) -> int:
    """A definition's own line number is that of its `def` or `class`, below its decorators."""
    decorators: list[ast.expr] = getattr(statement, "decorator_list", [])
    return min([statement.lineno] + [decorator.lineno for decorator in decorators])


def _is_main_block(statement: ast.stmt) -> bool:
    if not isinstance(statement, ast.If) or statement.orelse:
        return False
    return ast.unparse(statement.test) == "__name__ == '__main__'"


def _is_needed(statement: ast.stmt, needed: set[str]) -> bool:
    name = _only_defines(statement)
    return name is None or name in needed or name.startswith("__")


def _only_defines(statement: ast.stmt) -> str | None:
    """The name that a statement binds, if running it does nothing else."""
    if isinstance(statement, _Function):
        if statement.decorator_list or any(_has_effect(part) for part in _header(statement)):
            return None
        return statement.name
    match statement:
        case (
            ast.Assign(targets=[ast.Name(id=name)], value=value)
            | ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value)
        ):
            if all(isinstance(node, _Literal) for node in ast.walk(value)):
                return name
    return None


def _has_effect(part: ast.AST) -> bool:
    return any(isinstance(node, ast.Call | ast.NamedExpr) for node in ast.walk(part))


def _header(function: _Function) -> list[ast.AST]:
    """What is evaluated outside the function's own scope."""
    return [node for node in ast.iter_child_nodes(function) if node not in function.body]


def _global_names(node: ast.AST) -> set[str]:
    if isinstance(node, ast.Name):
        return {node.id}
    if not isinstance(node, _Function):
        return _global_names_in(ast.iter_child_nodes(node))
    in_body = _global_names_in(node.body) - _local_names(node)
    return in_body | _global_names_in(_header(node))


def _global_names_in(nodes: Iterable[ast.AST]) -> set[str]:
    names: set[str] = set()
    for node in nodes:
        names |= _global_names(node)
    return names


def _local_names(function: _Function) -> set[str]:
    """Its parameters and what it assigns. With a `global` anywhere in it, no name is sure to be local."""
    if any(isinstance(node, ast.Global) for node in ast.walk(function)):
        return set()
    names = {node.arg for node in ast.iter_child_nodes(function.args) if isinstance(node, ast.arg)}
    for statement in function.body:
        names.update(_assigned(statement))
    return names


def _assigned(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif not isinstance(node, _Scope):
        for child in ast.iter_child_nodes(node):
            yield from _assigned(child)


def _reflects(statement: ast.stmt) -> bool:
    for node in ast.walk(statement):
        match node:
            case ast.Name(id=word) | ast.Attribute(attr=word) | ast.alias(name=word) if word in _REFLECTION:
                return True
    return False
