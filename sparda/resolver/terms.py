"""The values of a symbolic run. They are immutable and interned, so equal values are the same object.

| kind | parts | is |
|---|---|---|
| const | value | |
| list, dict | items; keys and values in turn | an item may be a choice with `ABSENT`, or a `splat` |
| choice | formula and value in turn | one of several; the formulas exclude each other and leave no gap |
| function, class, module | its definition | the app's own, or a sketch's |
| bound | function, receiver | |
| object | class, identity, arguments, keywords | an instance, whose fields are in the heap |
| library | dotted name | something that the app imports |
| native | Python function | a step of a framework |
| input | place | a part of the request: path, query, body, header or cookie |
| config | name, default | a setting |
| caller | name, model | whom a framework or a verified token names |
| row | model, key, whether a credential names it | |
| query | model, formula, ... | rows for which the formula holds |
| attr | owner, name | |
| call | callee, arguments, keywords | the result of a call that isn't followed |
| member | module or `lazy`, name | looked up when it is used |
| op | name, operands | any other computation |
"""

import functools
import hashlib
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, ParamSpec, TypeVar, cast

from sparda.logic import FALSE, TRUE, Formula, Logic

# Where a value comes from.
INPUT, RAW, HEADER, CONFIG, CALLER, DERIVED, QUERY, ROW, SECRET, REQUEST, PATH = (1 << bit for bit in range(11))
NEW = "(new)"  # in the key of a row that isn't stored yet
HANDLES: set[str] = set()  # the further kinds that a language's adapters make, such as a query builder
MERGES: dict[str, Callable[[Formula, "Term", "Term"], "Term | None"]] = {}  # of two values of such a kind
_MERGING = ("list", "dict", "query")
MAX_ARMS = 24
_LONG = 8  # items
_MAX_TEXT = 160
QUERIES = ("query", "builder")  # what these select doesn't show in the text by which routes share a test
PEOPLE = re.compile("(user|member|account|customer|person|people|staff|employee|patient)s?$", re.I)
TENANTS = re.compile("(team|org|organi[sz]ation|compan(y|ie)|workspace|project|tenant|subscription|profile)s?$", re.I)

logic = Logic()
_interned: dict[tuple[Any, ...], "Term"] = {}
_memos: list[Callable[[], None]] = []
Given = ParamSpec("Given")
Result = TypeVar("Result")


def memo(function: Callable[Given, Result]) -> Callable[Given, Result]:
    """Keeps its results for as long as the terms and formulas that they are about."""
    cached = functools.cache(function)
    _memos.append(cached.cache_clear)
    return cast("Callable[Given, Result]", cached)


class Term:
    __slots__ = ("_text", "kind", "parts", "taint")

    def __init__(self, kind: str, parts: tuple[Any, ...], taint: int) -> None:
        self.kind, self.parts, self.taint = kind, parts, taint
        self._text = ""

    def __repr__(self) -> str:
        """What it means, with none of the app's own names for its variables, functions and classes."""
        if not self._text:
            text = _text(self)
            self._text = text if len(text) <= _MAX_TEXT else f"{text[:70]}…#{checksum(text)}"
        return self._text


def checksum(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:10]


def make(kind: str, *parts: Any, adds: int = 0, keeps: int = -1) -> Term:
    key = (kind, adds, keeps, parts)
    if (term := _interned.get(key)) is None:
        taint = 0
        for part in parts:
            if type(part) is Term:
                taint |= part.taint
        term = _interned[key] = Term(kind, parts, taint & keeps | adds)
    return term


def const(value: Any) -> Term:
    key = (type(value), value)
    if (term := _interned.get(key)) is None:
        term = _interned[key] = Term("const", (value,), 0)
    return term


def listing(items: Iterable[Term]) -> Term:
    return make("list", *items)


def mapping(items: Mapping[str, Term]) -> Term:
    return make("dict", *[part for name, value in items.items() for part in (const(name), value)])


def table(items: Mapping[Term, Term]) -> Term:
    return make("dict", *chain.from_iterable(items.items()))


def entries(term: Term) -> dict[Term, Term]:
    return dict(zip(term.parts[::2], term.parts[1::2], strict=True)) if term.kind == "dict" else {}


def entry(table: Term, key: Term) -> Term | None:
    keys = table.parts[::2]
    return table.parts[2 * keys.index(key) + 1] if key in keys else None


def named(term: Term) -> dict[str, Term]:
    """The entries of a dict whose keys are known."""
    if term.kind != "dict" or not term.parts:
        return {}
    pairs = zip(term.parts[::2], term.parts[1::2], strict=True)
    return {key.parts[0]: value for key, value in pairs if key.kind == "const" and type(key.parts[0]) is str}


def plain(term: Term | None, default: Any = None) -> Any:
    """The Python value of a constant."""
    return term.parts[0] if term is not None and term.kind == "const" else default


def computed(name: str, *operands: Term, adds: int = 0) -> Term:
    """What is computed from the caller no longer says who the caller is."""
    adds |= DERIVED * any(operand.taint & CALLER for operand in operands)
    return make("op", name, *operands, adds=adds, keeps=~(CALLER | REQUEST))


