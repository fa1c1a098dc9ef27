"""A query on its way to being run, whichever library builds it."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from sparda import facts
from sparda.logic import TRUE, Formula
from sparda.node import builtins, web
from sparda.node.catalog import is_function, methods, option, snake
from sparda.node.stores import columns, filters, relations, tables
from sparda.node.stores.columns import names_in
from sparda.resolver import calls, conditions, libraries, raw_sql, rows, terms
from sparda.resolver.machine import Call, Machine
from sparda.resolver.program import Model
from sparda.resolver.statements import mark
from sparda.resolver.terms import EMPTY, NONE, UNKNOWN, Term, const, logic, plain

ONE, ONE_OR_FAIL, MANY, COUNT = "one", "one or fail", "many", "count"
_RUNS = ("execute", "exec", "getMany", "getRawMany", "all", "run", "toArray")
_ENDS = {
    **dict.fromkeys(("first", "getOne", "getRawOne", "executeTakeFirst"), ONE),
    **dict.fromkeys(("getOneOrFail", "executeTakeFirstOrThrow", "orFail"), ONE_OR_FAIL),
    **dict.fromkeys(("getCount", "count", "countDocuments"), COUNT),
}
_WRITES = {
    "insert": "insert",
    "update": "update",
    "set": "update",
    "del": "delete",
    "delete": "delete",
    "softDelete": "update",
}
_GRANTS = re.compile(r"(?:^|_)(?:o_?auth2?|auth|authori[sz]ation)_?(?:code|grant)s?$")
_SQL_TEST = re.compile(r"\(*\s*([\w.\"]+)\s*(=|!=|<>|in)\s*\(?\s*:(?:\.\.\.)?(\w+)\s*\)*", re.I)


class Query(NamedTuple):
    model: Model
    formula: Formula = TRUE
    op: str = "select"
    gives: str = MANY
    values: Term = NONE
    columns: Term = EMPTY
    joins: Term = terms.NO_KEYWORDS  # the path of each alias

    def term(self) -> Term:
        # The formula is kept in a query, where digests and merges expect one.
        return terms.make(
            "builder", terms.query(self.model, self.formula), self.op, self.gives, self.values, self.columns, self.joins
        )

    def where(self, formula: Formula) -> "Query":
        return self._replace(formula=logic.both(self.formula, formula))

    def matching(self, given: Term, is_loose: bool = False) -> "Query":
        return self.where(filters.formula(given, terms.row(self.model), is_loose))

    def selecting(self, names: list[str]) -> "Query":
        if not names or "*" in "".join(names):
            return self
        own = columns.of(self.model, columns.chosen(self.model, names))
        return self._replace(columns=terms.listing(own))

    def including(self, more: Iterable[Term]) -> "Query":
        return self._replace(columns=columns.with_included(self.model, self.columns, list(more)))


def of(term: Term) -> Query:
    query, *rest = term.parts
    return Query(query.parts[0], query.parts[1], *rest)


def _redeems(query: Term) -> bool:
    """Whether it looks up the code that the request brings to an OAuth server."""
    code = rows.pinned(query).get("code", NONE) if _GRANTS.search(query.parts[0].table) else NONE
    return code.taint & (terms.INPUT | terms.ROW) == terms.INPUT


def run(m: Machine, query: Query) -> Term:
    model, changes = query.model, filters.values(query.model, query.values)
    found = terms.query(model, query.formula, rows.AS_TEXT if query.columns.parts else "select", query.columns)
    m.frame.risk = m.frame.risk or (m.path, terms.make("op", "a query"))
    if query.op == "insert":
        rows.write(m, "insert", made := terms.new_row(model, changes), changes, commits=True)
        if query.columns.parts:
            m.set_field(made, rows.SELECTED, query.columns)
        return made if query.gives != MANY else terms.listing([made])
    if query.op != "select" and query.gives == COUNT:
        count = rows.write(m, query.op, found, changes, commits=True)
        return terms.make("count", count)
    if query.gives == COUNT and rows.names_one(found):
        return terms.choose(conditions.truth(rows.first(m, found)), const(1), const(0))
    if query.gives == COUNT:
        rows.read(m, found, "get")
        return (
            terms.choose(conditions.truth(found), terms.make("op", "a count"), const(0))
            if logic.marked[query.formula]
            else terms.computed("count", found)
        )
    if query.gives == MANY and not rows.names_one(found) and not _redeems(found):
        rows.write(m, query.op, found, changes, commits=True) if query.op != "select" else rows.read(m, found)
        return found
    row = rows.first(m, found)
    if model.library == "sequelize" and not query.columns.parts:
        for each in (each for each in terms.present(row) if each.kind == "row"):
            m.set_field(each, rows.SELECTED, EMPTY)  # it is whole, whatever another query included of it
    if _redeems(found):
        row = terms.choose(conditions.atom("the authorization code was issued", facts.CREDENTIAL), row, NONE)
    if query.gives == ONE_OR_FAIL:
        m.require(conditions.truth(row), web.denied(m, 404))
    if query.op != "select":
        rows.write(m, query.op, row, changes, commits=True)
    return m.narrowed(
        terms.listing([terms.choose(conditions.truth(row), row, terms.ABSENT)]) if query.gives == MANY else row
    )


def in_transaction(m: Machine, work: Callable[[], Term]) -> Term:
    m.frame.events.append(mark(m, "begin"))
    value = builtins.awaited(m, work())
    m.frame.events.append(mark(m, "end"))
    return value


def raw(m: Machine, text: Term, parameters: Term = EMPTY) -> Term:
    """A tagged template's values are parameters."""
    if text.kind == "list" and plain(text.parts[0] if text.parts else None) == "`":
        text = terms.computed("text", *text.parts[1:]) if len(text.parts) > 2 else text.parts[-1]
    return raw_sql.run(m, text, parameters, commits=True)


