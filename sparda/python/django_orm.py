"""Django's querysets, managers and model instances."""

from functools import reduce

from sparda.logic import FALSE, TRUE, Formula
from sparda.python import models, world
from sparda.python.catalog import hook
from sparda.resolver import calls, conditions, libraries, lookups, notes, objects, raw_sql, rows, statements, terms
from sparda.resolver.machine import Call, Keywords, Machine
from sparda.resolver.program import Model
from sparda.resolver.terms import NONE, Term, const, logic, plain

_ORDER = {"lt": "<", "lte": "<=", "gt": ">", "gte": ">="}
_LOOKUPS = frozenset(
    """exact iexact in isnull contains icontains startswith istartswith endswith iendswith range regex iregex
    search""".split()
    + list(_ORDER)
)
_METHODS = frozenset(
    """get first last earliest latest exists count create update delete get_or_create update_or_create bulk_create
    bulk_update aggregate iterator add remove set clear save contains create_user""".split()
)


def _sync(name: str) -> str:
    return name[1:] if name[0] == "a" and name[1:] in _METHODS else name


def _lookup(m: Machine, model: Model, name: str, value: Term) -> Formula:
    if name == "**":
        return conditions.truth(terms.computed("filters", value))
    *path, last = name.split("__")
    path, last = (path, last) if last in _LOOKUPS else ([*path, last], "exact")
    column, holds = terms.row(model), TRUE
    for step in path:
        own = rows.model_of(column)
        # A lookup names a reverse relation without its `_set`.
        found = own and (models.attribute(m, column, own, step) or models.attribute(m, column, own, f"{step}_set"))
        column = found or conditions.attribute(column, step)
        if column.kind == "query":
            column, holds = terms.row(column.parts[0]), logic.both(holds, column.parts[1])

    def test(each: Term) -> Formula:
        if each is terms.ABSENT:
            return TRUE
        if libraries.last_name(each) == "F" and (other := libraries.text_of(libraries.made_with(each).get(0))):
            each = conditions.attribute(terms.row(model), other)
        if last == "isnull":
            return logic.pick(conditions.truth(each), conditions.equal(column, NONE), conditions.truth(column))
        if last in ("exact", "iexact", "in", *_ORDER):
            return conditions.compare(_ORDER.get(last, "in" if last == "in" else "=="), column, each)
        return conditions.truth(terms.computed(last, column, each))

    return logic.both(holds, conditions.over(value, test))


def _filter(m: Machine, model: Model, arguments: list[Term], keywords: Keywords) -> Formula:
    tests = [conditions.over(each, lambda q: _of_q(m, model, q)) for each in arguments]
    return reduce(logic.both, tests + [_lookup(m, model, *pair) for pair in keywords.items()], TRUE)


def _is_empty(q: Term) -> bool:
    return q.kind == "object" and not libraries.made_with(q).values


def _of_q(m: Machine, model: Model, q: Term) -> Formula:
    if q.kind == "op" and q.parts[0] in ("|", "&", "~"):
        operator, left, right = q.parts
        other = _filter(m, model, [right], {})
        if operator == "~":
            return logic.negate(other)
        # An empty Q adds nothing to either side.
        one = conditions.over(left, lambda each: int(operator == "&") if _is_empty(each) else _of_q(m, model, each))
        return (logic.both if operator == "&" else logic.either)(one, other)
    if q.kind == "object" and libraries.last_name(q) in ("Q", "Exists"):
        made = libraries.made_with(q)
        return _filter(m, model, made.arguments, made.keywords)
    return TRUE if q is terms.ABSENT else q.parts[1] if q.kind == "query" else conditions.truth(q)


def operate(operator: str, left: Term, right: Term) -> Term | None:
    if left.kind == right.kind == "query" and operator in "|&":
        return terms.query(
            left.parts[0], (logic.either if operator == "|" else logic.both)(left.parts[1], right.parts[1])
        )
    return None


