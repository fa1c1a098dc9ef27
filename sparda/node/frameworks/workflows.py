"""Medusa's workflows, with their steps and compensations, and the services that they take from the container."""

import re
from collections.abc import Iterator

from sparda import facts
from sparda.logic import TRUE, Formula
from sparda.node import builtins, classes, outside, world
from sparda.node.catalog import ANY, hook, is_function, methods, option, snake
from sparda.node.frameworks.medusa import PACKAGES
from sparda.node.stores import filters, queries, tables
from sparda.node.stores.columns import names_in
from sparda.node.stores.queries import COUNT, MANY, ONE, ONE_OR_FAIL, Query
from sparda.resolver import calls, conditions, effects, granting, libraries, objects, requests, rows, terms
from sparda.resolver.machine import EFFECT, Call, Happening, Keywords, Machine
from sparda.resolver.program import Model
from sparda.resolver.statements import mark
from sparda.resolver.terms import NONE, UNKNOWN, Term, logic, plain

MODULES = "modules"  # the kind of a job's read of which custom modules there are
_METHOD = re.compile(
    r"(listAndCount|list|retrieve|create|update|upsert|softDelete|delete|restore|add|remove|set)([A-Z]\w*)"
)
# The last signs a token and announces it in an event, for a subscriber to mail.
_READS = re.compile("(?:get|list)(?!OrCreate)[A-Z]|generateResetPasswordTokenWorkflow$")
_NOT_FOR_SHOPPERS = ("customer", "unit_price")
_OPS = {"create": "insert", "add": "insert", "delete": "delete", "remove": "delete"}


def module_files(files: set[str]) -> list[str]:
    return sorted(each for each in files if re.search(r"(?:^|/)src/modules/[^/]+/index\.[jt]s$", each))


def _container(m: Machine) -> Term:
    return terms.make("container", "")


@hook(PACKAGES, "createStep createWorkflow")
def _created(m: Machine, call: Call) -> Term:
    return terms.make("step" if call.name == "createStep" else "workflow", call.get(1), call.get(2), keeps=0)


@hook(PACKAGES, "new:StepResponse new:WorkflowResponse")
def _output(m: Machine, call: Call) -> Term:
    return call.get(0)


@hook(PACKAGES, "transform")
def _transform(m: Machine, call: Call) -> Term:
    value = call.get(0)
    for function in call.arguments[1:]:
        value = calls.call(m, function, [value, terms.mapping({"container": _container(m)})], {})
    return value


@hook(PACKAGES, "when")
def _when(m: Machine, call: Call) -> Term:
    *_, given, test = NONE, NONE, *call.arguments
    return terms.make("when", terms.boolean(conditions.truth(calls.call(m, test, [given], {}))))


@hook(PACKAGES, "parallelize promiseAll")
def _together(m: Machine, call: Call) -> Term:
    return terms.listing(call.arguments) if call.name == "parallelize" else call.get(0)


@methods("step")
def _step(m: Machine, call: Call) -> Term | None:
    invoke, compensate = call.receiver.parts
    context = terms.mapping({"container": _container(m)})
    value = calls.call(m, invoke, [call.get(0), context], {})
    if is_function(compensate) and m.path:
        fails = conditions.atom("a later step fails")
        m.frame.events.append(mark(m, "handler"))
        m.fork(
            ((fails, lambda: effects.later(m, compensate, [UNKNOWN, context], {})), (logic.negate(fails), lambda: None))
        )
        m.frame.events.append(mark(m, "handled"))
    return value


@methods("workflow")
def _workflow(m: Machine, call: Call) -> Term:
    if call.name not in ("run", "runAsStep"):
        return call.receiver
    value = queries.in_transaction(m, lambda: calls.call(m, call.receiver.parts[0], [option(call.get(0), "input")], {}))
    return terms.mapping({"result": value, "**": terms.computed("run")}) if call.name == "run" else value


