"""Lists and dicts that are changed in place.

They are values here, so a change is carried to each other place that holds the same one: a second name, the collection
that it is part of, or the caller's argument. The code says which places may, and their values say whether they do.
"""

from collections.abc import Callable

from sparda.logic import FALSE, Formula
from sparda.resolver import calls, conditions, expressions, folding, places, statements, terms
from sparda.resolver.machine import Change, Exit, Keywords, Machine
from sparda.resolver.program import Function, Scope
from sparda.resolver.terms import ABSENT, CALLER, UNKNOWN, Term, logic
from sparda.summary import Node

CHANGEABLE = frozenset({"list", "dict", "builder"})
_GIVEN = "%given "  # before a parameter's name: what has become of its argument
_LEFT = "left"  # an argument whose parameter has got another value
_MAX_ADDED = 4  # variables, in what a callback adds


def _own_links(m: Machine) -> dict[Node, list[Node]]:
    function = m.frame.function
    summary = function and function.scope.module.summary
    return places.links(summary, function.body) if function and summary else {}


def _held(m: Machine, place: Node) -> Term | None:
    """It runs none of the app's code, and sees nothing of a module's."""
    if place[0] == "const":
        return terms.const(place[1])
    if place[0] == "name":
        return expressions.local(m, place[1])
    place = places.of(place) or ()
    if not place or not (whole := _held(m, place[1])) or not (key := _held(m, place[2])):
        return None
    if whole.kind == "dict":
        found = terms.entry(whole, key)
        return found and m.narrowed(found)
    return m.field(whole, name) if type(name := terms.plain(key)) is str else None


def _argument(m: Machine, name: str) -> Term | None:
    """What has become of it, if the name is a parameter of this function or of one around it."""
    scope = m.frame.scope.holding(name)
    return expressions.local(m, _GIVEN + name) if _GIVEN + name in scope.names else None


def _replaced(part: Term, old: Term, new: Term) -> Term:
    """Of a collection's part, which may be optional or stand for many."""
    if part is old:
        return new
    if part.kind == "choice":
        return terms.spread(part, lambda each: _replaced(each, old, new))
    return terms.make(part.kind, _replaced(part.parts[0], old, new)) if part.kind in ("splat", "many") else part


def _change_item(m: Machine, place: Node, old: Term, new: Term, since: tuple[Node, ...] = ()) -> None:
    if (whole := _held(m, place)) and whole.kind in ("list", "dict"):
        if (changed := terms.make(whole.kind, *(_replaced(each, old, new) for each in whole.parts))) is not whole:
            change(m, place, whole, changed, since)


def change(m: Machine, node: Node, old: Term, new: Term, since: tuple[Node, ...] = ()) -> None:
    """What this expression gave is changed in place. `since` are the places on the way here, as a tree has cycles."""
    place = places.of(node) or node
    if old is new or place in since:
        return
    since += (place,)
    if place[0] == "item" and (whole := _held(m, place[1])) and whole.kind == "dict" and (key := _held(m, place[2])):
        change(m, place[1], whole, terms.table(terms.entries(whole) | {key: new}), since)
    else:
        statements.assign(m, place, new, is_change=True)
    if place[0] == "name" and (given := _argument(m, place[1])):
        statements.bind(m, _GIVEN + place[1], _replaced(given, old, new), is_change=True)
    for other in _own_links(m).get(place, ()):
        if other[0] == places.EACH:
            _change_item(m, other[1], old, new, since)
        elif _held(m, other) is old:
            change(m, other, old, new, since)


def _with_more(whole: Term) -> Term | None:
    """It isn't known what a callback adds, but code that runs only if there is something must not seem dead."""
    more = terms.make("splat", UNKNOWN) if whole.kind == "list" else terms.const("**")
    return (
        None if more in whole.parts else terms.make(whole.kind, *whole.parts, more, *[UNKNOWN] * (whole.kind == "dict"))
    )


def as_followed(m: Machine, name: str, new: Term) -> Term | None:
    """Of a callback's change. Where they are everywhere, only one that may bear on a protection is followed."""
    if m.language.follows_every_callback or new.kind not in ("list", "dict"):
        return new
    old = expressions.local(m, name)
    added = terms.listing(each for each in new.parts if not (old and each in old.parts))
    choices = [each for each in terms.inside(added) if each.kind == "choice"]
    formulas = [formula for each in choices for formula in each.parts[::2]]
    if new.kind == "dict" and added.taint & terms.INPUT and not added.taint & terms.ROW:
        return new  # as a filter or the values of a write are copied from the request
    if not (added.taint & (CALLER | terms.SECRET) or any(logic.marked[each] for each in (m.path, *formulas))):
        return _with_more(old) if old and old.kind == new.kind else None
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
    argument = _GIVEN + name in names and expressions.local(m, _GIVEN + name)
    if argument and not (given[0] == "pick" and places.mentions(given[2:], own)):
        is_default = given[0] == "or" and given[1] == own
        stays = conditions.truth(names[name]) if is_default else FALSE
        statements.bind(m, _GIVEN + name, terms.choose(stays, argument, terms.make(_LEFT, argument)))


def at_the_end(scope: Scope, end: Exit, watched: dict[str, Term]) -> dict[str, Term]:
    """The arguments on one way out of a call, with what its callbacks did to them."""
    found, changed = {name: end.names[name] for name in watched}, end.heap.get(scope.cell, {}) if scope.cell else {}
    for name in changed.keys() & found.keys():
        found[name] = terms.spread(changed[name], lambda each, own=found[name]: own if each is ABSENT else each)  # type: ignore[misc]
    return found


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