def column(model: Model, name: Term) -> Term:
    """Of the query's own table, or by `table.column` of one that is joined."""
    if name.kind != "const":
        return name
    table, _, own = str(plain(name)).replace('"', "").rpartition(".")
    is_other = table and snake(table) in model.columns and model.columns[snake(table)].related
    owner = conditions.attribute(terms.row(model), snake(table)) if is_other else terms.row(model)
    return conditions.attribute(owner, snake(own))


def _of_text(model: Model, text: str, parameters: Term) -> Formula:
    """TypeORM's conditions, such as `post.ownerId = :id`."""

    def test(part: str) -> Formula:
        if not (match := _SQL_TEST.fullmatch(part.strip())):
            is_callers = parameters.taint & terms.CALLER and ":" in part
            return conditions.atom(part.strip(), "caller" if is_callers else facts.ORDINARY)
        value = terms.named(parameters).get(match[3], UNKNOWN)
        return filters.compared(match[2], column(model, const(match[1])), value) or 0

    found = 0
    for case in re.split(r"(?i)\s+or\s+", text):
        holds = TRUE
        for part in re.split(r"(?i)\s+and\s+", case):
            holds = logic.both(holds, test(part))
        found = logic.either(found, holds)
    return found


def _test(m: Machine, query: Query, name: str, given: list[Term]) -> Formula:
    first, last, model = *(given or [NONE])[:1], (given or [NONE])[-1], query.model
    if is_function(first):
        inner = calls.call(m, first, [group := Query(model).term()], {"this": group})
        return conditions.over(
            inner,
            lambda each: of(each).formula if each.kind == "builder" else int(each is NONE) or conditions.truth(each),
        )
    if first.kind == "dict":
        return filters.formula(first, terms.row(model), False)
    if type(plain(first)) is str and " " in plain(first):
        return _of_text(model, plain(first), last)
    if len(given) == 1 and "Null" not in name:
        return conditions.over(first, lambda each: TRUE if each is NONE else conditions.truth(each))
    operator = str(plain(given[1])) if len(given) > 2 else "in" if name.endswith("In") else "="
    found = filters.compared(
        "=" if operator == "is" else operator, column(model, first), NONE if "Null" in name else last
    )
    return conditions.atom(f"{column(model, first)} {operator} {last}") if found is None else found


