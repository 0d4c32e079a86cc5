"""Questions about the statements of a module or a class body."""

import ast
import copy
from collections.abc import Callable, Iterable, Iterator

Function = ast.FunctionDef | ast.AsyncFunctionDef
Assignment = ast.Assign | ast.AnnAssign | ast.AugAssign


def flatten(body: Iterable[ast.stmt], truth: Callable[[ast.expr], bool | None]) -> Iterator[ast.stmt]:
    """The statements that ran, out of their `if`, `with` and `try` blocks, and split to bind one name if they can."""
    for node in body:
        match node:
            case ast.Pass() | ast.Expr(ast.Constant()) | ast.ImportFrom("__future__"):
                pass
            case ast.If() if (taken := truth(node.test)) is not None:
                yield ast.copy_location(ast.Expr(node.test), node)
                yield from flatten(node.body if taken else node.orelse, truth)
            case ast.With():
                yield from (ast.copy_location(ast.Expr(item.context_expr), node) for item in node.items)
                yield from flatten(node.body, truth)
            case ast.Try() if not is_import(node):
                yield from flatten([*node.body, *node.orelse, *node.finalbody], truth)
            case ast.Import():
                yield from (ast.copy_location(ast.Import([name]), node) for name in node.names)
            case ast.ImportFrom():
                yield from (ast.copy_location(ast.ImportFrom(node.module, [n], node.level), node) for n in node.names)
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if _splits(node, targets, values):
                for target, value in zip(targets, values, strict=True):
                    yield ast.copy_location(ast.Assign([target], value), node)
            case _:
                yield node


def _splits(node: ast.Assign, targets: list[ast.expr], values: list[ast.expr]) -> bool:
    starred = any(isinstance(part, ast.Starred) for part in (*targets, *values))
    return len(targets) == len(values) and not starred and not {chain[0] for chain in reads(node)} & {*binds(node)}


def is_import(node: ast.stmt) -> bool:
    """Whether it is an import, or a `try` around nothing but imports."""
    return isinstance(node, ast.Import | ast.ImportFrom) or (
        isinstance(node, ast.Try) and all(map(is_import, node.body))
    )


def binds(node: ast.AST) -> list[str]:
    """The names that a definition, an import or an assignment sets. One that sets an item or attribute has none."""
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return [node.name]
        case ast.Import(names) | ast.ImportFrom(_, names):
            return [name.asname or name.name.partition(".")[0] for name in names if name.name != "*"]
        case ast.Name(name):
            return [name]
        case ast.AnnAssign(inner) | ast.AugAssign(inner) | ast.Starred(inner):
            return binds(inner)
        case ast.Assign(parts) | ast.Tuple(parts) | ast.List(parts):
            each = [binds(part) for part in parts]
            return [name for names in each for name in names] if all(each) else []
    return binds(node.name) if type(node).__name__ == "TypeAlias" else []  # type: ignore[attr-defined]


def evaluated(node: ast.AST) -> Iterator[ast.AST]:
    """Like `ast.walk`, but without the bodies of functions, which run later."""
    yield node
    for name, value in ast.iter_fields(node):
        if not (name == "body" and isinstance(node, Function | ast.Lambda)):
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST):
                    yield from evaluated(child)


def dotted(node: ast.AST) -> tuple[str, ...]:
    """The parts of `a.b.c`, or nothing for any other expression."""
    if isinstance(node, ast.Attribute) and (start := dotted(node.value)):
        return (*start, node.attr)
    return (node.id,) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) else ()


def reads(*nodes: ast.AST) -> set[tuple[str, ...]]:
    """The dotted names that are looked up when `nodes` run, with their prefixes."""
    return {chain for node in nodes for part in evaluated(node) if (chain := dotted(part))}


def dumps(*nodes: ast.AST | None) -> list[str]:
    """A dump of each node's syntax tree, which is equal for code that differs only in layout and comments."""
    return [ast.dump(node) if node else "" for node in nodes]


def outline(*nodes: ast.AST) -> list[str]:
    """As `dumps`, but without the bodies of the functions in the nodes, which are swapped separately."""
    copies = copy.deepcopy(nodes)
    for part in [part for node in copies for part in evaluated(node)]:
        if isinstance(part, Function | ast.Lambda):
            del part.body
    return dumps(*copies)


def histories(body: Iterable[ast.stmt]) -> dict[str, list[list[str]]]:
    """For each name, how the statements bind it. When that changes, they all must run again."""
    found: dict[str, list[list[str]]] = {}
    for node in body:
        if isinstance(node, Function):
            how = ["def", *dumps(*node.decorator_list)]
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            how = [*binds(node), *dumps(node.value)]
        else:
            how = ["class"] if isinstance(node, ast.ClassDef) else dumps(node)
        for name in binds(node):
            found.setdefault(name, []).append(how)
    return found


def first_line(node: ast.FunctionDef | ast.AsyncFunctionDef) -> int:
    """The line that its code object gives."""
    return min(part.lineno for part in (node, *node.decorator_list))