def config(name: str, default: Term | None = None, is_secret: bool = False) -> Term:
    return make("config", name, default or NONE, adds=CONFIG | SECRET * is_secret, keeps=0)


NONE, YES, NO, EMPTY, NO_KEYWORDS = const(None), const(True), const(False), listing(()), mapping({})
ABSENT, UNKNOWN = make("op", "absent"), make("op", "unknown")
NOTHING = make("op", "nothing")  # a field of None: the path goes on, since a crash is no guard, but it equals nothing
_PERMANENT = dict(_interned)


def lasting(term: Term) -> Term:
    """For a term that a module keeps from one compile to the next."""
    _PERMANENT.update({key: each for key, each in _interned.items() if each is term})
    return term


def count() -> int:
    return len(_interned)


def forget() -> None:
    for clear in _memos:
        clear()
    _interned.clear()
    _interned.update(_PERMANENT)
    logic.clear()


def arms(term: Term) -> Iterable[tuple[Formula, Term]]:
    return zip(term.parts[::2], term.parts[1::2], strict=True) if term.kind == "choice" else ((TRUE, term),)


def present(term: Term) -> list[Term]:
    """Every value that this may be."""
    values = term.parts[1::2] if term.kind == "choice" else (term,)
    return [value for value in values if value is not ABSENT] if ABSENT in values else list(values)


def items(term: Term | None) -> list[Term]:
    """Every item that a list may hold."""
    lists = [each for each in present(term) if each.kind == "list"] if term else []
    return [value for each in lists for item in each.parts for value in present(item)]


def boolean(formula: Formula) -> Term:
    return (NO, YES)[formula] if formula <= TRUE else make("choice", formula, YES, logic.negate(formula), NO)


def _aligned(one: tuple[Term, ...], other: tuple[Term, ...]) -> list[tuple[Term, ...]]:
    """The shorter gets gaps where the longer has gained items, which is before the end that they share."""
    shared, size = 0, max(len(one), len(other))
    while shared < min(len(one), len(other)) < size and one[-1 - shared] is other[-1 - shared]:
        shared += 1
    return [
        each[: len(each) - shared] + (ABSENT,) * (size - len(each)) + each[len(each) - shared :]
        for each in (one, other)
    ]


def _merged(test: Formula, one: Term, other: Term) -> Term | None:
    """Two collections or queries become one, or each optional item would double the number of arms."""
    if one.kind == "list":
        return listing([choose(test, a, b) for a, b in zip(*_aligned(one.parts, other.parts), strict=True)])
    if one.kind == "dict":
        a, b = entries(one), entries(other)
        return table({key: choose(test, a.get(key, ABSENT), b.get(key, ABSENT)) for key in a | b})
    if one.kind == "query" and one.parts[0] is other.parts[0] and one.parts[2:] == other.parts[2:]:
        return query(one.parts[0], logic.pick(test, one.parts[1], other.parts[1]), *one.parts[2:])
    return MERGES[one.kind](test, one, other) if one.kind in MERGES else None


def row(model: Any, key: Term = NO_KEYWORDS, is_principal: bool = False) -> Term:
    """With no key, it is any row of its table. The principal is the row that a credential names."""
    is_named = not is_principal or (list(named(key)) == ["id"] and not PEOPLE.search(model.table))  # as a tenant is
    key = key if is_named else NO_KEYWORDS
    return make("row", model, key, is_principal, adds=ROW | CALLER * is_principal, keeps=CALLER)


def new_row(model: Any, values: Mapping[str, Term]) -> Term:
    return make("row", model, mapping({NEW: YES, **values}), False, adds=ROW, keeps=0)


def settable(source: Term, names: Iterable[str]) -> Term:
    """Input of which only these fields get through."""
    return make("op", "fields", source, listing(map(const, names)))


def is_settable(term: Term) -> bool:
    return term.kind == "op" and term.parts[0] == "fields"


def is_asked_for(value: Term) -> bool:
    """Whether the request alone decides it."""
    return value.taint & (INPUT | CALLER | DERIVED | ROW) == INPUT


def is_any_row(term: Term) -> bool:
    return term.kind == "row" and not term.parts[1].parts and not term.parts[2]


def is_new(row: Term) -> bool:
    return row.kind == "row" and bool(row.parts[1].parts) and plain(row.parts[1].parts[0]) == NEW


def query(model: Any, formula: Formula = TRUE, action: str = "select", columns: Term = EMPTY) -> Term:
    return make("query", model, formula, action, columns, adds=QUERY | ROW, keeps=RAW)


@memo
def choose(test: Formula, then: Term, otherwise: Term) -> Term:
    if then is otherwise or test == TRUE:
        return then
    if test == FALSE:
        return otherwise
    if then.kind == otherwise.kind and (merged := _merged(test, then, otherwise)):
        return merged
    if then.kind != "choice" != otherwise.kind:
        return make("choice", test, then, logic.negate(test), otherwise)
    found: dict[Term, Formula] = {}
    for side, term in ((test, then), (logic.negate(test), otherwise)):
        for formula, value in arms(term):
            if formula := logic.both(side, formula):
                found[value] = logic.either(found[value], formula) if value in found else formula
    tables = [each for each in found if each.kind == "dict"]
    long_lists = [each for each in found if each.kind == "list" and len(each.parts) > _LONG]
    for alike in (each for each in (tables, long_lists) if len(each) == 2):
        first, second = map(found.pop, alike)
        is_apart = not logic.meet(first, logic.negate(test)) and not logic.meet(second, test)
        found[choose(test if is_apart else first, *alike)] = logic.either(first, second)
    return _choice(found)


