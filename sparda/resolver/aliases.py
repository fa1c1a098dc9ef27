"""Lists and dicts that are changed in place.

They are values here, so a change is carried to each other place that holds the same one: a second name, the collection
that it is part of, or the caller's argument. The code says which places may, and their values say whether they do.
"""

from collections.abc import Callable, Iterator

from sparda.logic import FALSE, Formula
from sparda.resolver import calls, conditions, expressions, folding, statements, terms
from sparda.resolver.machine import Change, Keywords, Machine
from sparda.resolver.program import Function, Scope
from sparda.resolver.terms import ABSENT, CALLER, Term, logic
from sparda.summary import Block, Node, Span, Summary

CHANGEABLE = frozenset({"list", "dict", "builder"})
_GIVEN = "%given "  # before a parameter's name: what has become of its argument
_LEFT = "left"  # an argument whose parameter has got another value
_EACH = "each"  # the place that is any item of another
_MAX_ADDED = 4  # variables, in what a callback adds
_PICKS = frozenset({"get", "setdefault"})
ADDS = frozenset({"append", "add", "insert", "push", "unshift"})
_NESTING = frozenset({"if", "for", "while", "try", "with"})


def _place(node: Node) -> Node | None:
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
    return ("item", whole, key) if key[0] in ("const", "name", "attr") and (whole := _place(owner)) else None


def _shared(place: Node, given: Node) -> Iterator[tuple[Node, Node]]:
    """The pairs of places that hold the same, once this one is given that."""
    kind = given[0]
    if other := _place(given):
        yield place, other
    elif kind in ("or", "pick"):
        yield from (pair for each in given[-2:] for pair in _shared(place, each))
    elif kind == "list":
        yield from (pair for each in given[1] for pair in _shared((_EACH, place), each))
    elif kind == "dict":
        yield from (pair for key, each in given[1] if key for pair in _shared(("item", place, key), each))


def _looped(given: Node) -> Iterator[Node]:
    """The places whose items a loop gives, also through the likes of `zip` and `values`."""
    if place := _place(given):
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
        yield from (pair for place in filter(None, map(_place, node[2])) for pair in _shared(place, node[3]))
    elif node[0] == "for":
        yield from ((each, (_EACH, whole)) for whole in _looped(node[3]) for each in _targets(node[2]))
    elif node[0] == "do" and (call := node[2])[0] == "call" and call[1][0] == "attr" and call[1][2] in ADDS:
        if whole := _place(call[1][1]):
            yield from (pair for each in call[2] for pair in _shared((_EACH, whole), each))


def _mentions(node: object, name: Node) -> bool:
    return type(node) is tuple and (node == name or any(_mentions(each, name) for each in node))


@terms.memo
def _links(summary: Summary, span: Span) -> dict[Node, list[Node]]:
    """Without the names that are given a copy, as by `data = dict(data)`, which leaves the value as it was."""
    nodes = list(_statements(summary.body(span)))
    copied = {
        target
        for node in nodes
        if node[0] == "assign" and node[3] and node[3][0] not in ("or", "pick")
        for target in node[2]
        if target[0] == "name" and _mentions(node[3], target)
    }
    same: dict[Node, list[Node]] = {}
    for one, other in (pair for node in nodes for pair in _pairs(node) if copied.isdisjoint(pair)):
        same.setdefault(one, []).append(other)
        same.setdefault(other, []).append(one)
    return same


def _own_links(m: Machine) -> dict[Node, list[Node]]:
    function = m.frame.function
    summary = function and function.scope.module.summary
    return _links(summary, function.body) if function and summary else {}


def _held(m: Machine, place: Node) -> Term | None:
    """It runs none of the app's code, and sees nothing of a module's."""
    if place[0] == "const":
        return terms.const(place[1])
    if place[0] == "name":
        return expressions.local(m, place[1])
    place = _place(place) or ()
    if not place or not (whole := _held(m, place[1])) or not (key := _held(m, place[2])):
        return None
    if whole.kind == "dict":
        found = terms.entry(whole, key)
        return found and m.narrowed(found)
    return m.field(whole, name) if type(name := terms.plain(key)) is str else None


def _replaced(part: Term, old: Term, new: Term) -> Term:
    """Of a collection's part, which may be optional or stand for many."""
    if part is old:
        return new
    if part.kind == "choice":
        return terms.spread(part, lambda each: _replaced(each, old, new))
    return terms.make(part.kind, _replaced(part.parts[0], old, new)) if part.kind in ("splat", "many") else part


def _change_item(m: Machine, place: Node, old: Term, new: Term) -> None:
    if (whole := _held(m, place)) and whole.kind in ("list", "dict"):
        if (changed := terms.make(whole.kind, *(_replaced(each, old, new) for each in whole.parts))) is not whole:
            change(m, place, whole, changed)


def change(m: Machine, node: Node, old: Term, new: Term) -> None:
    """What this expression gave is changed in place."""
    if old is new:
        return
    place, names = _place(node) or node, m.frame.scope.names
    statements.assign(m, place, new, is_change=True)
    if place[0] == "name" and (given := names.get(_GIVEN + place[1])):
        names[_GIVEN + place[1]] = _replaced(given, old, new)
    for other in _own_links(m).get(place, ()):
        if other[0] == _EACH:
            _change_item(m, other[1], old, new)
        elif _held(m, other) is old:
            change(m, other, old, new)


