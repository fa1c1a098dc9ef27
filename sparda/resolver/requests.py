"""The request and its caller, as every framework has them."""

from sparda.resolver import conditions, terms
from sparda.resolver.machine import Machine
from sparda.resolver.program import Model
from sparda.resolver.terms import CALLER, HEADER, INPUT, RAW, Term


def request() -> Term:
    return terms.make("request", adds=terms.REQUEST)


def part(place: str, is_raw: bool = True) -> Term:
    return terms.make("input", place, adds=INPUT | RAW * is_raw | HEADER * (place in ("header", "cookie")))


def session() -> Term:
    return terms.make("caller", "session", None, adds=CALLER)


def caller(model: Model | None) -> Term:
    return terms.make("caller", "caller", model, adds=CALLER | terms.ROW)


def path_parameters(names: list[str]) -> dict[str, Term]:
    """They are known by position, so that a new name changes nothing."""
    return {name: conditions.attribute(part("path", is_raw=False), str(index)) for index, name in enumerate(names)}


def _fact(name: str) -> Term:
    # Each has an owner of its own, or no function that looks at the request could serve two routes.
    return terms.make("op", f"the route's {name}")


def begin(m: Machine, **known: Term) -> None:
    for name, value in known.items():
        m.set_field(_fact(name), "value", value)
    for name, value in ({"": terms.YES} | terms.named(known["parameters"])).items() if "parameters" in known else ():
        m.set_field(_fact("parameters"), f"{{{name}}}", value)


def parameter(m: Machine, name: str) -> Term | None:
    """One of the path's. With no name, whether they are known yet, which in middleware they aren't."""
    return m.field(_fact("parameters"), f"{{{name}}}")


def known(m: Machine, name: str) -> Term | None:
    """What `begin` said of the route."""
    return m.field(_fact(name), "value")
