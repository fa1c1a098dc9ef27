"""Turns tests of values into formulas, in one normal form, so that two spellings of a check are the same variable."""

import functools
import operator
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from sparda import facts
from sparda.logic import FALSE, TRUE, Formula
from sparda.resolver import signs, terms
from sparda.resolver.terms import CALLER, CONFIG, DERIVED, HEADER, INPUT, NONE, RAW, ROW, SECRET, Term, logic, plain

HINT, LINK = "hint", "link"  # these protect only in some routes: see `protections`
OF_PATH = "path"  # each route has its own answer
FOLDED = "folded"  # the relation of a test that stands for others
_MAX_LISTED = 16  # constants that each get a test of their own
METHOD = terms.make("op", "request.method")
PATH = terms.make("op", "request.path", adds=terms.PATH)
_ORDER: dict[str, Callable[[Any, Any], bool]] = {"<": operator.lt, "<=": operator.le}
_ALWAYS_TRUE = frozenset({"function", "class", "module", "bound", "object", "native", "row", "request", "wrapped"})
_DEFINITE = _ALWAYS_TRUE | {"list", "dict", "query"}
_ROLE = re.compile("role|perm|admin|owner|staff|super|manager|level|scope|access|privil|^can_|write|read_?only", re.I)
_SWITCH = re.compile(r"(?i)^(?:is|has|can|may)_|(?:admin|staff|superuser|active|verified|enabled|approved)$")
_SECRET = re.compile(r"token|key|secret|signature|authori[sz]ation|passw|hash|digest|session|hmac|otp", re.I)
_ABOUT_A_SECRET = re.compile(
    r"(prefix|scheme|type|name|url|uri|header|algorithm|expir\w*|minutes|seconds|hours|days|ttl|length|size|_id|_at|enabled"
    r"|required|count|path|domain|version|keywords?|(^|sort_|cache_|primary_|foreign_|public_|idempotency_|s3_|object_)key)$",
    re.I,
)


@functools.lru_cache(1 << 14)
def is_secret_name(name: str) -> bool:
    """Of a setting, a column or a header."""
    return bool(_SECRET.search(name)) and not _ABOUT_A_SECRET.search(name)


class Atom(NamedTuple):
    text: str
    kind: str
    relation: str = ""
    operands: tuple[Term, ...] = ()


atoms: dict[int, Atom] = {}
_by_text: dict[str, Formula] = {}


def forget() -> None:
    atoms.clear()
    _by_text.clear()
    terms.forget()


def is_by_hearsay(operands: tuple[Term, ...]) -> bool:
    return any(
        each.kind == "attr" and each.parts[0].kind == "caller" and not each.parts[0].parts[1] for each in operands
    )


def atom(text: str, kind: str = facts.ORDINARY, relation: str = "", *operands: Term) -> Formula:
    # A session's word for the caller and the caller's row read alike, and a query by the one is no query by the other.
    key = f"{kind} {text} {relation == '==' and is_by_hearsay(operands)}"
    if (found := _by_text.get(key)) is None:
        is_marked = kind not in (facts.ORDINARY, facts.CONFIG, LINK)
        found = _by_text[key] = logic.variable(is_marked, is_first=text.startswith(facts.FOLDS))
        atoms[logic.nodes[found][0]] = Atom(text, kind, relation, operands)
    return found


def authenticated() -> Formula:
    return atom("authenticated", facts.CREDENTIAL)


def _kind(*operands: Term, relation: str = "") -> str:
    taint = functools.reduce(operator.or_, (operand.taint for operand in operands))
    if taint & (CALLER | DERIVED) or signs.lists_addresses(relation, *operands):
        return HINT
    if taint == terms.PATH:
        return OF_PATH
    return facts.CONFIG if taint & ~SECRET == CONFIG else facts.ORDINARY


def over(term: Term, test: Callable[[Term], Formula]) -> Formula:
    if term.kind != "choice":
        return test(term)
    result = FALSE
    for formula, value in terms.arms(term):
        result = logic.either(result, logic.both(formula, test(value)))
    return result


def exists(row: Term) -> Formula:
    kind = facts.CREDENTIAL if row.parts[2] else facts.CALLER if row.taint & CALLER else facts.ORDINARY
    return atom(f"{row} exists", kind, "exists", row)


