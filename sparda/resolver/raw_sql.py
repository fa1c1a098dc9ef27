"""Runs a statement that the app wrote as text."""

from sparda import facts, sql
from sparda.logic import TRUE, Formula
from sparda.resolver import conditions, objects, rows, terms
from sparda.resolver.machine import EFFECT, MARK, Happening, Machine
from sparda.resolver.program import Model
from sparda.resolver.terms import NONE, Term, const, logic, plain


def _pieces(text: Term) -> tuple[Term, ...]:
    return text.parts[1:] if text.kind == "op" and text.parts[0] == "text" else (text,)


def is_statement(text: Term) -> bool:
    starts = [plain(_pieces(each)[0]) for each in terms.present(text)]
    return any(type(start) is str and sql.LOOKS_LIKE.match(start) for start in starts)


def table(m: Machine, name: str) -> Model:
    return m.derived(("table", name), lambda: Model(name, "sql"))


def run(m: Machine, text: Term, parameters: Term, commits: bool = False) -> Term:
    """Gives the query that a select stands for."""
    return m.over(m.narrowed(text), lambda each: _run(m, each, parameters, commits))


def _among(listed: Term, column: Term) -> Formula:
    """Ids come as one parameter, or the text is made from them: they are joined, or each gets a mark."""
    return conditions.contains(next(filter(rows.is_the_callers, terms.inside(listed)), listed), column)


def _run(m: Machine, text: Term, parameters: Term, commits: bool) -> Term:
    pieces = _pieces(text)
    source = "".join(str(plain(piece, f" :text{index} ")) for index, piece in enumerate(pieces))
    source = source.replace("' :text", " :text").replace(" '", " ") if "' :text" in source else source
    found = sql.statements(source)

    def value(name: str) -> Term:
        if name.startswith("text") and name[4:].isdigit():
            return pieces[int(name[4:])]
        key = const(int(name) if name.isdigit() else name)
        return (
            objects.lookup(parameters, key, terms.UNKNOWN)
            if parameters.kind == "dict"
            else objects.item(m, parameters, key)
        )

    def formula(where: sql.Filter | None) -> Formula:
        if where is None or where[0] == "true":
            return TRUE
        if where[0] in ("and", "or"):
            return (logic.both if where[0] == "and" else logic.either)(formula(where[1]), formula(where[2]))
        if where[0] == "not":
            return logic.negate(formula(where[1]))
        if where[0] == "?":
            return conditions.atom(where[1])
        column = conditions.attribute(terms.row(table(m, where[1])), where[2])
        if where[0] == "in":
            return _among(value(where[3]), column)
        return conditions.equal(column, const(where[3]) if where[0] == "is" else value(where[3]))

    if found is None:
        verb = sql.LOOKS_LIKE.match(source)
        name = "a query" if verb and verb[1].lower() == "select" else "a statement"
        m.blind("sql", name, "it is put together at run time, or doesn't parse", terms.checksum(repr(text)))
        if verb and verb[1].lower() not in ("select", "with"):
            m.emit(EFFECT, Happening(facts.DB_WRITE, verb[1].lower(), facts.UNKNOWN_TABLE, commits=commits))
        return terms.computed("rows of", text, parameters)
    result = NONE
    for statement in found:
        model, values = table(m, statement.table), {column: value(name) for column, name in statement.values}
        values |= dict.fromkeys(statement.computed, terms.computed("what the statement computes"))
        query = terms.query(model, formula(statement.where))
        if statement.op == "select":
            selected = (conditions.attribute(terms.row(table(m, name)), column) for name, column in statement.selected)
            result = terms.query(model, query.parts[1], rows.AS_TEXT, terms.listing(selected))
        else:
            is_new = statement.op == "insert" and query.parts[1] == TRUE
            result = rows.write(m, statement.op, terms.new_row(model, values) if is_new else query, values, commits)
    if source.strip(" ;").lower() == "commit":
        m.emit(MARK, "commit")
    return result