def manager(m: Machine, cls: Term, model: Model, name: str) -> Term | None:
    """A manager of the app's own is an object that knows its model. Django's is a query."""
    declared = objects.member(m, cls.parts[0], name)
    if declared is None:
        return terms.query(model) if name in ("objects", "_default_manager", "_base_manager") else None
    if (own := objects.class_of(declared)) and any(each.endswith("Manager") for each in libraries.bases(own)):
        return terms.make("object", own, model, terms.EMPTY, terms.NO_KEYWORDS)
    return terms.query(model) if "manager" in libraries.origin(declared).lower() else None


def of_manager(m: Machine, owner: Term, name: str) -> Term | None:
    """What an app's manager inherits."""
    model = owner.parts[1]
    if name == "model":
        return model.cls  # type: ignore[no-any-return]
    if name == "get_queryset":
        return calls.native(lambda *_: terms.query(model))
    return objects.attribute(m, calls.method(m, owner, "get_queryset", [], {}), name)


def own_method(m: Machine, query: Term, name: str) -> Term | None:
    """A method of the app's own queryset class."""
    cls = query.parts[0].cls
    if not cls or name in _METHODS or name in ("filter", "exclude", "all"):
        return None

    def compute() -> list[Term]:
        declared = [
            value
            for each in cls.parts[0].lineage
            for value in objects.members(m, each).values()
            if value.kind in ("call", "object")
        ]
        found = [each for value in declared for each in terms.inside(value) if each.kind == "class"]
        # A manager that builds its queryset in `get_queryset` names it only there.
        found += world.of(m).classes_named(m, cls.parts[0].scope.module.path)
        return [each for each in found if any(base.endswith("QuerySet") for base in libraries.bases(each))]

    for each in m.derived(("querysets", cls), compute):
        if found := objects.member(m, each.parts[0], name):
            return objects.bound(m, found, query, each)
    return None


def _create(m: Machine, query: Term, values: Keywords) -> Term:
    model = query.parts[0]
    row = terms.new_row(model, lookups.pinned(query) | values if query.parts[2] == "related" else values)
    calls.method(m, row, "save", [], {})
    return row


def _write_each(m: Machine, op: str, query: Term, given: Term) -> Term:
    found = statements.elements(m, given)
    if not found or any(row.kind != "row" for _, row in found):
        rows.write(m, op, rows.some_of(query), commits=True)
        return given
    for holds, row in found:
        rows.write(m, op, terms.choose(holds, row, NONE), rows.assigned(m, row), commits=True)
    return given


def _get(m: Machine, query: Term, error: str) -> Term:
    found = rows.first(m, query)
    m.require(logic.negate(conditions.equal(found, NONE)), libraries.library(error))
    return m.narrowed(found)