def _describes_caller(term: Term) -> bool:
    """A field of something that the caller merely owns, such as an order's status, is no role."""
    if not term.taint & CALLER:
        return False
    if term.kind != "attr" or term.parts[0].kind != "row" or term.parts[0].parts[2]:
        return True
    return bool(_ROLE.search(term.parts[1]))


def _is_flag(term: Term) -> bool:
    """Whether a field of the caller can be a permission, as far as its declaration tells."""
    if term.kind != "attr":
        return term.kind == "call"
    owner = term.parts[0]
    model = owner.parts[0] if owner.kind == "row" else owner.parts[1] if owner.kind == "caller" else None
    column = model and model.columns.get(term.parts[1])
    return not column or column.type in ("boolean", "")


def _is_switch(term: Term) -> bool:
    return term.kind == "attr" and _describes_caller(term) and _is_flag(term) and bool(_SWITCH.search(term.parts[1]))


def _is_stored(term: Term) -> bool:
    """A row that was found, and so has an id."""
    return term.kind == "row" and bool(term.parts[1].parts or term.parts[2]) and not terms.is_new(term)


def is_some_text(term: Term) -> bool:
    """One that isn't empty."""
    if term.kind == "op":
        return term.parts[0] == "text" or (term.parts[0] == "one of" and all(map(is_some_text, term.parts[1:])))
    return type(plain(term)) is str and plain(term) != ""


@terms.memo
def truth(term: Term) -> Formula:
    kind = term.kind
    if kind == "const":
        return TRUE if term.parts[0] else FALSE
    if kind == "choice":
        return over(term, truth)
    if kind == "row" and is_id(key := attribute(term, "id")) and key.parts[1] != "id" and key.taint & (ROW | CALLER):
        return truth(key)  # a relation, which may be empty
    if kind in _ALWAYS_TRUE or kind in terms.HANDLES or (kind == "op" and term.parts[0] in ("text", "digest")):
        return TRUE
    if kind in ("list", "dict"):
        held = term.parts if kind == "list" else term.parts[1::2]
        return functools.reduce(logic.either, (over(item, _is_there) for item in held), FALSE)
    if kind == "caller" or (kind == "attr" and term.parts[1] == "id" and _is_stored(term.parts[0])):
        return TRUE
    if kind == "query":
        return logic.both(atom(f"{term} exist"), term.parts[1])
    if term is terms.ABSENT or term is terms.NOTHING:
        return FALSE
    if kind == "op" and term.parts[0] == "length":
        return truth(term.parts[1])
    if kind == "op" and term.parts[0] == "one of" and all(map(is_some_text, term.parts[1:])):
        return TRUE
    if signs.checks_a_code(term):
        return atom(repr(term), facts.CHECK, "truth", term)
    kind = facts.CALLER if _describes_caller(term) and _is_flag(term) else _kind(term, relation="truth")
    return atom(repr(term), kind, "truth", term)


def _is_there(item: Term) -> Formula:
    return (
        truth(item.parts[0]) if item.kind == "splat" and item.parts[0].kind != "many" else int(item is not terms.ABSENT)
    )


def is_there(item: Term) -> Formula:
    return over(item, lambda each: int(each is not terms.ABSENT))


@terms.memo
def attribute(owner: Term, name: str) -> Term:
    """A field of a value that isn't known. `a.b.id` and `a.b_id` are the same, as is a row's field and its key."""
    owner = owner.parts[1] if terms.is_settable(owner) else owner
    if owner is terms.NOTHING:
        return owner
    if name in ("id", "pk"):
        name = "id"
        if owner.kind == "attr" and owner.taint & (ROW | CALLER) and owner.parts[0].kind != "input":
            return attribute(owner.parts[0], f"{owner.parts[1]}_id")
    if owner.kind == "row" and name == "id" and (key := terms.named(owner.parts[1]).get(name)):
        return key
    if owner.kind == "input" and owner.taint & HEADER:
        name = name.lower().replace("_", "-").removeprefix("http-")
    is_secret = owner.taint & (ROW | CONFIG) and is_secret_name(name)
    return terms.make("attr", owner, name, adds=SECRET if is_secret else 0)


def _is_entity(term: Term) -> bool:
    return term.kind == "row" or (term.kind == "caller" and term.parts[0] == "caller")


def _id(term: Term) -> Term:
    return attribute(term, "id") if _is_entity(term) or (term.kind == "attr" and not is_id(term)) else term


