"""Logins through another party, whose word for who the caller is counts as a credential."""

from sparda.node.catalog import giving, option
from sparda.resolver import conditions, libraries, terms, verifying
from sparda.resolver.machine import Call
from sparda.resolver.terms import NONE, Term


def _fields(given: Term) -> Term:
    """Of a body, whether it is sent as JSON or as a form."""
    while given.kind in ("call", "object"):
        callee = given.parts[0]
        given = libraries.made_with(given).get(0, default=callee.parts[0] if callee.kind == "attr" else NONE)
    return given


def reply(call: Call, result: Term) -> Term:
    """Of a post. Only a token in it shows that a code was good: some providers refuse with status 200."""
    body = option(call.get(1), "body", call.get(1))
    if not verifying.is_exchange(call.get(0), terms.named(_fields(body))):
        return result
    accepted, names = verifying.code_is_accepted(), ("access_token", "id_token")
    tokens = {
        name: terms.choose(accepted, terms.computed("text", conditions.attribute(result, name)), NONE) for name in names
    }
    grant = terms.mapping(tokens | {"**": result})
    return terms.mapping({"json": giving(grant), "data": grant, "**": result})
