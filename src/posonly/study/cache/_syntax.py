"""A hash of what Python code computes. Comments, docstrings, layout and messages do not count."""

import ast
import hashlib
from collections.abc import Iterator

_LOG_METHODS = {"debug", "info", "warn", "warning", "error", "exception", "critical"}
_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")  # the fields that hold statements
_ERROR_ENDINGS = ("Error", "Exception", "Warning")


def syntax_digest(tree: ast.Module) -> str:
    """Return the hash. The tree's messages are blanked in place."""
    statements = list(_statements(tree))
    messages = [statement for statement in statements if _is_message(statement)]
    shown = {node for message in messages for node in ast.walk(message)}
    handlers = [node for node in statements if isinstance(node, ast.ExceptHandler)]
    if not any(_inspects_error(handler, shown) for handler in handlers):
        for function in statements:
            if isinstance(function, ast.FunctionDef):
                for assignment in _message_variables(function, shown):
                    assignment.value = _without_words(assignment.value)
        for message in messages:
            _blank(message)
    return hashlib.sha256(_outline(tree).encode()).hexdigest()


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Like `ast.walk`, but quicker, since it stays out of expressions."""
    for block in _BLOCKS:
        for statement in getattr(node, block, ()):
            yield statement
            yield from _statements(statement)


def _is_message(node: ast.AST) -> bool:
    """Is this a statement that only tells a person something?"""
    match node:
        case ast.Raise(exc=ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name))):
            return name.endswith(_ERROR_ENDINGS)
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=owner, attr=method))):
            if method not in _LOG_METHODS:
                return False
            name = ast.unparse(owner).lower()
            return name == "warnings" or name.startswith("logging") or name.endswith("logger")
        case ast.Expr(value=ast.Call(func=ast.Name(id="print"), keywords=keywords)):
            return all(keyword.arg != "file" for keyword in keywords)
    return False


def _reads(scope: ast.AST) -> list[ast.Name]:
    names = [node for node in ast.walk(scope) if isinstance(node, ast.Name)]
    return [name for name in names if isinstance(name.ctx, ast.Load)]


def _inspects_error(handler: ast.ExceptHandler, shown: set[ast.AST]) -> bool:
    """Code that looks into a caught error may branch on its words."""
    raised_again: set[ast.AST] = set()
    for statement in _statements(handler):
        if isinstance(statement, ast.Raise):
            raised_again.update(ast.walk(statement))
    uses = {name for name in _reads(handler) if name.id == handler.name}
    return bool(uses - shown - raised_again)


def _message_variables(function: ast.FunctionDef, shown: set[ast.AST]) -> Iterator[ast.Assign]:
    """Yield the assignments to those of its variables that only messages use."""
    statements = list(_statements(function))
    shares_variables = any(isinstance(node, ast.Global | ast.Nonlocal) for node in statements)
    if shares_variables or shown.isdisjoint(statements):
        return
    reads = _reads(function)
    computed_with = {name.id for name in reads if name not in shown}
    only_shown = {name.id for name in reads} - computed_with
    for statement in statements:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)]) if name in only_shown:
                yield statement


def _blank(statement: ast.AST) -> None:
    match statement:
        case ast.Raise(exc=ast.Call() as error):
            error.args = [argument for argument in error.args if not _is_text(argument)]
        case ast.Expr(value=ast.Call() as call):
            call.args = [_without_words(argument) for argument in call.args]


def _is_text(node: ast.expr) -> bool:
    match node:
        case ast.Constant(value=str()) | ast.JoinedStr():
            return True
        case ast.BinOp(left=left, right=right):
            return _is_text(left) or _is_text(right)
    return False


def _without_words(node: ast.expr) -> ast.expr:
    """The expressions within a message stay, since evaluating one may have an effect."""
    match node:
        case ast.Constant(value=str()):
            return ast.JoinedStr([])
        case ast.JoinedStr(values=parts):
            return ast.JoinedStr([part for part in parts if not isinstance(part, ast.Constant)])
        case ast.BinOp(left=left, op=operator, right=right):
            return ast.BinOp(_without_words(left), operator, _without_words(right))
        case ast.IfExp(test=test, body=body, orelse=otherwise):
            return ast.IfExp(test, _without_words(body), _without_words(otherwise))
    return node


def _outline(node: object) -> str:
    """Like `ast.dump`, without docstrings and the empty fields that vary with Python's version."""
    if isinstance(node, ast.Constant):
        return repr(node.value)
    if isinstance(node, list):
        return ",".join(_outline(item) for item in node if not _is_docstring(item))
    if not isinstance(node, ast.AST):
        return repr(node)
    parts = []
    for name, value in ast.iter_fields(node):
        if value is not None and (text := _outline(value)):
            parts.append(f"{name}=[{text}]")
    return f"{type(node).__name__}({','.join(parts)})"


def _is_docstring(node: object) -> bool:
    match node:
        case ast.Expr(value=ast.Constant(value=str())):
            return True
    return False
