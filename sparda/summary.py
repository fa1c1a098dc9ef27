"""The summary form, to which every language is lowered. It is nested tuples, so that it caches cheaply.

Expressions:
    ("const", value)  ("name", name)  ("attr", owner, name)  ("item", owner, key)
    ("call", callee, arguments, ((keyword or None, value), ...), line)
    ("list", items)  ("splat", items)  ("dict", ((key or None, value), ...))  ("text", parts)
    ("op", operator, left, right)  ("compare", operator, left, right)
    ("and", left, right)  ("or", left, right)  ("not", operand)  ("pick", test, then, otherwise)
    ("each", item, ((target or None, items or test), ...))  ("bind", target, value)  ("yield", value)
    ("function", name, ((name, stars, annotation, default), ...), returns, body, line)
    ("class", name, bases, keywords, body, line)  ("opaque", parts)  ("await", value)
    ("block", statements, value)  ("lazy", value), which is evaluated when its name is first used

Statements, each with its line after its kind:
    ("do", value)  ("assign", targets, value, annotation)  ("define", name, function or class, decorators)
    ("if", test, then, otherwise)  ("for", target, items, body, otherwise)  ("while", test, body)
    ("try", body, ((types, name, body), ...), otherwise, finally)  ("with", value, target, body)
    ("return", value)  ("raise", value)  ("break",)  ("continue",)  ("outer", names)
    ("import", module, member or None, name)
    ("change", target, operator or None, value), which is in place if it can be

The body of a function or class is a span of its file, lowered when it is first needed. Most never are.
"""

import hashlib
import marshal
from collections.abc import Callable, Iterator
from typing import Any

Node = tuple[Any, ...]
Block = tuple[Node, ...]
Span = tuple[int, int, bytes]  # start, end, and a digest of what is between
ASYNC = b"a"  # how the digest of an async function begins
WHOLE: Span = (-1, -1, b"")
_STATEMENTS = frozenset(
    "do assign change define if for while try with return raise break continue outer import".split()
)


class Unreadable(Exception):
    """A file that can't be lowered. The message says why."""


class Summary:
    """One file's lowered bodies. `packed` is what the cache holds, and gains what is lowered here."""

    def __init__(self, packed: dict[Span, bytes], parse: Callable[[], Callable[[Span], Block]]) -> None:
        self._packed, self._parse = packed, parse
        self._lower: Callable[[Span], Block] | None = None
        self._bodies: dict[Span, Block] = {}

    def body(self, span: Span = WHOLE) -> Block:
        if (body := self._bodies.get(span)) is None:
            if packed := self._packed.get(span):
                body = marshal.loads(packed)
            else:
                self._lower = self._lower or self._parse()
                body = self._lower(span)
                self._packed[span] = marshal.dumps(body)
            self._bodies[span] = body
        return body

    def definitions(self, block: Any = None) -> Iterator[Node]:
        """Every function and class outside the bodies of functions."""
        for node in self.body() if block is None else block:
            if type(node) is tuple and node:
                if node[0] == "define" and len(node) == 5:
                    yield node[3]
                    if node[3][0] == "class":
                        yield from self.definitions(self.body(node[3][4]))
                elif node[0] not in ("do", "assign", "change", "import"):
                    yield from self.definitions(node)

    def _bare(self, node: Any) -> Any:
        if type(node) is not tuple or not node:
            return node
        kind = node[0]
        if kind in ("function", "class") and len(node) == 6 and type(node[5]) is int:
            node = (*node[:4], self.body(node[4]))
        elif kind == "call" and len(node) == 5:
            node = node[:4]
        elif type(kind) is str and kind in _STATEMENTS and type(node[1]) is int:
            node = (kind, *node[2:])
        return [self._bare(part) for part in node]

    def digest(self, node: Node) -> str:
        """Of what the code says, whatever its layout, comments and place."""
        return hashlib.sha256(ascii(self._bare(node)).encode()).hexdigest()[:16]