def is_id(term: Term) -> bool:
    return term.kind == "attr" and (term.parts[1] == "id" or term.parts[1].endswith("_id"))


def _masked(term: Term) -> str:
    return f"a literal #{terms.checksum(repr(term))[:4]}" if term.kind == "const" else repr(term)


def _is_a_digest(term: Term) -> bool:
    return term.kind == "op" and term.parts[0] == "digest"


def _as_compared(term: Term, other: Term) -> Term:
    """A signature is the same check with or without a prefix such as `sha256=`."""
    if term.kind == "op" and term.parts[0] == "text" and len(term.parts) == 3 and term.parts[1].kind == "const":
        return term.parts[2] if _is_a_digest(term.parts[2]) else term
    if term.taint & ~(RAW | HEADER) == INPUT and any(map(_is_a_digest, terms.inside(other))):
        fields = [each for each in terms.inside(term) if each.kind == "attr" and each.parts[0].kind == "input"]
        return fields[0] if len(fields) == 1 and not any(map(_is_a_digest, terms.inside(term))) else term
    return term


def matches_secret(one: Term, other: Term) -> Formula:
    """A comparison that the code itself treats as one of credentials."""

    def test(a: Term, b: Term) -> Formula:
        if a is b or a.kind == b.kind == "const" or terms.NOTHING in (a, b) or not (plain(a, True) and plain(b, True)):
            return int(a is b)
        a, b = _as_compared(a, b), _as_compared(b, a)
        # Two values that both come from the request alone prove nothing.
        has_secret = any(each.taint & (CONFIG | ROW | CALLER | DERIVED) or not each.taint & INPUT for each in (a, b))
        text = " matches ".join(sorted(map(_masked, (a, b))))
        return atom(text, facts.CREDENTIAL if has_secret else facts.ORDINARY, "secret", a, b)

    return over(one, lambda a: over(other, lambda b: test(a, b)))


def _is_secret_check(given: Term, known: Term) -> bool:
    if not given.taint & INPUT or given.taint & ROW:
        return False
    if known.taint & SECRET:
        return True
    header = given.parts[1] if given.kind == "attr" and given.parts[0].kind == "input" and given.taint & HEADER else ""
    if known.kind == "config":
        return (
            bool(header)
            and not _ABOUT_A_SECRET.search(known.parts[0])
            and header not in ("host", "origin", "referer", "content-type")
        )
    return type(plain(known)) is str and len(plain(known)) >= 8 and is_secret_name(header)


def _as_id(term: Term) -> Term:
    """A key that has another name."""
    is_key = term.kind == "attr" and term.parts[1] in ("uid", "uuid", "guid") and term.parts[0].kind == "row"
    return attribute(term.parts[0], "id") if is_key and "id" not in term.parts[0].parts[0].columns else term


def _is_anonymous(term: Term) -> bool:
    cls = term.parts[0] if term.kind == "object" else NONE
    return cls.kind == "class" and any(each.name.startswith("AnonymousUser") for each in cls.parts[0].lineage)


