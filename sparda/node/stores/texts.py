"""Conditions that are written as SQL in a query builder: `where("a = :a")`, `whereRaw("a = ?")` and sql`a = ${a}`."""

import itertools
import re
from functools import reduce

from sparda import facts
from sparda.logic import Formula
from sparda.node.catalog import snake
from sparda.node.stores import filters
from sparda.resolver import conditions, terms
from sparda.resolver.machine import Keywords
from sparda.resolver.program import Model
from sparda.resolver.terms import UNKNOWN, Term, const, logic, plain

_NAMED = r"(?<!:):(?:\.\.\.)?(\w+)"
_SIDE = rf"(?:{_NAMED}|([a-z_\"`][\w.\"`]*))(?:::\w+)?"
_TEST = re.compile(rf"{_SIDE}\s*(=|!=|<>|\bin\b)\s*(?:any\s*)?\(?\s*{_SIDE}\s*\)?", re.I)
_TOKENS = re.compile(r"'[^']*'|[()]|\b(?:and|or)\b", re.I)
_PARAMETER = "parameter"


def column(model: Model, name: Term) -> Term:
    """Of the query's own table, or by `table.column` of one that is joined."""
    if name.kind != "const":
        return name
    table, _, own = re.sub('["`]', "", str(plain(name))).rpartition(".")
    is_other = table and snake(table) in model.columns and model.columns[snake(table)].related
    owner = conditions.attribute(terms.row(model), snake(table)) if is_other else terms.row(model)
    return conditions.attribute(owner, snake(own))


def is_template(term: Term) -> bool:
    return term.kind == "list" and bool(term.parts) and plain(term.parts[0]) == "`"


def is_condition(term: Term) -> bool:
    """And not the name of a column."""
    if term.kind == "op" and term.parts[0] == "text":
        return any(map(is_condition, term.parts[1:]))
    return is_template(term) or (type(plain(term)) is str and bool(re.search("[ =<>]", plain(term))))


def _split(text: str, word: str) -> list[str]:
    """At a word that is outside all brackets."""
    found, depth, start = [], 0, 0
    for token in _TOKENS.finditer(text):
        depth += (token[0] == "(") - (token[0] == ")")
        if not depth and token[0].lower() == word:
            found.append(text[start : token.start()])
            start = token.end()
    return [*found, text[start:]]


def _is_bracketed(text: str) -> bool:
    depths = itertools.accumulate((each == "(") - (each == ")") for each in text[:-1])
    return text.startswith("(") and text.endswith(")") and all(depths)


def _test(model: Model, text: str, values: Keywords) -> Formula:
    def value(name: str) -> Term:
        return values.get(name) or terms.make("op", _PARAMETER, const(name))

    if (match := _TEST.fullmatch(text)) and (match[1] or match[4]):
        one, other = (
            value(name) if name else column(model, const(own)) for name, own in (match.group(1, 2), match.group(4, 5))
        )
        if "any" in text[match.end(3) : match.start(4 if match[4] else 5)].lower():
            return conditions.contains(other, one)
        return filters.compared(match[3], one, other) or 0
    is_callers = any(value(name).taint & terms.CALLER for name in re.findall(_NAMED, text))
    shown = re.sub(_NAMED, lambda name: repr(values.get(name[1], UNKNOWN)), " ".join(text.split()))
    return conditions.atom(shown, facts.CALLER if is_callers else facts.ORDINARY)


def _formula(model: Model, text: str, values: Keywords) -> Formula:
    text = text.strip()
    for word, join in (("or", logic.either), ("and", logic.both)):
        if len(parts := _split(text, word)) > 1:
            return reduce(join, (_formula(model, each, values) for each in parts))
    return _formula(model, text[1:-1], values) if _is_bracketed(text) else _test(model, text, values)


def cases(model: Model, given: Term, parameters: Term, known: Keywords) -> list[Formula]:
    """The parts between its outermost `OR`s, which reach beyond it unless the library adds brackets."""
    values, source = known | terms.named(parameters), ""
    is_pieced = is_template(given) or given.kind == "op"
    for index, piece in enumerate(given.parts[1:] if is_pieced else [given]):
        source += str(plain(piece)) if piece.kind == "const" else f":_piece{index}"
        values[f"_piece{index}"] = piece
    listed = parameters.parts if parameters.kind == "list" else [parameters]
    values |= {f"_at{index}": each for index, each in enumerate(listed)}
    places = itertools.count()
    source = re.sub(r"\?\??", lambda _: f":_at{next(places)}", re.sub(r"'(:_piece\d+)'", r"\1", source))
    return [_formula(model, each, values) for each in _split(source, "or")]


def filled(formula: Formula, values: Keywords) -> Formula:
    """With the parameters that were set after their condition."""

    def change(term: Term) -> Term:
        is_open = term.kind == "op" and term.parts[0] == _PARAMETER
        return values.get(plain(term.parts[1]), term) if is_open else term

    return conditions.replace(formula, change) if values else formula
