"""A *flow* is a long function that protects nothing. Only its effects are followed, and not its conditions.

Every function is first run that way, with its arguments widened so that one run serves many calls. If that
run meets anything that may protect, or turns out short, the function is run again in full.
"""

import functools

from sparda import facts, sql
from sparda.logic import Formula
from sparda.resolver import conditions, folding, roles, terms, visibility
from sparda.resolver.terms import ABSENT, CALLER, HEADER, NO, NONE, REQUEST, UNKNOWN, YES, Term, logic

MIN_WEIGHT = 120  # statements, with those of what it calls
_KEPT = frozenset(
    {"function", "class", "module", "library", "bound", "partial", "native", "wrapped", "query", "config"}
)
_STRUCTURED = _KEPT | {"row", "caller", "object", "list", "dict", "generator"}


@terms.memo
def widened(value: Term) -> Term:
    kind = value.kind
    if kind == "choice":
        # A flag or a role that was worked out from the caller.
        is_kept = all(each.kind == "const" for each in value.parts[1::2]) and logic.marked[value.parts[0]]
        sources = {each.taint & (CALLER | terms.INPUT) for each in value.parts[1::2] if each.kind == "attr"}
        is_kept |= {CALLER, terms.INPUT} <= sources  # the request may name someone else in the caller's place
        return value if is_kept else functools.reduce(blend, map(widened, value.parts[1::2]))
    if kind == "list":
        return terms.listing(map(widened, value.parts))
    if kind == "dict":
        return terms.table({key: widened(each) for key, each in terms.entries(value).items()})
    if kind == "row" and (not value.taint & CALLER or UNKNOWN in terms.inside(value)):
        return terms.new_row(value.parts[0], {}) if terms.is_new(value) else terms.row(value.parts[0])
    if kind in _KEPT or kind in terms.HANDLES or value.taint & (CALLER | HEADER | REQUEST):
        return value
    if kind == "const":
        is_telling = type(text := value.parts[0]) is str and (sql.LOOKS_LIKE.match(text) or "://" in text)
        return value if is_telling or value is NONE else UNKNOWN
    # A new row's id stays known, since a sign-up may write the files that are named by it.
    if kind == "attr" and value.parts[1] == "id" and terms.is_new(value.parts[0]):
        return conditions.attribute(widened(value.parts[0]), "id")
    if kind == "object" and terms.is_new(source := terms.named(value.parts[3]).get("**", value)):
        return terms.make("object", *value.parts[:2], terms.EMPTY, terms.mapping({"**": widened(source)}))
    if kind == "object":
        return (
            value
            if not value.taint or _holds_the_caller(value)
            else terms.make("object", *value.parts[:2], terms.EMPTY, terms.mapping({"**": UNKNOWN}))
        )
    if kind == "call" and not value.taint:
        return value  # a session or a client
    return value if value is ABSENT or kind == "splat" else UNKNOWN


def without_choices(value: Term) -> Term:
    if value.kind == "dict":
        return terms.table({key: without_choices(each) for key, each in terms.entries(value).items()})
    return widened(value) if value.kind == "choice" else value


@terms.memo
def argument(value: Term) -> Term:
    """Widened, unless it is a column or may name one, as a generic repository is told its key."""
    if value.kind == "attr" and (row := value.parts[0]).kind == "row" and row is terms.row(row.parts[0]):
        return value
    return value if type(text := terms.plain(value)) is str and text.isidentifier() else widened(value)


@terms.memo
def _holds_the_caller(value: Term) -> bool:
    """A service that is made for the caller, or a record that is made of the caller's row."""
    given = (one for each in (*value.parts[2].parts, *value.parts[3].parts) for one in terms.present(each))
    return any(
        _holds_the_caller(each) if each.kind == "object" else each.kind in ("row", "caller") and each.taint & CALLER
        for each in given
    )


def _is_structured(value: Term) -> bool:
    """Or a stored secret, which a response may give away."""
    return (
        value.kind in _STRUCTURED or value.kind in terms.HANDLES or (value.kind == "attr" and _is_stored_secret(value))
    )


def _is_stored_secret(value: Term) -> bool:
    return value.parts[0].kind == "row" and conditions.is_secret_name(value.parts[1])


def _is_a_test(value: Term) -> bool:
    return value.kind == "choice" and set(value.parts[1::2]) <= {YES, NO}