def _choice(found: dict[Term, Formula]) -> Term:
    if len(found) == 1:
        return next(iter(found))
    if len(found) > MAX_ARMS and not any(
        logic.marked[formula] or value.kind in ("module", "object") for value, formula in found.items()
    ):
        return computed("one of", *sorted(found, key=repr))
    return make("choice", *[part for value, formula in found.items() for part in (formula, value)])


def among(options: list[tuple[Formula, Term]]) -> Term:
    """The first value whose formula holds, or else the last."""
    value = options[-1][1]
    for formula, option in reversed(options[:-1]):
        value = choose(formula, option, value)
    return value


@memo
def _of_cases(formulas: tuple[Formula, ...], values: tuple[Term, ...]) -> Term:
    """`among`, for formulas that exclude each other and leave no gap, so that none needs cutting down."""
    cases: dict[Term, Formula] = {}
    for formula, value in zip(formulas, values, strict=True):
        cases[value] = logic.either(cases[value], formula) if value in cases else formula
    merging = [each.kind for value in cases for each in present(value) if each.kind in _MERGING or each.kind in MERGES]
    if len(merging) > len(set(merging)):
        return among([(formula, value) for value, formula in cases.items()])
    found: dict[Term, Formula] = {}
    for value, formula in cases.items():
        for inner, each in arms(value):
            if inner := logic.both(formula, inner):
                found[each] = logic.either(found[each], inner) if each in found else inner
    return _choice(found)


def spread(term: Term, act: Callable[[Term], Term]) -> Term:
    if term.kind != "choice":
        return act(term)
    values = tuple([act(value) for value in term.parts[1::2]])
    return term if values == term.parts[1::2] else _of_cases(term.parts[::2], values)


def root(term: Term) -> Term:
    """What a chain such as `a.b().c` starts from."""
    while term.kind in ("attr", "call", "object"):
        term = term.parts[0]
    return term


def inside(term: Term, taint: int = -1, closed: Collection[str] = ()) -> Iterator[Term]:
    """A term and all that it is made of, as far as they have this taint. Those of the `closed` kinds aren't opened."""
    waiting, seen = [term], {term}
    while waiting:
        yield (term := waiting.pop())
        for part in () if term.kind in closed else term.parts:
            if type(part) is Term and part not in seen and (taint < 0 or part.taint & taint):
                seen.add(part)
                waiting.append(part)


def _arguments(arguments: Term, keywords: Term) -> str:
    pairs = sorted(f"{plain(key, key)}={value}" for key, value in entries(keywords).items())
    return ", ".join([*map(repr, arguments.parts), *pairs])


def _config(name: str, default: Term) -> str:
    # A switch whose default flips is another switch.
    switch = str(plain(default)).lower() in ("true", "false", "0", "1", "yes", "no", "on", "off")
    return f"config.{name}" + f"(default {plain(default)})" * switch


def _op(name: str, *operands: Term) -> str:
    if name == "fields":
        return repr(operands[0])
    if len(operands) == 2 and not name[0].isalpha():
        return f"({operands[0]} {name} {operands[1]})"
    return f"{name}({', '.join(map(repr, operands))})" if operands else name


def _row(model: Any, key: Term, is_principal: bool) -> str:
    if is_principal:
        return "caller" if PEOPLE.search(model.table) else f"caller's {model.table}"
    return f"{model.table}[{_arguments(EMPTY, key)}]" if key.parts else str(model.table)


_FORMS = {"const": "{0!r}", "many": "many({0})", "splat": "*{0}", "input": "request.{0}", "caller": "{0}"}
_FORMS |= {"query": "rows({0.table})", "attr": "{0}.{1}"}


def _text(term: Term) -> str:
    kind, parts = term.kind, term.parts
    if kind in _FORMS:
        return _FORMS[kind].format(*parts)
    if kind in ("call", "object"):
        name = (
            repr(parts[0])
            if kind == "call"
            else parts[0].parts[0].rpartition(".")[2]
            if parts[0].kind == "library"
            else kind
        )
        return f"{name}({_arguments(*parts[-2:])})"
    if kind in ("list", "dict"):
        return f"[{_arguments(term, NO_KEYWORDS)}]" if kind == "list" else f"{{{_arguments(EMPTY, term)}}}"
    if kind == "choice":
        return f"({' | '.join(sorted(set(map(repr, parts[1::2]))))})"
    if kind == "library":
        return str(parts[0]).removeprefix("builtins.")
    return (
        _op(*parts)
        if kind == "op"
        else _row(*parts)
        if kind == "row"
        else _config(*parts)
        if kind == "config"
        else kind
    )
