"""Finds a `with timeless.flight(...)` block in its source, so that it can run again on its own."""

import ast
import functools
import linecache
from collections.abc import Iterator
from typing import NamedTuple

Scope = ast.Module | ast.FunctionDef | ast.AsyncFunctionDef
With = ast.With | ast.AsyncWith


class Block(NamedTuple):
    function: str  # its qualified name
    number: int  # among that function's blocks
    scope: Scope
    statement: With
    body: list[ast.stmt]

    @property
    def inputs(self) -> list[str]:
        """The names that the block reads before it assigns them."""
        nodes = [node for statement in self.body for node in ast.walk(statement)]
        changed = {id(node.target) for node in nodes if isinstance(node, ast.AugAssign)}
        uses = sorted(
            (node.lineno, isinstance(node.ctx, ast.Store) and id(node) not in changed, node.id)
            for node in nodes
            if isinstance(node, ast.Name)
        )
        assigned_first = {name: is_store for _, is_store, name in reversed(uses)}
        return sorted(name for name, is_store in assigned_first.items() if not is_store)


def _body(statement: With) -> list[ast.stmt] | None:
    for index, item in enumerate(statement.items, start=1):
        call = item.context_expr
        if isinstance(call, ast.Call) and ast.unparse(call.func).rpartition(".")[2] == "flight":
            inner = ast.copy_location(type(statement)(statement.items[index:], statement.body), statement)
            return [inner] if statement.items[index:] else statement.body
    return None


def _walk(node: ast.AST, scope: Scope, function: str, prefix: str) -> Iterator[Block]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
            yield from _walk(child, child, prefix + child.name, f"{prefix}{child.name}.<locals>.")
        elif isinstance(child, With) and (body := _body(child)):
            yield Block(function, 0, scope, child, body)
        else:
            yield from _walk(
                child,
                scope,
                function,
                prefix + f"{child.name}." if isinstance(child, ast.ClassDef) else prefix,
            )


@functools.lru_cache(maxsize=64)
def in_file(file: str) -> list[Block]:
    tree = ast.parse("".join(linecache.getlines(file)))
    found = list(_walk(tree, tree, "<module>", ""))
    return [
        block._replace(number=sum(other.function == block.function for other in found[:index]))
        for index, block in enumerate(found)
    ]


@functools.lru_cache(maxsize=256)
def at(file: str, line: int) -> tuple[Block, list[str]] | None:
    """The block that begins on a line, and its inputs."""
    for block in in_file(file):
        if block.statement.lineno <= line <= block.statement.body[0].lineno:
            return block, block.inputs
    return None
