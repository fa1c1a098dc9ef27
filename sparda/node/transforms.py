"""class-transformer, which cuts a value down to what a class shows."""

from sparda.node import builtins, classes
from sparda.node.catalog import hook, option
from sparda.resolver import objects, statements, terms
from sparda.resolver.machine import Call, Machine
from sparda.resolver.terms import YES, Term


@hook("class-transformer", "plainToClass plainToInstance")
def _transformed(m: Machine, call: Call) -> Term | None:
    cls, given = call.get(0), call.get(1)
    if cls.kind != "class" or not given.taint & (terms.ROW | terms.CALLER):
        return None

    is_strict = option(call.get(2), "excludeExtraneousValues") is YES or classes.decorator(m, cls, "Exclude")

    def one(each: Term) -> Term:
        if each.kind in ("list", "query"):
            items = ((held, terms.make("many", m.over(item, one))) for held, item in statements.elements(m, each))
            return terms.listing(terms.choose(held, terms.make("splat", item), terms.ABSENT) for held, item in items)
        if is_strict and each.kind != "const":
            return terms.mapping({name: objects.attribute(m, each, name) for name in classes.marked(m, cls, "Expose")})
        return builtins.without(each, classes.marked(m, cls, "Exclude"))

    return m.over(given, one)
