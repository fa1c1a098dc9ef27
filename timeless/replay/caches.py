"""Recognises the app's own caches, which were warm in production and are cold in a replay."""

import ast
import functools
import linecache
import sys
from contextlib import suppress
from types import FrameType, ModuleType
from typing import Any

from timeless import sites
from timeless.redaction import configuration

_FILLING = ("update", "setdefault", "append", "extend", "add", "set")


def _is_global(value: Any) -> bool:
    return any(each is value for module in configuration.app_modules() for each in list(vars(module).values()))


def _outlives_requests(root: str, frame: FrameType) -> bool:
    if root in frame.f_code.co_freevars:
        return False
    if root in frame.f_locals:
        return root in ("self", "cls") and _is_global(frame.f_locals[root])
    # Flask's `g` and a context variable are globals that hold a request's own data.
    kind = type(frame.f_globals.get(root))
    return root in frame.f_globals and kind.__name__ not in ("LocalProxy", "ContextVar", "Local", "_local")


def _is_decorated(frame: FrameType) -> bool:
    found: Any = sys.modules.get(frame.f_globals.get("__name__", ""))
    for part in frame.f_code.co_qualname.split("."):
        found = vars(found).get(part) if isinstance(found, ModuleType | type) else None
    if "cached" in type(found).__name__.lower():  # a property, which is as old as its object
        return _outlives_requests("self", frame)
    found = getattr(found, "__func__", found)
    return any(hasattr(found, name) for name in ("cache_info", "cache_clear", "cache"))


@functools.cache
def _tree(file: str) -> ast.Module:
    with suppress(SyntaxError):
        return ast.parse("".join(linecache.getlines(file)))
    return ast.Module([], [])


def _filled(node: ast.AST) -> ast.expr | None:
    """What an assignment or a call puts something into."""
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in _FILLING:
        return node.func.value
    if isinstance(node, ast.Name | ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store):
        return node.value if isinstance(node, ast.Subscript) else node
    return None


def _is_written_by_hand(frame: FrameType) -> bool:
    """Whether the function looks into something that lasts before this line, and fills it from here on."""
    line, name = frame.f_lineno, frame.f_code.co_name
    for function in ast.walk(_tree(frame.f_code.co_filename)):
        if not isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef) or function.name != name:
            continue
        nodes: list[Any] = [node for node in ast.walk(function) if isinstance(node, ast.expr | ast.stmt)]
        branches = [node.lineno for node in nodes if isinstance(node, ast.If | ast.Try) and node.lineno < line]
        if not branches or line > (function.end_lineno or 0):
            continue
        start = max(node.lineno for node in nodes if isinstance(node, ast.stmt) and node.lineno <= line)
        read = {ast.unparse(n) for n in nodes if isinstance(getattr(n, "ctx", None), ast.Load) and n.lineno < start}
        filled = {ast.unparse(target) for node in nodes if node.lineno >= start and (target := _filled(node))}
        if any(_outlives_requests(path.partition(".")[0], frame) for path in read & filled):
            return True
    return False


def running_cache() -> str:
    """The cache function, if any, on whose behalf the running call is made."""
    for frame in sites.app_frames():
        if _is_decorated(frame) or _is_written_by_hand(frame):
            site = sites.site(sites.spot(frame, frame.f_code.co_firstlineno))
            return f"`{site.function}` ({site.file}:{site.line})"
    return ""


def is_importing() -> bool:
    """Whether the running call is a module's own, which production made once, at some earlier import."""
    return any(frame.f_code.co_name == "_find_and_load" for frame in sites.frames())
