"""The methods of a query builder that decide which rows it finds."""

import re
from functools import reduce

from sparda.logic import FALSE, TRUE, Formula
from sparda.node.catalog import is_function, option
from sparda.node.stores import filters, queries, texts
from sparda.node.stores.queries import Query
from sparda.resolver import aliases, calls, conditions, libraries, terms
from sparda.resolver.machine import Call, Machine
from sparda.resolver.terms import ABSENT, NONE, Term, logic, plain

_WHERE = re.compile(r"(?i)(and|or)?(where\w*|on(?:Val|In|Ref|Exists|Not\w*|Null)?)")
_INNER_JOINS = ("join", "innerJoin", "innerJoinAndSelect")
_ON_A_PATH = ("equals", "in", "nin", "ne", "gt", "gte", "lt", "lte")  # Mongoose's, after `where(path)`


def holds(test: Term, unset: Formula = TRUE) -> Formula:
    """Of a condition that is a value, as Drizzle's and Kysely's are. One that is undefined is left out."""

    def one(each: Term) -> Formula:
        if each.kind == "builder":
            return queries.of(each).whole
        if texts.is_template(each):
            return _any(texts.cases(queries.NO_TABLE, each, NONE, {}))
        return unset if each in (NONE, ABSENT) else conditions.truth(each)

    return conditions.over(test, one)


def junction(name: str, tests: list[Term]) -> Formula:
    usual = int(name == "and")
    return reduce(logic.both if usual else logic.either, (holds(each, usual) for each in tests), usual)


def _any(cases: list[Formula]) -> Formula:
    return reduce(logic.either, cases, FALSE)


def applied(m: Machine, function: Term, builder: Term, *more: Term) -> Term:
    """What a callback gives, or else what it made of the builder."""
    value, changed = aliases.after_call(
        m, builder, lambda: calls.call(m, function, [builder, *more], {"this": builder})
    )
    return terms.spread(value, lambda each: changed if each is NONE else each)


def _group(m: Machine, query: Query, function: Term) -> Term:
    return applied(m, function, Query(query.model, library=query.library, parameters=query.parameters).term())


def _cases(m: Machine, query: Query, name: str, given: list[Term]) -> list[Formula]:
    first, last, model = (*given, NONE)[0], (NONE, *given)[-1], query.model
    if first.kind == "object" and libraries.last_name(first) in ("Brackets", "NotBrackets"):
        found = holds(_group(m, query, libraries.made_with(first).get(0)))
        return [found if libraries.last_name(first) == "Brackets" else logic.negate(found)]
    if is_function(first):
        first = _group(m, query, first)
        if not any(map(texts.is_condition, terms.present(first))):
            return [holds(first)]
    if first.kind == "call" and libraries.last_name(first) == "raw":
        first, last = libraries.made_with(first).get(0), libraries.made_with(first).get(1)
    if first.kind == "dict" or (first.kind == "list" and first.parts and first.parts[0].kind == "dict"):
        return [filters.formula(first, terms.row(model), False)]
    if any(map(texts.is_condition, terms.present(first))) and len(given) < 3:
        known = terms.named(query.parameters)
        if first.kind != "choice":
            return texts.cases(model, first, last, known)
        return [conditions.over(first, lambda each: _any(_cases(m, query, name, [each, *given[1:]])))]
    if name.endswith("InIds"):
        return [filters.formula(terms.mapping({"id": first}), terms.row(model), False)]
    if len(given) == 1 and "Null" not in name:
        return [conditions.atom(plain(first)) if type(plain(first)) is str else holds(first)]
    operator = str(plain(given[1])) if len(given) > 2 else "in" if name.endswith("In") else "="
    operator = {"is": "=", "is not": "!=", "not in": "notin"}.get(operator.lower(), operator)
    value = NONE if "Null" in name else _group(m, query, last) if is_function(last) else last
    test = filters.compared(operator, subject := texts.column(model, first), value)
    return [conditions.atom(f"{subject} {operator} {value}") if test is None else test]


