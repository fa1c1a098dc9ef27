"""Where each framework's router goes."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from sparda.facts import Route
from sparda.injection import marks
from sparda.sources import Sources

Tree = Any  # a node of tree-sitter's
PYTHON_ROUTER = "sparda_router"
_IN_PYTHON = f"""\
try:
    if __spec__ and __spec__.parent:
        from . import {PYTHON_ROUTER}
    else:
        import {PYTHON_ROUTER}
except ImportError:
    pass
else:
    {PYTHON_ROUTER}.install(APP)"""
_IN_NODE = """\
import("./sparda-router%s")
  .then((router) => router.install(APP))
  .catch(() => {});"""
_MAKES_PYTHON = re.compile(rb"(?:(?:\w+\.)?record\(\s*)?[\w.]*(?:FastAPI|Flask|Starlette)\w*\(")
_MAKES_EXPRESS = re.compile(rb"(?:[\w.]+\s*=\s*)*(?:require\(.express.\)|[eE]xpress(?:\.default)?)\(\)")
_WRAPS = re.compile(
    rb"(?m)^[ \t]*(?:app|application)\s*=\s*((?![\w.]*record\()[\w.]+)\(\s*(?:app=)?(?:app\b|create_app\()"
)


class Unplaceable(Exception):
    """The app is then reached by its base URL."""


class Placement(NamedTuple):
    router: Literal["/mcp", "/api/mcp"]
    file: str
    code: bytes
    entry: bytes | None = None  # the file that creates the app, with our lines


def _statements(node: Tree) -> Iterator[Tree]:
    for each in node.named_children:
        if node.type in ("module", "program", "block", "statement_block"):
            yield each
        yield from _statements(each)


def _assigned(statement: Tree) -> Iterator[tuple[bytes, bytes]]:
    """Each name that a statement assigns, with its value."""
    inner = statement.child_by_field_name("declaration") or statement
    for each in (inner, *inner.named_children):
        if each.type in ("assignment", "assignment_expression", "variable_declarator"):
            name, value = (
                each.child_by_field_name(one) or each.child_by_field_name(other)
                for one, other in (("left", "name"), ("right", "value"))
            )
            if value and re.fullmatch(rb"[\w$.]+", name.text):
                yield name.text, value.text


def _after_creation(file: str, data: bytes, root: Tree, makes: re.Pattern[bytes], code: str) -> bytes:
    made = [(each, name) for each in _statements(root) for name, value in _assigned(each) if makes.match(value)]
    own = [pair for pair in made if not re.search(rb"\.(?:mount|use)\([^()]*\b%b\s*[,)]" % re.escape(pair[1]), data)]
    if len(own) != 1 or root.has_error:
        raise Unplaceable(f"{file} doesn't assign exactly one app to a name")
    ((statement, name),) = own
    # What wraps the app later would see /mcp, and Timeless's recorder should see the route.
    later = [each for each in statement.parent.named_children if each.start_byte > statement.start_byte]
    records = re.compile(rb"(?:\w+\s*=\s*)?(?:\w+\.)?record\(\s*%b\b" % re.escape(name))
    statement = [statement, *(each for each in later if records.match(each.text))][-1]
    comment, start = b"#" if file.endswith(".py") else b"//", data.rfind(b"\n", 0, statement.start_byte) + 1
    indent = data[start : statement.start_byte].removeprefix(b"\xef\xbb\xbf")
    if indent.strip() or not re.compile(rb"[ \t;]*(%b[^\n]*)?\r?(\n|\Z)" % comment).match(data, statement.end_byte):
        raise Unplaceable(f"in {file}, the statement that creates the app shares its line with another")
    return marks.inserted(data, statement.end_byte, indent, comment, code.replace("APP", name.decode()))


def _python(sources: Sources, file: str, data: bytes) -> Placement:
    import tree_sitter

    from sparda.python import lower

    for path in (each for each in sources.digests if each.endswith(".py") and sources.is_product(each)):
        if wrappers := sources.found(path, _WRAPS):
            raise Unplaceable(f"{path} wraps the app in {wrappers[0]}, which a call from inside it would pass by")
    root = tree_sitter.Parser(lower.language()).parse(data).root_node
    entry = _after_creation(file, data, root, _MAKES_PYTHON, _IN_PYTHON)
    return Placement(
        "/mcp", posixpath.join(posixpath.dirname(file), f"{PYTHON_ROUTER}.py"), marks.generated(b"#", "python"), entry
    )


def _express(sources: Sources, file: str, data: bytes) -> Placement:
    from sparda.node import syntax

    ending = imported = ".mjs"
    if file.endswith("ts"):  # it is imported as the project's own files are
        ending, stated = f".{file.rpartition('.')[2]}", re.search(rb"from ['\"]\.[^'\"\n]*?(\.[cm]?[jt]s)?['\"]", data)
        is_strict = any(
            sources.found(each, re.compile(rb'(?i)"(node(?:next|1\d|2\d))"'))
            for each in sources.digests
            if "tsconfig" in each
        )
        is_spelled = bool(stated[1]) if stated else is_strict
        imported = (
            ending
            if stated and (stated[1] or b"").endswith(b"ts")
            else ending.replace("ts", "js") * (is_spelled or ending != ".ts")
        )
    entry = _after_creation(file, data, syntax.parser(False).parse(data).root_node, _MAKES_EXPRESS, _IN_NODE % imported)
    router = posixpath.join(posixpath.dirname(file), f"sparda-router{ending}")
    return Placement("/mcp", router, marks.generated(b"//", "node", "express"), entry)


def _next(routes: list[Route]) -> Placement:
    from sparda.node.frameworks import next as framework

    files = sorted({each.handler.file for each in routes})
    for pattern, folder in ((framework.HANDLERS, "app"), (framework.PAGES, "pages")):
        if match := next(filter(None, map(pattern.fullmatch, files)), None):
            start = match[0][: match[0].index(f"{folder}/", len(match["root"]))]
            ending = ".ts" if match[0].endswith((".ts", ".tsx")) else ".js"
            code = marks.generated(b"//", "node", "next", f"next-{folder}")
            if folder == "app":
                return Placement("/mcp", f"{start}app/mcp/route{ending}", code)
            return Placement("/api/mcp", f"{start}pages/api/mcp{ending}", code)
    raise Unplaceable("no file of its routes was found")


def placement(sources: Sources, routes: list[Route], data: bytes) -> Placement:
    """`data` is the file that creates the app, without our lines."""
    frameworks, file = {each.framework for each in routes}, routes[0].app
    if frameworks <= {"fastapi", "starlette", "flask"}:
        found = _python(sources, file, data)
    elif frameworks == {"express"}:
        found = _express(sources, file, data)
    elif frameworks == {"next"}:
        found = _next(routes)
    else:
        raise Unplaceable("there is one only for FastAPI, Flask, Express and Next.js")
    is_a_page = frameworks == {"next"} and any(
        re.search(r"(^|/)(app|pages)/(\([^/]*\)/)*mcp[/.]", each) and each != found.file for each in sources.digests
    )
    if is_a_page or any(each.path.rstrip("/") == found.router for each in routes):
        raise Unplaceable(f"the app has its own {found.router}")
    return found
