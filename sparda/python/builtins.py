"""Python's built-in functions, and the parts of its standard library that only pass values on."""

import http
import re
from functools import reduce

from sparda.logic import FALSE, TRUE
from sparda.python import methods
from sparda.python.catalog import hook
from sparda.resolver import calls, conditions, expressions, libraries, objects, rows, statements, terms
from sparda.resolver.machine import Call, Machine
from sparda.resolver.program import Class, Scope
from sparda.resolver.terms import ABSENT, NONE, Term, const, logic, plain

_STATUS = re.compile(r"HTTP_(\d{3})_")


def constant(owner: str, name: str) -> Term | None:
    if match := _STATUS.match(name):
        return const(int(match[1]))
    if owner == "http.HTTPStatus" and name in http.HTTPStatus.__members__:
        return const(http.HTTPStatus[name].value)
    return terms.NO if name == "TYPE_CHECKING" else None


def setting(name: Term, default: Term = NONE) -> Term | None:
    text = libraries.text_of(name)
    return terms.config(text, default, conditions.is_secret_name(text)) if text else None


@hook("os decouple", "getenv config")
def _getenv(m: Machine, call: Call) -> Term | None:
    return setting(call.get(0, "key"), call.get(1, "default"))


@hook("builtins", "str int float bytes iter")
@hook("timeless", "record sensitive")
@hook("uuid", "UUID")
@hook("copy", "copy deepcopy")
@hook("fastapi", "jsonable_encoder")
@hook("json orjson", "dumps loads")
@hook("dataclasses", "asdict")
@hook("django flask_babel", "gettext gettext_lazy lazy_gettext _ force_str force_bytes")
@hook("asgiref", "sync_to_async")
@hook("asyncio", "create_task ensure_future wait_for shield run")
def _same(m: Machine, call: Call) -> Term | None:
    value = call.get(0, default=const(""))
    if call.name in ("int", "UUID", "loads") and value.taint & terms.INPUT:
        m.frame.risk = m.frame.risk or (m.path, value)
    return value


@hook("typing", "cast")
def _cast(m: Machine, call: Call) -> Term:
    return m.language.cast(m, call.get(1), call.get(0))


@hook("builtins", "list tuple set frozenset sorted reversed")
def _collect(m: Machine, call: Call) -> Term:
    value = call.get(0, default=terms.EMPTY)
    if value.kind == "dict":
        return terms.listing(
            terms.choose(there, key, ABSENT) if logic.marked[there := conditions.is_there(each)] else key
            for key, each in terms.entries(value).items()
        )
    if value.kind == "generator":
        return value.parts[0]  # type: ignore[no-any-return]
    return terms.listing(reversed(value.parts)) if call.name == "reversed" and value.kind == "list" else value


def _allowed(m: Machine, pairs: Term) -> Term | None:
    """Of the request's items, those whose keys are in a list."""
    if not pairs.taint & terms.RAW or pairs.taint & terms.ROW or len(found := statements.elements(m, pairs)) != 1:
        return None
    holds, pair = found[0]
    key = pair.parts[0] if pair.kind == "list" and len(pair.parts) == 2 else NONE
    tests = {at: test for at in logic.support(holds) if (test := conditions.atoms[at]).text.startswith(f"{key} == '")}
    callees = (each.parts[0] for each in terms.inside(key) if each.kind == "call")
    whole = next((each.parts[0] for each in callees if each.kind == "attr" and each.parts[1] == "items"), None)
    if not whole or logic.given(holds, dict.fromkeys(tests, False)):
        return None
    fields = {name: conditions.attribute(whole, name) for name in sorted(plain(e.operands[1]) for e in tests.values())}
    return terms.mapping({name: terms.choose(conditions.truth(each), each, ABSENT) for name, each in fields.items()})


@hook("builtins", "dict")
def _dict(m: Machine, call: Call) -> Term | None:
    source = call.get(0, default=terms.NO_KEYWORDS)
    pairs = terms.items(source)
    if source.kind == "list" and all(pair.kind == "list" and len(pair.parts) == 2 for pair in pairs):
        source = terms.table(dict(pair.parts for pair in pairs))
    elif len(pairs) == 1 and (allowed := _allowed(m, source)):
        source = allowed
    elif len(pairs) == 1 and rows.is_the_callers(source):
        ((holds, pair), *_) = statements.elements(m, source) or [(FALSE, NONE)]
        # One entry stands for all. Other keys may be the names of fields, which a later `**` would drop.
        if pair.kind == "list" and len(pair.parts) == 2 and conditions.is_id(pair.parts[0]):
            source = terms.table({pair.parts[0]: terms.choose(holds, pair.parts[1], ABSENT)})
    if not call.keywords:
        return source
    start = terms.entries(source) if source.kind == "dict" else {const("**"): source}
    return terms.table(start | terms.entries(terms.mapping(call.keywords)))