def model_for(m: Machine, table: Term) -> Model:
    """From a name, or from what declares it."""
    if table.kind in ("model", "builder"):
        return table.parts[0] if table.kind == "model" else of(table).model
    return tables.by_name(m, (libraries.text_of(table) or "(unknown)").split(" ")[0])


def _joining(m: Machine, query: Query, call: Call) -> Query:
    """TypeORM's `leftJoinAndSelect("post.author", "a")`, and `addSelect("a.name")`."""
    if call.name == "addSelect":
        for alias, _, name in (each.partition(".") for each in names_in(call.arguments[:1])):
            if path := plain(option(query.joins, alias)):
                query = query.including(relations.joined(m, query.model, path, [name]))
            elif snake(name) in query.model.columns.keys() - getattr(query.model, "unserialised", ()):
                query = query.including(columns.of(query.model, [snake(name)]))
        return query
    alias, _, name = (libraries.text_of(call.get(0)) or "").partition(".")
    if not name:
        return query
    path = (*(plain(option(query.joins, alias)) or ()), snake(name))
    query = query._replace(joins=terms.table(terms.entries(query.joins) | {call.get(1): const(path)}))
    return query.including(relations.joined(m, query.model, path, []) if call.name.endswith("Select") else ())


@methods("builder")
def _built(m: Machine, call: Call) -> Term:
    query, name = of(call.receiver), call.name
    if not name:  # Kysely's `eb(column, operator, value)`
        return query.where(_test(m, query, "", call.arguments)).term()
    if name in ("and", "or") and call.get(0).kind == "list":
        tests = [terms.boolean(of(each).formula) if each.kind == "builder" else each for each in call.get(0).parts]
        return terms.boolean(junction(name, tests))
    if match := re.fullmatch(r"(?i)(and|or)?(where\w*)", name):
        test = _test(m, query, name, call.arguments)
        test = logic.negate(test) if "Not" in name else test
        is_or = match[1] == "or" and query.formula != TRUE
        return (query._replace(formula=logic.either(query.formula, test)) if is_or else query.where(test)).term()
    if name in ("from", "into") and call.arguments:
        return (
            query._replace(model=model_for(m, call.get(0)))
            .selecting([each.parts[1] for each in query.columns.parts])
            .term()
        )
    if name in ("select", "returning", "columns", "column"):
        populated = filter(columns.path_of, query.columns.parts) if query.model.library == "mongoose" else ()
        return query.selecting(names_in(call.arguments)).including(populated).term()
    if name == "populate":
        return query.including(relations.populated(m, query.model, call.get(0), call.get(1))).term()
    if query.model.library == "typeorm" and re.fullmatch("(?:left|inner)Join(?:AndSelect)?|addSelect", name):
        return _joining(m, query, call).term()
    if name in _WRITES or name == "values":
        values = (
            terms.table({call.get(0): call.get(1)}) if call.get(0).kind == "const" and call.arguments else call.get(0)
        )
        op = _WRITES.get(name, "insert")
        return query._replace(op=op, values=values, gives=query.gives if op == "insert" else MANY).term()
    if name in _ENDS:
        query = query._replace(gives=_ENDS[name])
    return run(m, query) if name in _RUNS or name.startswith(("get", "execute")) else query.term()


def junction(name: str, tests: list[Term]) -> Formula:
    """A test that is undefined is left out."""
    found = int(name == "and")
    for test in tests:
        holds = conditions.over(
            test, lambda each: int(name == "and") if each in (NONE, terms.ABSENT) else conditions.truth(each)
        )
        found = (logic.both if name == "and" else logic.either)(found, holds)
    return found