@terms.memo
def blend(one: Term, other: Term) -> Term:
    """One value for two, which keeps whatever can lead to an effect, and decides no later test."""
    if one is other or other is ABSENT:
        return one
    if one is ABSENT:
        return other
    if terms.NOTHING in (one, other) and _may_decide(field := other if one is terms.NOTHING else one):
        return field
    if one.kind == other.kind == "query" and one.parts[0] is other.parts[0]:
        whose = [folding.for_whom(each.parts[1]) for each in (one, other)]
        if not all(whose):
            return one if whose[0] else other
        if whose[0] != whose[1]:  # it is the caller's only as far as both are
            return terms.query(one.parts[0], logic.either(*whose), *one.parts[2:])
    if one.kind == other.kind == "query":
        return one
    if one.kind == other.kind and one.kind in ("list", "dict"):
        return _blended_list(one, other) if one.kind == "list" else _blended_dict(one, other)
    tests = [conditions.truth(each) for each in (one, other) if _is_a_test(each)]
    if any(logic.marked[each] for each in tests) and (len(tests) == 2 or UNKNOWN in (one, other)):
        # As a filter or as a flag, it names the caller only as far as both do.
        whose = [folding.for_whom(each) for each in tests if logic.marked[each]]
        return terms.boolean(logic.either(whose[0], whose[1] if whose[1:] else conditions.atom("another test holds")))
    ranked = [(bool(each.taint & CALLER), _is_structured(each), each.kind == "choice") for each in (one, other)]
    if not any(ranked[0] + ranked[1]):
        return one if one.kind == "call" else other if other.kind == "call" else UNKNOWN
    best, rest = (one, other) if ranked[0] >= ranked[1] else (other, one)
    if _is_a_test(best):
        return best if logic.marked[best.parts[0]] else UNKNOWN
    if best in (terms.EMPTY, terms.NO_KEYWORDS) and any(map(_is_unread, terms.present(rest))):  # as in `found ?? []`
        more = terms.make("splat", UNKNOWN)
        best = terms.listing([more]) if best is terms.EMPTY else terms.mapping({"**": UNKNOWN})
    is_optional = rest is NONE or (rest.kind == "choice" and NONE in rest.parts)
    return _optional(best, NONE) if is_optional else best


def _may_decide(value: Term) -> bool:
    """A field that says whose a row is, or who may see it."""
    return (
        value.kind == "attr"
        and bool(value.taint & terms.ROW)
        and (conditions.is_id(value) or visibility.may_hide(value))
    )


def _is_unread(value: Term) -> bool:
    return value.kind in ("op", "attr", "call") and value is not terms.NOTHING


def _optional(value: Term, otherwise: Term) -> Term:
    return value if value.kind == "choice" else terms.choose(conditions.atom("a value is there"), value, otherwise)


def _blended_list(one: Term, other: Term) -> Term:
    """The longer one, whose further items may be missing. Lists of one length, as tuples are, blend item by item."""
    if len(one.parts) == len(other.parts):
        return terms.listing(map(blend, one.parts, other.parts))
    short, long = sorted((one.parts, other.parts), key=len)
    return terms.listing([*long[: len(short)], *(_optional(each, ABSENT) for each in long[len(short) :])])


def _blended_dict(one: Term, other: Term) -> Term:
    """Field by field, or a result that may tell of an error would always or never do so."""
    a, b = terms.entries(one), terms.entries(other)
    return terms.table(
        {
            key: blend(a[key], b[key]) if key in a and key in b else _optional(each, ABSENT)
            for key, each in (a | b).items()
        }
    )


def differ_in_scope(query: Term, other: Term) -> bool:
    """Whether only some branches scope a query to the caller, which a blend of them would lose."""
    if other is query or other.kind != "query" or other.parts[0] is not query.parts[0]:
        return False
    whose = {folding.for_whom(each.parts[1]) for each in (query, other)}
    return len(whose) == 2 and all(whose)


def picks_a_person(results: list[Term]) -> bool:
    """Whether a function gives the caller's id on some paths, and another in its place on others."""
    kinds: dict[Term, set[bool]] = {}
    for result in results if results[1:] else ():
        for key, value in (terms.entries(result) or {NONE: result}).items():
            for each in (each for each in terms.present(value) if each is UNKNOWN or conditions.is_id(each)):
                kinds.setdefault(key, set()).add(repr(each) == "caller.id")
    return any(len(each) == 2 for each in kinds.values())


@terms.memo
def may_protect(formula: Formula) -> bool:
    tests = (conditions.atoms[each] for each in folding.tests_in(formula)) if logic.marked[formula] else ()
    return any(each.kind in facts.PROTECTIVE - {facts.DEFINED} and not _looks_up(each) for each in tests)


@terms.memo
def names_the_caller(formula: Formula) -> bool:
    """Whether it compares something with the caller, as an owner check does."""
    tests = (conditions.atoms[each] for each in logic.support(formula)) if logic.marked[formula] else ()
    return any(each.relation == "==" and _looks_up(each) for each in tests)


@terms.memo
def may_turn_away(test: Formula) -> bool:
    """Whether leaving early on this test may be a protection, whatever the status."""
    return names_the_caller(test) or folding.links(test) or visibility.keeps_from_the_public(test)


@terms.memo
def must_be_kept(test: Formula) -> bool:
    """Of the second half of an `and` or an `or`, which a blend forgets unless it names the caller."""
    cases = (test, logic.negate(test))
    return not logic.marked[test] and (bool(roles.tested_in(test)) or any(map(may_turn_away, cases)))


def is_a_verdict(result: Term, test: Formula) -> bool:
    """Whether a function may return this in order that its caller refuses."""
    if result is YES:
        return names_the_caller(test)
    is_a_failure = result in (NO, NONE) or terms.plain(terms.named(result).get("error", NONE), True)
    return bool(is_a_failure and (may_turn_away(test) or roles.refused_for(test, (0,))))


def _looks_up(test: conditions.Atom) -> bool:
    """Whether a test only asks if some row is the caller's, as flows do to name who acted."""
    is_of_a_role = test.relation == "truth" or any(each.kind == "const" for each in test.operands)
    return test.kind == facts.CALLER and not is_of_a_role
