"""Logins through another party, whose word for who the caller is counts as a credential."""

from sparda.python.catalog import hook
from sparda.resolver import calls, libraries, objects, terms, verifying
from sparda.resolver.machine import Call, Machine
from sparda.resolver.terms import Term


@hook("authlib", "authorize_access_token")
def _callback(m: Machine, call: Call) -> Term:
    m.require(verifying.code_is_accepted(), libraries.library("authlib.OAuthError"))
    return verifying.claims()


@hook("requests httpx httpx2 aiohttp", "json")
def _reply(m: Machine, call: Call) -> Term | None:
    """Only a token in the reply shows that the code was good: some providers refuse with status 200."""
    reply = libraries.made_with(call.receiver)
    reply = libraries.made_with(call.receiver.parts[0].parts[0]) if reply.name == "raise_for_status" else reply
    fields = terms.named(reply.get(1, "data", "json", "params"))
    if reply.name != "post" or not verifying.is_exchange(reply.get(0, "url"), fields):
        return None
    grant = objects.attribute(m, libraries.library("authlib"), "_Grant")
    return calls.call(m, grant, [terms.boolean(verifying.code_is_accepted()), libraries.opaque(call)], {})