def _with_parameters(query: Query, given: Term) -> Query:
    """TypeORM's belong to the whole query."""
    if query.library != "typeorm" or not (values := terms.named(given)):
        return query
    return query._replace(
        parameters=terms.mapping(terms.named(query.parameters) | values),
        formula=texts.filled(query.formula, values),
        earlier=texts.filled(query.earlier, values),
        joined=texts.filled(query.joined, values),
    )


def _where(m: Machine, query: Query, call: Call, word: str) -> Query:
    """As in SQL, `AND` binds tighter than `OR`."""
    query = _with_parameters(query, call.get(1))
    cases = _cases(m, query, call.name, call.arguments)
    if "Not" in call.name:
        cases = [logic.negate(_any(cases))]
    if call.name == "where" and query.library in ("typeorm", "drizzle"):  # it takes the place of the earlier ones
        query = query._replace(formula=TRUE, earlier=FALSE)
    for index, case in enumerate(cases):
        is_or = index or (word == "or" and query.formula != TRUE)
        query = query._replace(earlier=logic.either(query.earlier, query.formula), formula=TRUE) if is_or else query
        query = query.where(case)
    return query


def joined(m: Machine, query: Query, call: Call) -> Query:
    """An inner join whose condition names the caller scopes the query."""
    given = call.arguments[2 if query.library == "typeorm" else 1 :]
    query = _with_parameters(query, call.get(3))
    if call.name not in _INNER_JOINS or not given:
        return query
    found = _any(_cases(m, query, "on", given))
    is_kept = logic.marked[found] or (query.library == "typeorm" and len(given) == 1)  # its parameters may follow
    return query._replace(joined=logic.both(query.joined, found)) if is_kept else query


def _of_mongoose(query: Query, call: Call) -> Query | None:
    name, first = call.name, call.get(0)
    if name == "where" and len(call.arguments) == 1 and type(plain(first)) is str:
        return query._replace(parameters=terms.mapping({"path": first}))
    if name in _ON_A_PATH and call.arguments:
        path = first if call.arguments[1:] else option(query.parameters, "path")
        return query.where(filters.compared(name, texts.column(query.model, path), call.arguments[-1]) or FALSE)
    if name in ("and", "or", "nor"):
        return query.matching(terms.mapping({f"${name}": first}))
    return query.matching(first) if name == "find" else None


def _of_expression(m: Machine, query: Query, call: Call) -> Term | None:
    """Kysely's `eb`."""
    name, first = call.name, call.get(0)
    if name in ("", "eb"):
        return query.where(_any(_cases(m, query, "", call.arguments))).term()
    if name in ("and", "or") and first.kind == "list" and not texts.is_template(first):
        return terms.boolean(junction(name, list(first.parts)))
    if name in ("and", "or"):
        found = (logic.both if name == "and" else logic.either)(query.whole, _any(_cases(m, query, "", call.arguments)))
        return query._replace(formula=found, earlier=FALSE).term()
    if name in ("exists", "not"):
        return terms.boolean(holds(first) if name == "exists" else logic.negate(holds(first)))
    return None


def narrowed(m: Machine, query: Query, call: Call) -> Term | None:
    """None for a method that is about something else."""
    name, own = call.name, call.receiver
    if query.library == "mongoose" and (found := _of_mongoose(query, call)):
        return found.term()
    if (match := _WHERE.fullmatch(name)) and call.arguments:
        return _where(m, query, call, match[1]).term()
    if name in ("setParameter", "setParameters"):
        given = terms.table({call.get(0): call.get(1)}) if name == "setParameter" else call.get(0)
        return _with_parameters(query, given).term()
    if name in ("modify", "$call") and is_function(call.get(0)):
        return applied(m, call.get(0), own, *call.arguments[1:])
    if name == "$if":
        test = conditions.truth(call.get(0))
        return m.fork(((test, lambda: applied(m, call.get(1), own)), (logic.negate(test), lambda: own)))
    if name == "clearWhere":
        return query._replace(formula=TRUE, earlier=FALSE).term()
    return _of_expression(m, query, call)