@hook("builtins", "bool")
def _bool(m: Machine, call: Call) -> Term:
    return terms.boolean(conditions.truth(call.get(0)))


@hook("builtins", "len")
def _len(m: Machine, call: Call) -> Term:
    value = call.get(0)
    if value.kind == "list" and not any(part.kind in ("choice", "splat") for part in value.parts):
        return const(len(value.parts))
    rows.consume(m, [value])
    return terms.spread(
        value, lambda each: const(len(plain(each))) if type(plain(each)) is str else terms.computed("length", each)
    )


@hook("builtins", "any all")
def _quantify(m: Machine, call: Call) -> Term:
    found = statements.elements(m, call.get(0))
    test = logic.both if call.name == "any" else logic.without
    some = reduce(logic.either, (test(formula, conditions.truth(item)) for formula, item in found), FALSE)
    return terms.boolean(some if call.name == "any" else logic.negate(some))


@hook("builtins", "next")
def _next(m: Machine, call: Call) -> Term:
    found = statements.elements(m, call.get(0))
    return terms.among([*found, (TRUE, call.get(1))] if len(call.arguments) > 1 or not found else found)


@hook("builtins", "enumerate zip")
def _paired(m: Machine, call: Call) -> Term | None:
    if call.name == "zip" and all(each.kind == "list" for each in call.arguments):
        return terms.listing(map(terms.listing, zip(*(each.parts for each in call.arguments), strict=False)))
    others = [terms.computed("each", each) for each in call.arguments[1:]]
    pairs = [
        (formula, terms.listing([terms.computed("index"), item] if call.name == "enumerate" else [item, *others]))
        for formula, item in statements.elements(m, call.get(0))
    ]
    return terms.listing(terms.choose(formula, pair, ABSENT) for formula, pair in pairs)


@hook("builtins", "map filter")
def _mapped(m: Machine, call: Call) -> Term:
    applied = (
        ("call", ("term", call.get(0)), (("name", "an item"),), (), m.frame.line)
        if call.get(0) is not NONE
        else ("name", "an item")
    )
    source = (("name", "an item"), ("term", call.get(1)))
    node = ("each", applied, (source,)) if call.name == "map" else ("each", source[0], (source, (None, applied)))
    return expressions.value(m, node)


@hook("builtins", "getattr hasattr")
def _getattr(m: Machine, call: Call) -> Term | None:
    def get(owner: Term, name: Term) -> Term:
        if type(text := plain(name)) is not str:
            return terms.computed("field", owner, name, adds=owner.taint & terms.CALLER)
        found = objects.attribute(m, owner, text)
        if len(call.arguments) < 3 and call.name == "getattr":
            return found
        # All that a function or a class of the app has is known, unless it descends from a library's.
        cls = owner if owner.kind == "class" else objects.class_of(owner) if owner.kind == "object" else None
        is_closed = owner.kind in ("function", "const", "module") or (
            cls and libraries.package(cls) in ("", "builtins")
        )
        is_missing = (
            found is terms.NOTHING
            or found is terms.UNKNOWN
            or (is_closed and found is conditions.attribute(owner, text))
        )
        if call.name == "hasattr":
            return terms.NO if is_missing else found if found.kind == "attr" else terms.YES
        return call.get(2) if is_missing else methods.or_default(found, call.get(2))

    return m.over(call.get(0), lambda owner: m.over(call.get(1), lambda name: get(owner, name)))


def _may_be(m: Machine, key: Term, name: str) -> bool:
    """Whether the tests on the way here, such as a list of allowed names, let the key be this name."""
    answers = {}
    for variable in logic.support(m.path):
        test = conditions.atoms[variable]
        if test.text.startswith(f"{key} == "):
            answers[variable] = plain(test.operands[1]) == name
        elif test.text.startswith(f"{key} in ") and not (test.operands and test.operands[1].taint & terms.INPUT):
            return False  # the list isn't known
    return bool(logic.given(m.path, answers))


@hook("builtins", "setattr")
def _setattr(m: Machine, call: Call) -> Term:
    def one(owner: Term) -> None:
        key, value = call.get(1), call.get(2)
        if (
            (model := rows.model_of(owner))
            and key.taint & terms.RAW
            and not any(map(terms.is_settable, terms.inside(key)))
        ):
            value = terms.settable(value, (name for name in model.columns if _may_be(m, key, name)))
        objects.store(m, owner, libraries.text_of(key) or "**", value)

    m.over(call.get(0), one)
    return NONE


_TYPES = {"list": ("list", "tuple", "set"), "dict": ("dict",)}