def of_query(m: Machine, call: Call) -> Term:
    query, name = call.receiver, _sync(call.name)
    model = query.parts[0]
    if name in ("filter", "exclude", "get"):
        holds = _filter(m, model, call.arguments, call.keywords)
        narrowed = rows.narrow(query, logic.negate(holds) if name == "exclude" else holds)
        return _get(m, narrowed, "django.DoesNotExist") if name == "get" else narrowed
    if name in ("first", "last", "exists"):
        found = rows.first(m, query)
        return terms.boolean(logic.negate(conditions.equal(found, NONE))) if name == "exists" else found
    if name in ("earliest", "latest"):
        return _get(m, query, "django.DoesNotExist")
    if name == "none":
        return rows.narrow(query, FALSE)
    if name == "union" and call.arguments:
        return reduce(rows.union, (each for each in call.arguments if each.kind == "query"), query)
    if name == "contains":
        return terms.boolean(conditions.contains(query, call.get(0)))
    if name in ("values", "values_list"):
        names = [text for each in call.arguments if (text := libraries.text_of(each))]
        columns = [conditions.attribute(terms.row(model), each) for each in names]
        return terms.query(model, query.parts[1], query.parts[2], terms.listing(columns))
    if name in ("count", "aggregate"):
        rows.read(m, query)
        return terms.computed("length" if name == "count" else name, query)
    if name in ("create", "create_user", "create_superuser"):
        return _create(m, query, call.keywords)
    if name in ("get_or_create", "update_or_create"):
        values = {key: value for key, value in call.keywords.items() if not key.endswith("defaults")}
        found = rows.first(m, rows.narrow(query, _filter(m, model, [], values)))
        _create(m, query, values | terms.named(call.get(None, "defaults")))
        if name == "update_or_create":
            rows.write(m, "update", found, commits=True)
        return terms.listing([terms.present(found)[0], terms.computed("created", const(model.table))])
    if name in ("bulk_create", "bulk_update"):
        return _write_each(m, "insert" if name == "bulk_create" else "update", query, call.get(0, "objs"))
    if name == "in_bulk" and call.arguments:
        key = libraries.text_of(call.get(None, "field_name")) or "id"
        return rows.narrow(query, _lookup(m, model, f"{key}__in", call.get(0)))
    if name in ("update", "delete", "add", "remove", "set", "clear"):
        op = "delete" if name == "delete" else "update"
        count = rows.write(m, op, query, call.keywords if name == "update" else {}, commits=True)
        return terms.listing([count, terms.UNKNOWN]) if name == "delete" else count if name == "update" else call.get(0)
    if name == "raw":
        return raw_sql.run(m, call.get(0), call.get(1, "params"), commits=True)
    return query


def of_row(m: Machine, call: Call) -> Term | None:
    row, name = call.receiver, _sync(call.name)
    if name in ("save", "delete"):
        rows.write(m, name, row, commits=True)
        return NONE
    if name in ("has_perm", "has_perms"):
        wanted = terms.items(call.get(0)) if name == "has_perms" else [call.get(0)]
        tests = [
            conditions.truth(
                libraries.opaque(Call(conditions.attribute(row, "has_perm"), [each, *call.arguments[1:]], {}))
            )
            for each in wanted
        ]
        is_super = conditions.truth(objects.attribute(m, row, "is_superuser"))
        known = conditions.truth(objects.attribute(m, row, "is_authenticated"))
        return terms.boolean(logic.either(is_super, reduce(logic.both, tests, known)))
    if name in ("set_password", "set_unusable_password"):
        notes.add(m, notes.Note(notes.STORED, row, "password", call.get(0)))
    return NONE if name in ("refresh_from_db", "set_password", "full_clean") else None


@hook("django rest_framework", "get_object_or_404 aget_object_or_404 get_list_or_404")
def _or_404(m: Machine, call: Call) -> Term:
    def fetch(source: Term) -> Term:
        if model := models.model(m, source):
            source = terms.query(model)
        elif source.kind == "object":
            source = calls.method(m, source, "all", [], {})
        if source.kind != "query":
            found = libraries.opaque(call)
            m.require(conditions.truth(found), libraries.library("django.Http404"))
            return found
        query = rows.narrow(source, _filter(m, source.parts[0], call.arguments[1:], call.keywords))
        return query if call.name == "get_list_or_404" else _get(m, query, "django.Http404")

    return m.over(call.get(0, "klass"), fetch)


@hook("django", "Subquery")
def _subquery(m: Machine, call: Call) -> Term:
    return call.get(0, "queryset")


@hook("django", "atomic")
def _atomic(m: Machine, call: Call) -> Term:
    """A context manager, a decorator, and a decorator's factory."""
    if call.get(0).kind in ("function", "wrapped"):
        return calls.method(m, libraries.library("django"), "_atomically", call.arguments, {})
    return terms.make("call", libraries.library("django.atomic"), terms.EMPTY, terms.NO_KEYWORDS)


@hook("django", "get_model")
def _get_model(m: Machine, call: Call) -> Term | None:
    return models.named(m, None, const(".".join(str(plain(each)) for each in call.arguments)))
