"""The part of a Python file that can bear on one of its functions. In doubt, a statement is kept."""

import ast
from collections.abc import Iterator

from workbench.workspace.imports import parse_source, plain_source

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_Scope = _Function | ast.ClassDef | ast.Lambda | ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
# With these, code can reach a definition without naming it.
_REFLECTION = {
    *("globals", "locals", "vars", "eval", "exec", "modules", "inspect"),
    *("__import__", "import_module", "__globals__", "f_globals"),
}


def reachable_source(source: bytes, function: str) -> bytes:
    """Without the plain functions and literal constants that nothing else in it leads to."""
    source = plain_source(source)
    tree = parse_source(source)
    if tree is None:
        return source
    statements = [statement for statement in tree.body if not _is_main_block(statement)]
    needed = {function}
    kept: set[ast.stmt] = set()
    while added := [each for each in statements if each not in kept and _is_needed(each, needed)]:
        kept.update(added)
        for statement in added:
            needed |= _global_names(statement)
    if any(map(_reflects, kept)):
        return source
    lines = source.split(b"\n")
    parts = []
    for statement in statements:
        if statement in kept:
            decorators = getattr(statement, "decorator_list", [])
            first = min(node.lineno for node in (statement, *decorators))
            parts += lines[first - 1 : statement.end_lineno]
    return b"\n".join(parts)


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
        header = (node for part in _header(statement) for node in ast.walk(part))
        if statement.decorator_list or any(isinstance(node, ast.Call | ast.NamedExpr) for node in header):
            return None
        return statement.name
    match statement:
        case (
            ast.Assign(targets=[ast.Name(id=name)], value=value)
            | ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value)
        ):
            literal = ast.Constant | ast.List | ast.Tuple | ast.Set | ast.Dict | ast.Load
            signed = ast.UnaryOp | ast.USub
            if all(isinstance(node, literal | signed) for node in ast.walk(value)):
                return name
    return None


def _header(function: _Function) -> list[ast.AST]:
    """What is evaluated outside the function's own scope."""
    return [node for node in ast.iter_child_nodes(function) if node not in function.body]


def _global_names(node: ast.AST) -> set[str]:
    if isinstance(node, ast.Name):
        return {node.id}
    if not isinstance(node, _Function):
        return {name for child in ast.iter_child_nodes(node) for name in _global_names(child)}
    inside = {name for statement in node.body for name in _global_names(statement)}
    if not any(isinstance(each, ast.Global) for each in ast.walk(node)):
        inside -= {each.arg for each in ast.iter_child_nodes(node.args) if isinstance(each, ast.arg)}
        inside -= {name for statement in node.body for name in _assigned(statement)}
    return inside | {name for part in _header(node) for name in _global_names(part)}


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