def _told(given: Term, where: Formula) -> Iterator[tuple[str, Term]]:
    """The ids of the caller in a workflow's input, each on the paths that give it."""
    for held, each in terms.arms(given) if given.taint & (terms.CALLER | terms.DERIVED) else ():
        here = logic.both(where, held)
        for key, value in terms.named(each).items():
            if any(conditions.is_id(one) and one.taint & terms.CALLER for one in terms.present(value)):
                yield key, terms.choose(here, value, NONE)
        if each.kind not in ("attr", "row"):
            yield from (pair for part in each.parts if type(part) is Term for pair in _told(part, here))


def _stored(model: Model, given: Term) -> Keywords:
    """A workflow takes the values of a row as its input, or one level below, beside what selects the rows."""
    inner = [each for name, each in terms.named(given).items() if name not in ("selector", "**")]
    records = [given, *(each for each in inner if each.kind != "attr" and each.taint & terms.INPUT)]
    return filters.values(model, terms.listing(one for each in records for one in terms.items(each) or [each]))


@hook("@medusajs/core-flows", "sendNotificationsStep")
def _notify(m: Machine, call: Call) -> Term:
    """One for the `feed` is only stored."""
    for each in terms.items(call.get(0)) or [call.get(0)]:
        if plain(option(each, "channel")) != "feed":
            outside.mail(m, call._replace(arguments=[each]))
    return libraries.opaque(call)


@hook("@medusajs/core-flows", ANY)
@hook("@medusajs/medusa", "run runAsStep")
def _shipped(m: Machine, call: Call) -> Term | None:
    """Where Medusa's own workflows aren't among the files, each writes unless it is named as a read."""
    if call.name not in ("run", "runAsStep"):
        return None
    name = call.origin.split(".")[-2]
    m.blind("library", name, "this workflow of Medusa's isn't among the files")
    # What it is told of the caller is taken to be its scope.
    told = dict(_told(option(call.get(0), "input"), TRUE))
    query = Query(tables.by_name(m, name)).matching(terms.mapping(told), is_loose=True)  # a guest has no id
    if _READS.match(name):
        return terms.mapping({"result": queries.run(m, query), "**": libraries.opaque(call)})
    stored = _stored(query.model, option(call.get(0), "input"))
    is_of_a_shopper = str(plain(requests.known(m, "path"))).startswith("/store/")
    grants = granting.of(facts.UNKNOWN_TABLE, stored, more=_NOT_FOR_SHOPPERS * is_of_a_shopper)
    about = Happening(facts.DB_WRITE, name, facts.UNKNOWN_TABLE, raw=rows.raw_in(stored), grants=grants)
    m.emit(EFFECT, about._replace(commits=True, scope=query.formula))
    return libraries.opaque(call)


def _services(m: Machine) -> Iterator[tuple[Term, Term]]:
    """Of the project's own modules, each key and class."""
    modules = world.of(m).modules
    m.frame.reads.add((MODULES, "", ""))
    for file in module_files(modules.packages.files):
        made = libraries.made_with(modules.export(m, file, "default"))
        if (cls := option(made.get(1), "service")).kind == "class":
            yield made.get(0), cls


def _model(m: Machine, name: str) -> Model:
    bases = (libraries.made_with(base) for _, cls in _services(m) for base in cls.parts[0].foreign)
    own = (each.parts[0] for base in bases for each in terms.named(base.get(0)).values() if each.kind == "model")
    return next((each for each in own if _singular(each.table) == name), None) or tables.by_name(m, name)


@methods("container")
def _resolved(m: Machine, call: Call) -> Term:
    key = call.get(0)
    for own, cls in _services(m) if key.kind == "const" else ():
        if own is key:
            return m.derived(("service", cls), lambda cls=cls: classes.instance(m, cls, [UNKNOWN]))  # type: ignore[misc]
    return terms.make("service", snake(libraries.last_name(key) or str(plain(key, ""))))


def _singular(name: str) -> str:
    return re.sub(r"(?<=ss)es$|(?<![su])s$", "", re.sub("ies$", "y", snake(name)))


