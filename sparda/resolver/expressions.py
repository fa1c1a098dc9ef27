"""Gives expressions their values."""

import operator
from collections.abc import Callable
from typing import Any

from sparda.logic import FALSE, TRUE, Formula
from sparda.resolver import aliases, calls, conditions, flows, folding, libraries, objects, places, statements, terms
from sparda.resolver.machine import Call, Frame, Keywords, Machine
from sparda.resolver.program import Class, Deferred, Function, Scope
from sparda.resolver.terms import ABSENT, NONE, Term, const, logic, plain
from sparda.summary import ASYNC, Block, Node

_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "|": operator.or_,
    "&": operator.and_,
}
_UNSETTLED = frozenset({"member", "live", "choice"})
_MAX_CONSTANT = 10_000  # characters


def value(m: Machine, node: Node) -> Term:
    return _EXPRESSIONS[node[0]](m, node)


def value_in(m: Machine, scope: Scope, node: Node) -> Term:
    """Of a default or an annotation, where it was written."""

    def compute() -> Term:
        m.frame.scope = Scope(scope.module, scope, {})
        return value(m, node)

    return m.derived((scope, id(node)), compute)


def test(m: Machine, node: Node) -> Formula:
    kind = node[0]
    if kind == "not":
        return logic.negate(test(m, node[1]))
    if kind == "and" or kind == "or":
        left = test(m, node[1])
        right = _test_under(m, left if kind == "and" else logic.negate(left), node[2])
        return logic.both(left, right) if kind == "and" else logic.either(left, right)
    if kind == "compare":
        return _compare(m, node[1], value(m, node[2]), value(m, node[3]))
    return conditions.truth(unawaited(m, node))


def _test_under(m: Machine, formula: Formula, node: Node) -> Formula:
    own = FALSE

    def run() -> Term:
        nonlocal own
        return terms.boolean(own := test(m, node))

    merged = conditions.truth(_under(m, formula, run, terms.NO))
    return own if m.frame.is_flow and flows.must_be_kept(own) else merged


def unawaited(m: Machine, node: Node, name: Node | None = None) -> Term:
    """As a statement, as a test, or as the value of this name."""
    if node[0] != "call" or m.language.starts_coroutines or m.frame.scope.module.is_sketch:
        return value(m, node)
    return _call(m, node, name or ())


def _never_runs(m: Machine, callee: Term | None, name: Node) -> bool:
    while callee and callee.kind in ("bound", "static", "classmethod"):
        callee = callee.parts[0]
    if not callee or callee.kind != "function" or not callee.parts[0].body[2].startswith(ASYNC):
        return False
    function, summary = m.frame.function, m.frame.scope.module.summary
    return not name or bool(
        function and summary and not places.is_passed_on(summary, summary.body(function.body), name)
    )


def _compare(m: Machine, relation: str, left: Term, right: Term) -> Formula:
    if relation.endswith("in") and (cls := objects.class_of(right)) and objects.member(m, cls.parts[0], "__contains__"):
        holds = conditions.truth(calls.method(m, right, "__contains__", [left], {}))
        return holds if relation == "in" else logic.negate(holds)
    return conditions.compare(relation, left, right)


def _under(m: Machine, formula: Formula, then: Callable[[], Term], otherwise: Term) -> Term:
    if formula <= TRUE:
        return then() if formula else otherwise
    return m.fork(((formula, then), (logic.negate(formula), lambda: m.narrowed(otherwise))))


def _junction(m: Machine, node: Node) -> Term:
    left = unawaited(m, node[1]) if node[0] == "and" else value(m, node[1])
    holds = folding.folded(conditions.truth(left))
    return _under(m, holds if node[0] == "and" else logic.negate(holds), lambda: value(m, node[2]), left)


def _pick(m: Machine, node: Node) -> Term:
    holds = folding.folded(test(m, node[1]))
    return m.fork(((holds, lambda: value(m, node[2])), (logic.negate(holds), lambda: value(m, node[3]))))


def _name(m: Machine, node: Node) -> Term:
    name, scope = node[1], m.frame.scope
    while scope.parent:
        if name in scope.names:
            found = scope.names[name]
            if scope.cell and (changed := m.field(scope.cell, name)):
                found = terms.spread(changed, lambda each, old=found: old if each is ABSENT else each)  # type: ignore[misc]
            if found.kind not in _UNSETTLED:
                return found
            return objects.attribute(m, *found.parts) if found.kind == "member" else objects.current(m, found)
        scope = scope.parent
    return objects.global_name(m, scope.module, name) or m.language.builtin(m, name)