@terms.memo
def _equal(one: Term, other: Term) -> Formula:
    if terms.NOTHING in (one, other):
        return int(NONE in (one, other))
    one, other = _as_id(one), _as_id(other)
    if one is other and terms.UNKNOWN in terms.inside(one):
        return atom("two values that aren't known are equal")
    if one is other:  # a row with no key stands for any, so this may be a filter that picks the one at hand
        is_of_any = one.kind == "attr" and terms.is_any_row(one.parts[0])
        return atom(f"{one} is that of the row at hand") if is_of_any else TRUE
    if any(_is_anonymous(a) and b.taint & ROW for a, b in ((one, other), (other, one))):
        return FALSE
    if one.kind == "const":
        one, other = other, one
    if one.kind == "const":
        return int(plain(one) == plain(other))
    if other.kind == "const":
        if (one.kind in _DEFINITE or _is_entity(one)) and not (one.kind == "row" and other is NONE):
            return FALSE
        if other is NONE and _is_switch(one):  # `is not None` lets `False` through
            return logic.without(atom(f"{one} is unset"), truth(one))
        if other is NONE or type(value := plain(other)) is bool or value == "":
            return truth(one) if other is terms.YES else logic.negate(truth(one))
        if one.kind == "op" and one.parts[0] == "length" and value == 0:
            return logic.negate(truth(one))
        start = plain(one.parts[1], "") if one.kind == "op" and one.parts[0] == "text" else ""
        if str(start).strip().lower() not in str(value).lower():  # a change of case or a trim leaves a text as it is
            return FALSE
    elif {one.kind, other.kind} <= {"function", "class"} or one.kind == other.kind == "library":
        return FALSE
    if "class" in (one.kind, other.kind):  # the texts of all classes are the same
        one, other = sorted((one, other), key=lambda term: term.kind == "class")
        return atom(f"{one} is the class {other.parts[0].name}", _kind(one))
    if _is_secret_check(one, other) or _is_secret_check(other, one):
        return matches_secret(one, other)
    if other.kind == "const":
        kind = facts.METHOD if one is METHOD else facts.CALLER if _describes_caller(one) else _kind(one, relation="==")
        return atom(f"{one} == {other}", kind, "==", one, other)
    if signs.is_echoed(one, other):
        return atom(" == ".join(sorted(map(repr, (one, other)))), HINT, "==", one, other)
    if _is_entity(one) or _is_entity(other):
        one, other = _id(one), _id(other)
        if one is other:
            return TRUE
    one, other = sorted((one, other), key=lambda term: (term.taint & CALLER, repr(term)))
    if other.taint & CALLER and (is_id(one) or is_id(other) or one.taint & ROW or "request.path" in repr(one)):
        kind = facts.CALLER
    else:
        kind = _kind(one, other, relation="==")
        if kind == facts.ORDINARY and any(is_id(each) and each.taint & ROW for each in (one, other)):
            kind = LINK
    return atom(f"{one} == {other}", kind, "==", one, other)


def equal(one: Term, other: Term) -> Formula:
    return over(one, lambda a: over(other, lambda b: _equal(a, b)))


def _is_data(term: Term) -> bool:
    """Whether no comparison of it with a constant can say who calls, or be answered."""
    is_open = term.kind in ("attr", "call", "op") and term is not METHOD and term is not terms.ABSENT
    return is_open and not term.taint & (CALLER | DERIVED | HEADER | SECRET | CONFIG | terms.PATH)


@terms.memo
def _contains(whole: Term, part: Term) -> Formula:
    whole = whole.parts[1] if terms.is_settable(whole) else whole
    if terms.NOTHING in (whole, part):
        return FALSE
    if whole.kind in ("list", "dict"):
        if len(names := whole.parts[:: 1 + (whole.kind == "dict")]) > _MAX_LISTED and _is_data(part):
            if all(each.kind == "const" for each in names) and not any(each.kind == "choice" for each in whole.parts):
                return atom(f"{part} in list #{terms.checksum(repr(sorted(map(repr, names))))}", facts.ORDINARY, FOLDED)
        result = FALSE
        pairs = terms.entries(whole).items() if whole.kind == "dict" else [(item, item) for item in whole.parts]
        for key, value in pairs:
            is_the_rest = whole.kind == "dict" and plain(key) == "**"
            found = contains(value, part) if is_the_rest else over(key, lambda item: _is_item(item, part))
            result = logic.either(result, logic.both(found, over(value, _is_there)))
        return result
    if whole.kind == "const" and (part.kind == "const" or not whole.parts[0]):
        return int(type(plain(whole)) is type(plain(part)) is str and plain(part) in plain(whole))
    if whole.kind == "query":
        member = terms.row(whole.parts[0])
        selected = (*terms.items(whole.parts[3]), member)[0]
        return logic.both(whole.parts[1], _equal(selected, part))
    if type(plain(part)) is str and whole.taint & INPUT and whole.kind in ("input", "attr"):
        return truth(attribute(whole, plain(part)))
    if whole.kind == "caller" and type(plain(part)) is str:
        return truth(attribute(whole, plain(part)))
    if whole.taint & SECRET and part.taint & INPUT:
        return matches_secret(whole, part)
    kind = facts.CALLER if (whole.taint | part.taint) & CALLER else _kind(whole, part, relation="in")
    kind = LINK if kind == facts.ORDINARY and whole.taint & part.taint & ROW else kind
    return atom(f"{part} in {whole}", kind, "in", part, whole)


