"""A query on its way to being run, whichever library builds it."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from sparda import facts, sql
from sparda.logic import FALSE, TRUE, Formula
from sparda.node import promises, values, web
from sparda.node.stores import columns, filters, tables
from sparda.resolver import conditions, libraries, lookups, raw_sql, rows, terms
from sparda.resolver.machine import EFFECT, Happening, Keywords, Machine
from sparda.resolver.program import Model
from sparda.resolver.statements import mark
from sparda.resolver.terms import EMPTY, NONE, Term, const, logic, plain

ONE, ONE_OR_FAIL, MANY, COUNT = "one", "one or fail", "many", "count"
BY_NAME = ("knex", "kysely")  # which know of a table only its name
NO_TABLE = Model("(unknown)", "sql")
_GRANTS = re.compile(r"(?:^|_)(?:o_?auth2?|auth|authori[sz]ation)_?(?:code|grant)s?$")


class Query(NamedTuple):
    model: Model
    formula: Formula = TRUE
    op: str = "select"
    gives: str = MANY
    values: Term = NONE
    columns: Term = EMPTY
    joins: Term = terms.NO_KEYWORDS  # the path or the table of each alias
    library: str = ""
    parameters: Term = terms.NO_KEYWORDS
    is_raw: bool = False  # whether it gives plain objects, which no serializer shapes
    earlier: Formula = FALSE  # what came before the last `OR`; `formula` is what follows it
    joined: Formula = TRUE  # what its joins ask

    @property
    def whole(self) -> Formula:
        return logic.both(self.joined, logic.either(self.earlier, self.formula))

    def term(self) -> Term:
        # The whole formula is kept in a query, where digests and responses expect one.
        parts = map(terms.boolean, (self.formula, self.earlier, self.joined))
        return terms.make("builder", terms.query(self.model, self.whole), *parts, *self[2:-2])

    def where(self, formula: Formula) -> "Query":
        return self._replace(formula=logic.both(self.formula, formula))

    def matching(self, given: Term, is_loose: bool = False) -> "Query":
        return self.where(filters.formula(given, terms.row(self.model), is_loose))

    def selecting(self, names: list[str]) -> "Query":
        if not names or "*" in "".join(names):
            return self
        return self._replace(columns=terms.listing(columns.listed(self.model, names)))

    def including(self, more: Iterable[Term]) -> "Query":
        return self._replace(columns=columns.with_included(self.model, self.columns, list(more)))


def of(term: Term) -> Query:
    whole, formula, earlier, joined, *rest = term.parts
    found = Query(whole.parts[0], conditions.truth(formula), *rest)
    return found._replace(earlier=conditions.truth(earlier), joined=conditions.truth(joined))


def _merged(test: Formula, first: Term, second: Term) -> Term | None:
    """Or each optional clause would double the number of builders. Columns that only some callers get stay apart."""
    one, other = of(first), of(second)
    if any(
        getattr(one, each) != getattr(other, each) for each in ("model", "op", "gives", "values", "library", "is_raw")
    ):
        return None
    shown = one.columns
    if shown is not other.columns:
        if logic.marked[test]:
            return None
        whole = [const("*")] if one.library in BY_NAME else columns.listed(one.model)
        shown = terms.listing(dict.fromkeys([*(shown.parts or whole), *(other.columns.parts or whole)]))
    one = one._replace(
        formula=logic.pick(test, one.formula, other.formula),
        earlier=logic.pick(test, one.earlier, other.earlier),
        joined=logic.pick(test, one.joined, other.joined),
    )
    known = terms.entries(one.parameters), terms.entries(other.parameters)
    parameters = {key: terms.choose(test, known[0].get(key, each), each) for key, each in (known[0] | known[1]).items()}
    joins = terms.table(terms.entries(one.joins) | terms.entries(other.joins))
    return one._replace(columns=shown, joins=joins, parameters=terms.table(parameters)).term()


terms.MERGES["builder"] = _merged


def _redeems(query: Term) -> bool:
    """Whether it looks up the code that the request brings to an OAuth server."""
    code = lookups.pinned(query).get("code", NONE) if _GRANTS.search(query.parts[0].table) else NONE
    return code.taint & (terms.INPUT | terms.ROW) == terms.INPUT


def promoted(model: Model, given: Keywords) -> Keywords:
    """The defaults that make an admin of a new row."""
    return {name: each for name, each in getattr(model, "promotions", {}).items() if name not in given}


def run(m: Machine, query: Query) -> Term:
    model, changes = query.model, filters.values(query.model, query.values, m.path)
    shown = columns.unveiled(model, query.columns) if query.is_raw else query.columns
    query = query._replace(formula=filters.without_searches(query.whole, model), columns=shown)
    found = terms.query(model, query.formula, rows.AS_TEXT if query.columns.parts else "select", query.columns)
    m.frame.risk = m.frame.risk or (m.path, terms.make("op", "a query"))
    if query.op == "insert":
        changes |= promoted(model, changes)
        for name in (each for each in getattr(model, "drawn", ()) if each not in changes):
            changes[name] = terms.computed("drawn", const(name))
            m.emit(EFFECT, Happening(facts.ENTROPY, "default", "", changes[name]))
        rows.write(m, "insert", made := terms.new_row(model, changes), changes, commits=True)
        if query.columns.parts:
            m.set_field(made, rows.SELECTED, query.columns)
        return made if query.gives != MANY else terms.listing([made])
    if query.op != "select" and query.gives == COUNT:
        count = rows.write(m, query.op, found, changes, commits=True)
        return terms.make("count", count)
    if query.gives == COUNT and lookups.names_one(found):
        return terms.choose(conditions.truth(rows.first(m, found)), const(1), const(0))
    if query.gives == COUNT:
        rows.read(m, found, "count")
        return (
            terms.choose(conditions.truth(found), terms.make("op", "a count"), const(0))
            if logic.marked[query.formula]
            else terms.computed("count", found)
        )
    if query.gives == MANY and not lookups.names_one(found) and not _redeems(found):
        rows.write(m, query.op, found, changes, commits=True) if query.op != "select" else rows.read(m, found)
        return found
    row = rows.first(m, found)
    if not query.columns.parts and m.frame.scope.names.get(values.UNUSED[1]) is not terms.YES:
        for each in (each for each in terms.present(row) if each.kind == "row"):
            if model.library == "sequelize" or m.field(each, rows.SELECTED):
                m.set_field(each, rows.SELECTED, EMPTY)  # it is whole, whatever another query selected of it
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
    value = promises.awaited(m, work())
    m.frame.events.append(mark(m, "end"))
    return value


def raw(m: Machine, text: Term, parameters: Term = EMPTY) -> Term:
    """A tagged template's values are parameters."""
    if text.kind == "list" and plain(text.parts[0] if text.parts else None) == "`":
        text = terms.computed("text", *text.parts[1:]) if len(text.parts) > 2 else text.parts[-1]
    if asked := sql.asks_for_a_row(str(plain(text, ""))):
        found = raw_sql.run(m, const(asked[0]), parameters)
        found = rows.first(m, found) if found.kind == "query" else found
        return terms.listing([terms.mapping({asked[1]: terms.boolean(conditions.truth(found))})])
    return raw_sql.run(m, text, parameters, commits=True)


def model_for(m: Machine, table: Term) -> Model:
    """From a name, or from what declares it."""
    if table.kind in ("model", "builder"):
        return table.parts[0] if table.kind == "model" else of(table).model
    return tables.by_name(m, (libraries.text_of(table) or "(unknown)").split(" ")[0])