@hook("builtins", "isinstance issubclass")
def _isinstance(m: Machine, call: Call) -> Term:
    def test(value: Term, kind: Term) -> int:
        if kind.kind == "op":
            return reduce(logic.either, (test(value, each) for each in kind.parts[1:]), FALSE)
        name = libraries.last_name(kind) if kind.kind == "library" else ""
        if value.kind in ("const", "list", "dict", "function"):
            return int(name in _TYPES.get(value.kind, (type(plain(value)).__name__,)))
        if name in ("dict", "list") and value.taint & terms.CALLER and conditions.is_id(value):
            return FALSE
        cls = value if value.kind == "class" else objects.class_of(value)
        if cls and (kind.kind == "class" or libraries.package(kind) == "builtins" or name in libraries.bases(cls)):
            return int(kind.parts[0] in cls.parts[0].lineage or name in libraries.bases(cls) - {""})
        if value.kind == "object" and name == libraries.last_name(value) != "":
            return TRUE
        return conditions.atom(f"{value} is a {name or 'kind of object'}")

    kinds = terms.items(call.get(1)) or [call.get(1)]
    return terms.boolean(
        conditions.over(call.get(0), lambda value: reduce(logic.either, (test(value, k) for k in kinds)))
    )


@hook("builtins", "type")
def _type(m: Machine, call: Call) -> Term | None:
    if call.get(2).kind != "dict":
        return objects.class_of(call.get(0))
    scope = m.frame.scope
    node = ("class", libraries.text_of(call.get(0)), (), (), (), m.frame.line)
    made = Class(node, scope, [terms.present(each)[0] for each in terms.items(call.get(1))], {})
    made.members = Scope(scope.module, scope, terms.named(call.get(2)))
    return made.term


@hook("builtins", "callable")
def _callable(m: Machine, call: Call) -> Term | None:
    kind = call.get(0).kind
    return (
        terms.YES
        if kind in ("function", "class", "bound", "wrapped", "partial")
        else terms.NO
        if kind in ("const", "list", "dict", "object")
        else None
    )


@hook("builtins", "super")
def _super(m: Machine, call: Call) -> Term | None:
    function = m.frame.function
    if not (function and function.owner and function.parameters):
        return None
    owner = call.get(0, default=terms.make("class", function.owner))
    instance = call.get(1, default=m.frame.scope.names.get(function.parameters[0][0], NONE))
    return terms.make("super", owner, instance) if owner.kind == "class" else None


@hook("builtins", "staticmethod classmethod property")
@hook("functools django werkzeug", "cached_property")
@hook("sqlalchemy", "hybrid_property declared_attr")
def _descriptor(m: Machine, call: Call) -> Term:
    return terms.make({"staticmethod": "static", "classmethod": "classmethod"}.get(call.name, "property"), call.get(0))


@hook("functools", "partial")
@hook("asgiref", "async_to_sync")  # whose result runs with no `await`
def _partial(m: Machine, call: Call) -> Term:
    return terms.make("partial", call.get(0), terms.listing(call.arguments[1:]), terms.mapping(call.keywords))


@hook("functools", "wraps update_wrapper")
def _wraps(m: Machine, call: Call) -> Term:
    def link(wrapper: Term, wrapped: Term) -> Term:
        if m.is_setting_up and wrapper is not wrapped:
            m.fields[wrapper] = m.fields.get(wrapped, {}) | m.fields.get(wrapper, {}) | {"__wrapped__": wrapped}
        return wrapper

    if call.name == "wraps":
        return calls.native(lambda _, arguments, __: link(arguments[0], call.get(0)))
    return link(call.get(0), call.get(1))


@hook("functools", "reduce")
def _reduce(m: Machine, call: Call) -> Term | None:
    found = [*call.arguments[2:], *terms.items(call.get(1))]
    return (
        reduce(lambda a, b: calls.call(m, call.get(0), [a, b], {}), found)
        if found and call.get(1).kind == "list"
        else None
    )


@hook("operator", "or_ and_")
def _operator(m: Machine, call: Call) -> Term:
    return expressions.operate(m, "|" if call.name == "or_" else "&", call.get(0), call.get(1))


@hook("contextlib", "suppress")
def _suppress(m: Machine, call: Call) -> Term:
    return terms.make("op", "suppress", *call.arguments)


@hook("asyncio", "gather")
def _gather(m: Machine, call: Call) -> Term:
    return terms.listing(call.arguments)


@hook("contextvars", "get set")
def _context_variable(m: Machine, call: Call) -> Term | None:
    if call.name == "set":
        m.set_field(call.receiver, "value", call.get(0))
    return objects.attribute(m, call.receiver, "value")