def _generated(m: Machine, call: Call, models: dict[str, Term]) -> Term | None:
    """The methods that every module's service has for each of its models."""
    if not (match := _METHOD.fullmatch(call.name)):
        return None
    verb, first, second = match[1], call.get(0), call.get(1)
    known = {_singular(name): each.parts[0] for name, each in models.items() if each.kind == "model"}
    query = Query(known.get(_singular(match[2])) or tables.by_name(m, _singular(match[2])))
    if verb.startswith("list"):
        found = queries.run(m, query.matching(first, is_loose=True).selecting(names_in([option(second, "select")])))
        return found if verb == "list" else terms.listing([found, UNKNOWN])
    if verb == "retrieve":
        return queries.run(m, query.matching(terms.mapping({"id": first}))._replace(gives=ONE_OR_FAIL))
    if (op := _OPS.get(verb, "update")) == "insert":
        return queries.run(
            m,
            query._replace(
                op=op, gives=MANY if first.kind == "list" else ONE, values=second if verb == "add" else first
            ),
        )
    is_one_object = op == "update" and first.kind == "dict" and second is NONE and verb in ("update", "upsert")
    where = option(first, "selector", terms.mapping({"id": option(first, "id")})) if is_one_object else first
    where = where if where.kind == "dict" else terms.mapping({"id": where})
    values = option(first, "data", first) if is_one_object else second
    return queries.run(
        m, query.matching(where, is_loose=True)._replace(op=op, gives=COUNT if op == "delete" else ONE, values=values)
    )


@hook(PACKAGES, ANY)
def _inherited(m: Machine, call: Call) -> Term | None:
    cls = objects.class_of(call.receiver)
    bases = [libraries.made_with(each) for each in cls.parts[0].foreign] if cls else []
    return next((_generated(m, call, terms.named(each.get(0))) for each in bases if each.name == "MedusaService"), None)


def _graph(m: Machine, entity: Term, given: Term, fields: Term) -> Term:
    query = Query(_model(m, _singular(libraries.text_of(entity) or "(unknown)"))).matching(given, is_loose=True)
    return queries.run(m, query.selecting(names_in([fields])))


@hook(PACKAGES, "refetchEntity refetchEntities")
def _refetched(m: Machine, call: Call) -> Term:
    """Later versions take their arguments by name."""
    names, by_name = ("entity", "idOrFilter", "scope", "fields"), call.get(0).kind == "dict"
    entity, given, _, fields = (option(call.get(0), each) if by_name else call.get(at) for at, each in enumerate(names))
    given = terms.spread(given, lambda each: terms.mapping({"id": each}) if each.kind == "attr" else each)
    found = _graph(m, entity, given, fields)
    if call.name == "refetchEntity":
        return builtins.item(m, found, terms.const(0))
    is_a_page = by_name or "skip" in terms.named(call.get(4))
    return terms.mapping({"data" if by_name else "rows": found, "metadata": UNKNOWN}) if is_a_page else found


@methods("service")
def _of_service(m: Machine, call: Call) -> Term:
    first = call.get(0)
    if call.name in ("", "graph"):
        given = option(first, "filters", option(option(first, "variables"), "filters", option(first, "variables")))
        found = _graph(m, option(first, "entity", option(first, "entryPoint")), given, option(first, "fields"))
        holder = "data" if call.name else "rows" * ("skip" in terms.named(option(first, "variables")))  # of one page
        return terms.mapping({holder: found, "metadata": UNKNOWN}) if holder else found
    if call.name == "authenticate":
        holds = conditions.atom("the password matches", facts.CREDENTIAL, "password")
        return terms.mapping({"success": terms.boolean(holds), "**": libraries.opaque(call)})
    if call.name == "register":
        m.emit(EFFECT, Happening(facts.DB_WRITE, "insert", "auth_identity", commits=True, signs_up=True))
    found = _generated(m, call, {}) or libraries.opaque(call)
    if call.name == "createNotifications":
        m.frame.events.append(mark(m, "commit"))
        _notify(m, call)
    return found