def local(m: Machine, name: str) -> Term | None:
    """The value of a function's own name, or of an enclosing function's."""
    scope = m.frame.scope.holding(name)
    is_plain = scope.parent and scope.names[name].kind not in ("member", "live")
    return _name(m, ("name", name)) if is_plain else None


def values(m: Machine, nodes: Block) -> list[Term]:
    found: list[Term] = []
    for node in nodes:
        if node[0] != "splat":
            found.append(_EXPRESSIONS[node[0]](m, node))
        else:
            found += spilled(value(m, node[1]))
    return found


def spilled(collection: Term) -> tuple[Term, ...]:
    return collection.parts if collection.kind == "list" else (terms.make("splat", collection),)


def _keywords(m: Machine, pairs: Block) -> Keywords:
    found = {}
    for name, node in pairs:
        given = value(m, node)
        if name:
            found[name] = given
        elif given.kind == "dict":
            found |= terms.named(given)
        else:
            found["**"] = terms.computed("both", found["**"], given) if "**" in found else given
    return found


def _attribute(m: Machine, node: Node) -> Term:
    owner = value(m, node[1])
    if owner.kind == "list" and node[2] in places.ADDS and node[1][0] == "name" and not m.is_setting_up:
        return aliases.method(m, node)
    return objects.attribute(m, owner, node[2])


def _method(m: Machine, called: Node, owner: Term, arguments: list[Term], keywords: Keywords) -> Term:
    if owner.kind in ("list", "dict"):
        if changed := m.language.mutate(m, owner, Call(owner, arguments, keywords, name=called[2])):
            aliases.change(m, called[1], owner, changed[0])
            return changed[1]
    return calls.method(m, owner, called[2], arguments, keywords)


def _call(m: Machine, node: Node, held_by: Node | None = None) -> Term:
    """`held_by` is the name that takes an unawaited result, and is empty if nothing does."""
    _, called, given, named, line = node
    if called[0] == "name" and (intrinsic := m.language.intrinsics.get(called[1])):
        arguments = values(m, given)
        m.frame.line = line
        found = intrinsic(m, *arguments) if m.path else terms.NOTHING
        aliases.returned(m, node) if m.frame.changes else None
        return found
    owner = value(m, called[1]) if called[0] == "attr" else None
    callee = None if owner else value(m, called)
    arguments, keywords = values(m, given), _keywords(m, named) if named else {}
    m.frame.line = line
    if held_by is not None and _never_runs(m, callee or (owner and objects.method(m, owner, called[2])), held_by):
        return m.new(libraries.library("builtins.coroutine"))
    if owner is None:
        found = calls.call(m, callee or NONE, arguments, keywords)
    elif owner.kind != "choice":
        found = _method(m, called, owner, arguments, keywords)
    else:
        found = m.over(owner, lambda each: _method(m, called, each, arguments, keywords))
    if m.frame.changes:
        aliases.returned(m, node)
    return found


def updated(pairs: dict[Term, Term], more: Term) -> dict[Term, Term]:
    """What the request spreads in may take the place of an entry that names the caller."""
    added = terms.entries(more) if more.kind == "dict" else {const("**"): more}
    rest = added.get(const("**"), NONE)
    if rest.taint & terms.RAW and not rest.taint & terms.ROW and not terms.is_settable(rest):
        for key, own in pairs.items():
            if own.taint & terms.CALLER and type(name := plain(key)) is str and key not in added:
                given = conditions.attribute(rest, name)
                added[key] = terms.choose(conditions.truth(given), given, own)
    return pairs | added


def _dict(m: Machine, node: Node) -> Term:
    found: dict[Term, Term] = {}
    for key, given in node[1]:
        if key:
            found[value(m, key)] = value(m, given)
        else:
            found = updated(found, value(m, given))
    return terms.table(found)


def text(parts: list[Term]) -> Term:
    pieces: list[Term] = []
    for part in parts:
        for piece in part.parts[1:] if part.kind == "op" and part.parts[0] == "text" else [part]:
            if (
                piece.kind == "const"
                and pieces
                and pieces[-1].kind == "const"
                and len(plain(pieces[-1])) < _MAX_CONSTANT
            ):
                pieces[-1] = const(f"{plain(pieces[-1])}{plain(piece)}")
            else:
                pieces.append(const(str(plain(piece))) if piece.kind == "const" else piece)
    return pieces[0] if len(pieces) == 1 else terms.computed("text", *pieces) if pieces else const("")


def _is_text(term: Term) -> bool:
    return type(plain(term)) is str or (term.kind == "op" and term.parts[0] == "text")


