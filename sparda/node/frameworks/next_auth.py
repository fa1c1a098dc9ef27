"""NextAuth's own routes, which sign a caller in by the app's providers and callbacks."""

import functools
from collections.abc import Callable

from sparda.node import chain, claims, promises, web
from sparda.node.catalog import hook, is_function, option
from sparda.resolver import calls, conditions, libraries, notes, requests, terms, verifying
from sparda.resolver.machine import Call, Machine
from sparda.resolver.terms import NONE, UNKNOWN, YES, Term, const, plain


def _callback(m: Machine, options: Term, name: str, default: Term, **given: Term) -> Term:
    function = option(option(options, "callbacks"), name)
    return m.narrowed(calls.call(m, function, [terms.mapping(given)], {})) if is_function(function) else default


def _sign_in(m: Machine, options: Term, way: str, authorize: Term | None) -> None:
    """With no `authorize`, it is another party that says who calls."""
    if authorize:
        user = promises.awaited(m, calls.call(m, authorize, [requests.part("body"), requests.request()], {}))
        m.require(conditions.truth(user), web.denied(m))
        user, account = m.narrowed(user), {"provider": const(way), "type": const("credentials")}
    else:
        m.require(verifying.code_is_accepted(), web.denied(m))
        user, account = verifying.claims(), {}
    known = {"user": user, "account": terms.mapping(account | {"**": UNKNOWN}), "profile": NONE if authorize else user}
    allowed = _callback(m, options, "signIn", YES, **known)
    # A text is a page to turn the caller away to.
    m.require(
        conditions.over(allowed, lambda each: 0 if conditions.is_some_text(each) else conditions.truth(each)),
        web.denied(m, 403),
    )
    notes.add(m, notes.Note(notes.HANDED, user, "session"))
    token = terms.mapping({"**": terms.computed("the new token")})
    claims.issue(m, way, _callback(m, options, "jwt", token, token=token, trigger=const("signIn"), **known))


def _renew(m: Machine, options: Term) -> None:
    """Whoever is signed in may post any data, which `jwt` gets as `session`."""
    m.require(conditions.authenticated(), web.denied(m))
    token, data = terms.mapping({"**": verifying.claims()}), conditions.attribute(requests.part("body"), "data")
    claims.issue(m, "token", _callback(m, options, "jwt", token, token=token, trigger=const("update"), session=data))
    session = terms.mapping({"user": terms.mapping({"**": verifying.claims()})})
    given = {"session": session, "token": verifying.claims(), "user": requests.caller(None), "newSession": data}
    claims.issue(m, "session", _callback(m, options, "session", session, trigger=const("update"), **given))


def serve(m: Machine, options: Term) -> Term:
    """Anyone gets an answer, such as the list of providers, so only the ways to a session are protected."""
    options = calls.call(m, options, [requests.request()], {}) if is_function(options) else options
    providers = terms.items(option(options, "providers"))
    stated = [each if each.kind == "dict" else libraries.made_with(each).get(0) for each in providers]
    own = [each for each in stated if is_function(option(each, "authorize"))]
    method, path, ways = plain(requests.known(m, "method")), m.path, list[Callable[[], None]]()
    if method != "POST" and len(own) < len(stated):
        ways.append(functools.partial(_sign_in, m, options, "provider", None))
    if method != "GET":
        ways.append(functools.partial(_renew, m, options))
        for each in own:
            way = str(plain(option(each, "id")) or "credentials")
            ways.append(functools.partial(_sign_in, m, options, way, option(each, "authorize")))
    for run in ways:
        chain.contained(m, run)
        m.path = path
    return web.response(m, NONE, const(200))


@hook("next-auth", "GET POST")
def _handler(m: Machine, call: Call) -> Term | None:
    """One of `NextAuth(options).handlers`."""
    made = call.receiver.parts[0] if call.receiver.kind == "attr" else call.receiver
    return serve(m, libraries.made_with(made).get(0)) if call.get(0).kind == "request" else None
