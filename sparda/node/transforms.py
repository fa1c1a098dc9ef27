"""class-transformer, which cuts a value down to what a class shows."""

from sparda.node import builtins, classes
from sparda.node.catalog import hook, option
from sparda.resolver import calls, objects, statements, terms
from sparda.resolver.machine import Call, Machine
from sparda.resolver.terms import NONE, YES, Term

_MAX_DEPTH = 3  # of `@Type`, which may lead back


def _shown(m: Machine, cls: Term, given: Term, is_strict: bool, depth: int = 0) -> Term:
    def member(owner: Term, name: str) -> Term:
        value = objects.attribute(m, owner, name)
        stated = next((each.get(0) for each in classes.decorators(m, cls, name) if each.name == "Type"), NONE)
        inner = calls.call(m, stated, [], {})
        if inner.kind != "class" or depth >= _MAX_DEPTH:
            return value
        if value.kind in ("attr", "op") and classes.stated(m, cls, f":{name}")[1:] == [YES]:
            value = terms.listing([terms.make("splat", value)])
        return _shown(m, inner, value, is_strict, depth + 1)

    def one(each: Term) -> Term:
        if each.kind in ("list", "query"):
            items = ((held, terms.make("many", m.over(item, one))) for held, item in statements.elements(m, each))
            return terms.listing(terms.choose(held, terms.make("splat", item), terms.ABSENT) for held, item in items)
        if (is_strict or classes.decorator(m, cls, "Exclude")) and each.kind != "const":
            return terms.mapping({name: member(each, name) for name in classes.marked(m, cls, "Expose")})
        left_out = classes.marked(m, cls, "Exclude")
        nested = [name for name in classes.marked(m, cls, "Type") if name not in left_out and each.kind != "const"]
        rest = builtins.without(each, left_out + nested)
        return (
            builtins.merged(m, rest, terms.mapping({name: member(each, name) for name in nested})) if nested else rest
        )

    return m.over(given, one)


@hook("class-transformer", "plainToClass plainToInstance")
def _transformed(m: Machine, call: Call) -> Term | None:
    cls, given = call.get(0), call.get(1)
    if cls.kind != "class" or not given.taint & (terms.ROW | terms.CALLER):
        return None
    return _shown(m, cls, given, option(call.get(2), "excludeExtraneousValues") is YES)
