"""Logins through another party, whose word for who the caller is counts as a credential."""

from sparda import facts
from sparda.logic import Formula
from sparda.python.catalog import hook
from sparda.resolver import calls, conditions, libraries, objects, terms, verifying
from sparda.resolver.machine import Call, Machine
from sparda.resolver.terms import INPUT, Term


def _accepted() -> Formula:
    return conditions.atom("the provider accepts the authorization code", facts.CREDENTIAL)


@hook("authlib", "authorize_access_token")
def _callback(m: Machine, call: Call) -> Term:
    m.require(_accepted(), libraries.library("authlib.OAuthError"))
    return verifying.claims()


def _is_exchange(request: Call) -> bool:
    """Whether the request's code is posted to a token endpoint that the request doesn't choose."""
    fields = terms.named(request.get(1, "data", "json", "params"))
    return (
        request.name == "post"
        and not request.get(0, "url").taint & INPUT
        and bool(fields.get("code", terms.NONE).taint & INPUT)
        and (terms.plain(fields.get("grant_type")) == "authorization_code" or "client_secret" in fields)
    )


@hook("requests httpx httpx2 aiohttp", "json")
def _reply(m: Machine, call: Call) -> Term | None:
    """Only a token in the reply shows that the code was good: some providers refuse with status 200."""
    reply = libraries.made_with(call.receiver)
    reply = libraries.made_with(call.receiver.parts[0].parts[0]) if reply.name == "raise_for_status" else reply
    if not _is_exchange(reply):
        return None
    grant = objects.attribute(m, libraries.library("authlib"), "_Grant")
    return calls.call(m, grant, [terms.boolean(_accepted()), libraries.opaque(call)], {})