def _is_item(item: Term, part: Term) -> Formula:
    if item.kind == "splat" and item.parts[0].kind == "many":
        return equal(item.parts[0].parts[0], part)
    if item.kind == "splat":
        return over(item.parts[0], lambda whole: _contains(whole, part))
    return FALSE if item is terms.ABSENT else _equal(item, part)


def _of_siblings(holds: Formula, whole: Term, column: Term) -> Formula:
    """A row that only shares a value with some that a query found isn't one of them, and passes none of its tests."""
    if column.kind != "attr" or not terms.is_any_row(row := column.parts[0]) or not logic.marked[holds]:
        return holds
    model, name = row.parts[0], column.parts[1]
    is_shared = name != "id" and (not declared.is_unique if (declared := model.columns.get(name)) else is_id(column))
    if not is_shared or column not in terms.inside(whole, ROW):
        return holds
    sibling = terms.row(model, terms.mapping({name: terms.computed("the same")}))

    def of_the_sibling(at: int, low: Formula, high: Formula) -> Formula:
        is_long = atoms[at].kind == facts.DEFINED
        return logic.pick(
            atom(f"{sibling} fits {atoms[at].text}", facts.CALLER) if is_long else logic.literal(at), high, low
        )

    return logic.fold(replace(holds, lambda each: moved(each, row, sibling)), of_the_sibling)


def contains(whole: Term, part: Term) -> Formula:
    return over(whole, lambda a: over(part, lambda b: _of_siblings(_contains(a, b), a, b)))


def is_deadline(test: Atom) -> bool:
    """Of a stored credential or invitation."""
    return test.relation in _ORDER and "expir" in test.text and any(each.taint & ROW for each in test.operands)


def _less(one: Term, relation: str, other: Term) -> Formula:
    if terms.NOTHING in (one, other):
        return atom("a missing value is compared")
    if one.kind == other.kind == "const":
        try:
            return int(_ORDER[relation](plain(one), plain(other)))
        except TypeError:
            return FALSE
    if one.kind == "const" or (other.kind != "const" and relation == "<="):
        return logic.negate(_less(other, "<" if relation == "<=" else "<=", one))
    if one.kind == "op" and one.parts[0] == "length" and (relation, plain(other)) in (("<", 1), ("<=", 0)):
        return logic.negate(truth(one))
    test = Atom(f"{one} {relation} {other}", _kind(one, other), relation, (one, other))
    return atom(test.text, HINT if is_deadline(test) else test.kind, relation, one, other)


def compare(relation: str, one: Term, other: Term) -> Formula:
    if relation in ("!=", "<>", "is not", "not in"):
        return logic.negate(compare("in" if relation == "not in" else "==", one, other))
    if relation in ("==", "is"):
        return equal(one, other)
    if relation == "in":
        return contains(other, one)
    if relation in (">", ">="):
        return compare(relation.replace(">", "<"), other, one)
    return over(one, lambda a: over(other, lambda b: _less(a, relation, b)))


def stands_for(term: Term, anyone: Term) -> bool:
    """Classes that share a table share its tests, whose operands are of whichever class made them first."""
    return term.kind == "row" and term.parts[1:] == anyone.parts[1:] and term.parts[0].table == anyone.parts[0].table


@terms.memo
def moved(term: Term, old: Term, row: Term) -> Term:
    if stands_for(term, old):
        return row
    if term.kind == "attr":
        return attribute(moved(term.parts[0], old, row), term.parts[1])
    if term.kind == "row" and not term.parts[2] and term.parts[1].parts and not terms.is_new(term):
        return terms.row(
            term.parts[0], terms.table({k: moved(v, old, row) for k, v in terms.entries(term.parts[1]).items()})
        )
    return term


def replace(formula: Formula, change: Callable[[Term], Term], fixed: frozenset[int] = frozenset()) -> Formula:
    """The same tests of other values. Those in `fixed` hold."""

    def join(variable: int, low: Formula, high: Formula) -> Formula:
        if variable in fixed:
            return high
        relation, old = atoms[variable][2:]
        test, new = logic.literal(variable), tuple(map(change, old))
        if new != old and relation not in ("exists", "raises", "password"):
            test = (
                truth(*new)
                if relation == "truth"
                else matches_secret(*new)
                if relation == "secret"
                else compare(relation, *new)
            )
        return logic.pick(test, high, low)

    return logic.fold(formula, join)