def operate(m: Machine, name: str, left: Term, right: Term) -> Term:
    if found := m.language.operate(m, name, left, right):
        return found
    if name == "+" and "list" in (left.kind, right.kind):
        return terms.listing((*spilled(left), *spilled(right)))
    if name == "|" and left.kind == right.kind == "dict":
        return terms.table(terms.entries(left) | terms.entries(right))
    if name == "|" and left.kind == right.kind == "list":
        return terms.listing(left.parts + right.parts)
    if name == "+" and left.kind == "choice" and right.kind != "choice":
        return terms.spread(left, lambda each: operate(m, name, each, right))
    if name == "+" and (_is_text(left) or _is_text(right)):
        return text([left, right])
    numbers = [plain(each) for each in (left, right)]
    if name in _ARITHMETIC and all(type(each) is int and abs(each) < 2**26 for each in numbers):
        return const(_ARITHMETIC[name](*numbers))
    return terms.computed(name, left, right)


def _each(m: Machine, node: Node) -> Term:
    found: list[Term] = []
    path, scope = m.path, m.frame.scope
    names = dict(scope.names)

    def clause(index: int, holds: Formula, is_many: bool) -> None:
        if index == len(node[2]):
            item = value(m, node[1])
            found.append(
                terms.choose(holds, terms.make("splat", terms.make("many", item)) if is_many else item, ABSENT)
            )
            return
        target, given = node[2][index]
        if target is None:
            rounds, many = [(test(m, given), NONE)], False
        else:
            collection = value(m, given)
            rounds = statements.elements(m, collection)
            known = all(each.kind in ("list", "dict") or each is terms.NOTHING for each in terms.present(collection))
            many = not known or any(each.kind == "splat" for each in terms.items(collection))
        for formula, item in rounds:

            def go(formula: Formula = formula, item: Term = item) -> Term:
                if target:
                    statements.assign(m, target, item)
                clause(index + 1, logic.both(holds, formula), is_many or many)
                return NONE

            _under(m, formula, go, NONE)

    if path != FALSE:
        clause(0, TRUE, False)
    scope.names = names
    return terms.listing(found)


def _bind(m: Machine, node: Node) -> Term:
    statements.assign(m, node[1], found := value(m, node[2]))
    return found


def _block(m: Machine, node: Node) -> Term:
    statements.run(m, node[1])
    return value(m, node[2])


def _lazy(m: Machine, node: Node) -> Term:
    """Like an imported name, it is worked out when it is used."""
    return terms.make("member", terms.make("lazy", Deferred(_enclosing(m.frame), node[1])), "")


def _yield(m: Machine, node: Node) -> Term:
    m.frame.yields.append(terms.choose(m.path, value(m, node[1]), ABSENT))
    return NONE


def _enclosing(frame: Frame) -> Scope:
    """A class's body is no scope for what it defines."""
    return frame.cls.scope if frame.cls else frame.scope


def _function(m: Machine, node: Node) -> Term:
    frame = m.frame
    return terms.make(
        "function", Function(node, _enclosing(frame), frame.cls or (frame.function.owner if frame.function else None))
    )


def _class(m: Machine, node: Node) -> Term:
    bases = [terms.present(base)[0] for base in values(m, node[2])]
    cls = Class(node, _enclosing(m.frame), bases, _keywords(m, node[3])).term
    if m.frame.scope.parent is None:
        m.classes.append(cls)
    return cls


_EXPRESSIONS: dict[str, Callable[[Machine, Node], Term]] = {
    "const": lambda m, node: const(node[1]),
    "term": lambda m, node: node[1],
    "name": _name,
    "attr": _attribute,
    "item": lambda m, node: objects.item(m, value(m, node[1]), value(m, node[2])),
    "call": _call,
    "list": lambda m, node: terms.listing(values(m, node[1])),
    **dict.fromkeys(("splat", "await"), lambda m, node: value(m, node[1])),
    "dict": _dict,
    "text": lambda m, node: text(values(m, node[1])),
    "op": lambda m, node: operate(m, node[1], value(m, node[2]), value(m, node[3])),
    "compare": lambda m, node: terms.boolean(test(m, node)),
    "not": lambda m, node: terms.boolean(test(m, node)),
    "and": _junction,
    "or": _junction,
    "pick": _pick,
    "each": _each,
    "bind": _bind,
    "block": _block,
    "lazy": _lazy,
    "yield": _yield,
    "function": _function,
    "class": _class,
    "opaque": lambda m, node: terms.computed("unread", *values(m, node[1])),
}