def as_followed(m: Machine, name: str, new: Term) -> Term | None:
    """Of a callback's change. Where they are everywhere, only one that bears on the caller or a secret is followed."""
    if m.language.follows_every_callback or new.kind not in ("list", "dict"):
        return new
    old = expressions.local(m, name)
    added = terms.listing(each for each in new.parts if not (old and each in old.parts))
    choices = [each for each in terms.inside(added) if each.kind == "choice"]
    formulas = [formula for each in choices for formula in each.parts[::2]]
    if not (added.taint & (CALLER | terms.SECRET) or any(logic.marked[each] for each in (m.path, *formulas))):
        return None
    if len(set[int]().union(*map(logic.support, formulas))) <= _MAX_ADDED:
        return new
    # As the permissions that a token's scopes give: which they are is one unknown.
    digest = terms.const(terms.checksum(repr([added, *map(folding.signature, formulas)])))
    unknown = terms.make("splat", terms.computed("granted", digest, adds=CALLER))
    return (
        terms.listing([*(each for each in new.parts if each not in added.parts), unknown])
        if new.kind == "list"
        else None
    )


def watched(names: dict[str, Term]) -> dict[str, Term]:
    """The further names of a call, which follow its arguments."""
    return {
        _GIVEN + name: value
        for name, value in names.items()
        if value.kind in CHANGEABLE or (value.kind == "choice" and any(e.kind in CHANGEABLE for e in value.parts[1::2]))
    }


def rebound(m: Machine, name: str, given: Node) -> None:
    """A parameter is about to get this value, and its argument may stay behind."""
    names, own = m.frame.scope.names, ("name", name)
    if (argument := names.get(_GIVEN + name)) and not (given[0] == "pick" and _mentions(given[2:], own)):
        is_default = given[0] == "or" and given[1] == own
        stays = conditions.truth(names[name]) if is_default else FALSE
        names[_GIVEN + name] = terms.choose(stays, argument, terms.make(_LEFT, argument))


def outcome(argument: Term) -> Term:
    if argument.kind == _LEFT:
        return outcome(argument.parts[0])
    return terms.spread(argument, outcome) if argument.kind == "choice" else argument


def method(m: Machine, node: Node) -> Term:
    """As a value, the likes of `errors.append` is a callback."""
    scope = m.frame.scope

    def run(m: Machine, arguments: list[Term], keywords: Keywords) -> Term:
        outer, m.frame.scope = m.frame.scope, Scope(scope.module, scope, {})
        try:
            return expressions.value(m, ("call", node, tuple(("term", each) for each in arguments), (), m.frame.line))
        finally:
            m.frame.scope = outer

    return calls.native(run)


def _grown(whole: Term, old: Term, new: Term) -> Term:
    """A flow was given less than the whole, so only what it added is taken over."""
    if whole is old or not whole.kind == old.kind == new.kind:
        return new if whole is old else whole
    if whole.kind == "dict":
        added = {key: each for key, each in terms.entries(new).items() if terms.entry(old, key) is not each}
        return terms.table(terms.entries(whole) | added)
    return terms.listing(whole.parts + new.parts[len(old.parts) :]) if whole.kind == "list" else new


def note(
    m: Machine,
    function: Function,
    names: dict[str, Term],
    changed: dict[str, tuple[Term, Term]],
    given: tuple[list[Term], Keywords],
) -> None:
    """After a call, for the expression that made it. Methods and wrappers add arguments only at the start."""
    for position, (name, stars, *_) in enumerate(function.parameters):
        if not stars and (pair := changed.get(_GIVEN + name)):
            slot = name if name in given[1] else position - len(given[0])
            m.frame.changes.append(Change(m.path, slot, names[name], _grown(names[name], *pair)))


def _where(m: Machine, path: Formula, old: Term, new: Term) -> Term:
    return new if path == m.path else terms.choose(path, new, old)


def _hand_back(m: Machine, node: Node, old: Term, new: Term) -> bool:
    if node[0] == "dict":
        for key, each in (pair for pair in node[1] if pair[0] and pair[0][0] == "const"):
            was, now = (terms.entries(whole).get(terms.const(key[1]), ABSENT) for whole in (old, new))
            if now is not was and now is not ABSENT:
                _hand_back(m, each, was, now)
    elif _held(m, node) is not old:
        return False
    else:
        change(m, node, old, new)
    return True


def returned(m: Machine, call: Node) -> None:
    """Gives the call's arguments what has become of them. A callback may have been given its receiver's items."""
    changes, m.frame.changes = m.frame.changes, []
    _, called, given, named, _ = call
    given = (*called[2], *given) if called[0] == "call" else given  # as of `partial`
    for path, slot, old, new in changes if m.path else ():
        node = dict(named).get(slot) if isinstance(slot, str) else given[slot] if -len(given) <= slot < 0 else None
        if not (node and _hand_back(m, node, old, _where(m, path, old, new))) and called[0] == "attr":
            _change_item(m, called[1], old, _where(m, path, old, new))


def after_call(m: Machine, given: Term, call: Callable[[], Term]) -> tuple[Term, Term]:
    """What a library's callback gives, and what it made of this argument."""
    earlier, m.frame.changes = m.frame.changes, []
    value, changes, m.frame.changes = call(), m.frame.changes, earlier
    return value, next((_where(m, each.path, given, each.new) for each in changes if each.old is given), given)
