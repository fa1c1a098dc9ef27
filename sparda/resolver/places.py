"""Reads from a function's code which of its names and their items may hold the same list or dict."""

from collections.abc import Iterator

from sparda.resolver import terms
from sparda.summary import Block, Node, Span, Summary

EACH = "each"  # the place that is any item of another
_PICKS = frozenset({"get", "setdefault"})
ADDS = frozenset({"append", "add", "insert", "push", "unshift"})
_NESTING = frozenset({"if", "for", "while", "try", "with"})


def of(node: Node) -> Node | None:
    """A name, or an item of a place. It is one whichever way it is spelt."""
    kind = node[0]
    if kind == "name":
        return node
    if kind == "attr":
        owner, key = node[1], ("const", node[2])
    elif kind == "item":
        owner, key = node[1:]
    elif kind == "call" and node[1][0] == "attr" and node[1][2] in _PICKS and node[2]:
        owner, key = node[1][1], node[2][0]
    elif kind == "call" and node[1] == ("name", "%item"):
        owner, key = node[2]
    else:
        return None
    return ("item", whole, key) if key[0] in ("const", "name", "attr") and (whole := of(owner)) else None


def _shared(place: Node, given: Node) -> Iterator[tuple[Node, Node]]:
    """The pairs of places that hold the same, once this one is given that."""
    kind = given[0]
    if other := of(given):
        yield place, other
    elif kind in ("or", "pick"):
        yield from (pair for each in given[-2:] for pair in _shared(place, each))
    elif kind == "list":
        yield from (pair for each in given[1] for pair in _shared((EACH, place), each))
    elif kind == "dict":
        yield from (pair for key, each in given[1] if key for pair in _shared(("item", place, key), each))


def _looped(given: Node) -> Iterator[Node]:
    """The places whose items a loop gives, also through the likes of `zip` and `values`."""
    if place := of(given):
        yield place
    elif given[0] == "call":
        yield from (one for each in (*given[2], *given[1][1:2] * (given[1][0] == "attr")) for one in _looped(each))


def _targets(target: Node) -> list[Node]:
    return [one for each in target[1] for one in _targets(each)] if target[0] == "list" else [target]


def _statements(block: Block) -> Iterator[Node]:
    for node in block:
        yield node
        kind = node[0]
        if kind == "try":
            inner = (node[2], *(each[2] for each in node[3]), *node[4:])
        else:
            inner = node[3 if kind in ("if", "while") else 4 :] if kind in _NESTING else ()
        yield from (one for each in inner for one in _statements(each))


def _pairs(node: Node) -> Iterator[tuple[Node, Node]]:
    if node[0] == "assign" and node[3]:
        yield from (pair for place in filter(None, map(of, node[2])) for pair in _shared(place, node[3]))
    elif node[0] == "for":
        yield from ((each, (EACH, whole)) for whole in _looped(node[3]) for each in _targets(node[2]))
    elif node[0] == "do" and (call := node[2])[0] == "call" and call[1][0] == "attr" and call[1][2] in ADDS:
        if whole := of(call[1][1]):
            yield from (pair for each in call[2] for pair in _shared((EACH, whole), each))


def mentions(node: object, name: Node) -> bool:
    return type(node) is tuple and (node == name or any(mentions(each, name) for each in node))


def is_passed_on(summary: Summary, node: object, name: Node) -> bool:
    """Whether this code may await a name, or hand it to something that does. A test or a field of it is neither."""
    if type(node) is not tuple or not node or node == name:
        return node == name
    kind = node[0]
    if kind in ("function", "class") and len(node) == 6:
        return is_passed_on(summary, summary.body(node[4]), name)
    is_look = kind in ("if", "while", "not", "attr", "item", "compare", "and", "or")
    parts = node[3:] if kind == "assign" else [each for each in node if not (is_look and each == name)]
    return any(is_passed_on(summary, each, name) for each in parts)


@terms.memo
def links(summary: Summary, span: Span) -> dict[Node, list[Node]]:
    """Without the names that are given a copy, as by `data = dict(data)`, which leaves the value as it was."""
    nodes = list(_statements(summary.body(span)))
    copied = {
        target
        for node in nodes
        if node[0] == "assign" and node[3] and node[3][0] not in ("or", "pick")
        for target in node[2]
        if target[0] == "name" and mentions(node[3], target)
    }
    same: dict[Node, list[Node]] = {}
    for one, other in (pair for node in nodes for pair in _pairs(node) if copied.isdisjoint(pair)):
        same.setdefault(one, []).append(other)
        same.setdefault(other, []).append(one)
    return same
