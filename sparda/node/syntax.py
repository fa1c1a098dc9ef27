"""Parses JavaScript and TypeScript. One grammar reads both."""

import functools
import hashlib
import re
from typing import Any

from sparda.summary import Span, Unreadable
from sparda.trees import Kept

Tree = Any  # a node of tree-sitter's
# What a span is the body of, in the first byte of its digest, beside `summary.ASYNC`.
FUNCTION, CLASS, FIELDS, EXPRESSION = b"f", b"c", b"i", b"e"
_WITHOUT_EFFECT = re.compile(r"^type_|_type$|^jsx_|^interface_|^ambient_|_signature$")
_ESCAPE = re.compile(r"\\(?:u\{(\w{1,5})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.S)
_NOT_NULL = re.compile(r"!(?=[.\[(])(?<=[\w)\]]!)(?<!return!)")  # the grammar reads `a === b!.c` as `(a === b)!.c`
_TYPED_TAG = re.compile(r"(?<=\w)<(?!/)(?:[^<>`=]|<[^<>`]*>)*>(?=`)")  # the grammar lacks sql<Row>`...`
_kept = Kept(1 << 18), Kept(1 << 16)  # without markup, and with it


@functools.cache
def parser(has_markup: bool) -> Any:
    import tree_sitter
    import tree_sitter_typescript as grammar

    language = grammar.language_tsx() if has_markup else grammar.language_typescript()
    return tree_sitter.Parser(tree_sitter.Language(language))


def _fault(node: Tree) -> Tree:
    """The grammar lags behind TypeScript's types, which do nothing."""
    if node.is_error or node.is_missing:
        return node
    inner = (_fault(each) for each in node.children if each.has_error and not _WITHOUT_EFFECT.search(each.type))
    return next(filter(None, inner), None)


def tree(data: bytes, has_markup: bool) -> Tree:
    return _kept[has_markup].get(data) or _kept[has_markup].add(data, _parsed(data, has_markup))


def _parsed(data: bytes, has_markup: bool) -> Tree:
    text = data.decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("export type *", "export      *")
    text = _NOT_NULL.sub(" ", text)
    root = parser(has_markup).parse(text.encode()).root_node
    if root.has_error:
        text = _TYPED_TAG.sub(lambda match: re.sub(r"\S", " ", match[0]), text)
        root = parser(has_markup).parse(text.encode()).root_node
    if root.has_error and (fault := _fault(root)):
        raise Unreadable(f"it doesn't parse at line {line(fault)}")
    return root


def line(node: Tree) -> int:
    return int(node.start_point[0]) + 1


def span(node: Tree, tag: bytes) -> Span:
    return node.start_byte, node.end_byte, tag + hashlib.blake2b(node.text, digest_size=11).digest()


def parts(node: Tree) -> list[Tree]:
    return [child for child in node.named_children if not child.is_extra]


def text(node: Tree) -> str:
    return str(node.text, "utf-8", "replace")


def has(node: Tree, *tokens: str) -> bool:
    return any(child.type in tokens for child in node.children)


def unescaped(raw: str) -> str:
    def character(match: re.Match[str]) -> str:
        if match[4] is not None:
            return {"n": "\n", "t": "\t", "r": "\r", "\n": ""}.get(match[4], match[4])
        digits = match[1] or match[2] or match[3]
        return chr(int(digits, 16)) if re.fullmatch("[0-9a-fA-F]+", digits) else "?"

    return _ESCAPE.sub(character, raw).encode(errors="replace").decode() if "\\" in raw else raw


def key(node: Tree) -> str:
    """Of a property that isn't computed, or a module's name."""
    return unescaped(text(node)[1:-1]) if node.type == "string" else text(node)
