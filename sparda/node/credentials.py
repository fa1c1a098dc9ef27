"""Libraries that verify: tokens, sessions, signatures and passwords."""

import re
from functools import reduce

from sparda import facts
from sparda.logic import FALSE, TRUE, Formula
from sparda.node import builtins, chain, outside, promises, web, world
from sparda.node.catalog import GLOBAL, hook, is_function, option, partial
from sparda.node.claims import sign
from sparda.node.frameworks import next_auth
from sparda.node.sessions import of_the_caller, signed_in
from sparda.resolver import calls, conditions, excuses, libraries, notes, requests, terms, verifying
from sparda.resolver.machine import EFFECT, Call, Happening, Keywords, Machine
from sparda.resolver.terms import NO, NONE, UNKNOWN, YES, Term, const, logic, plain

_DONE = terms.lasting(terms.make("op", "a strategy's answer"))


def token(key: Term, options: Term) -> tuple[Formula, Term]:
    """What it takes for a token to be taken, and its claims."""
    algorithms = option(options, "algorithms")
    is_forgeable = bool(
        "none" in [str(plain(each)).lower() for each in terms.items(algorithms)] or algorithms.taint & terms.INPUT
    )
    is_forgeable |= any(each.kind == "attr" and each.parts[0].kind == "input" for each in terms.present(key))
    tests = [TRUE if is_forgeable else verifying.verified("token's signature", key)]
    tests.append(
        verifying.checked(
            logic.negate(conditions.truth(option(options, "ignoreExpiration"))), "the token's expiry is checked"
        )
    )
    for name in ("audience", "issuer", "subject", "maxAge"):
        tests.append(verifying.checked(int(option(options, name) is not NONE), f"the token's {name} is checked"))
    return reduce(logic.both, tests), terms.computed(
        "claims", requests.part("header")
    ) if is_forgeable else verifying.claims()


def _given_back(m: Machine, holds: Formula, value: Term, callback: Term) -> Term:
    """By a callback if there is one, and else by a throw."""
    if not is_function(callback):
        m.require(holds, m.new(libraries.library("JsonWebTokenError")))
        return value
    failure = m.new(libraries.library("JsonWebTokenError"))
    return calls.call(m, callback, [terms.choose(holds, NONE, failure), terms.choose(holds, value, NONE)], {})


@hook("jsonwebtoken jose @nestjs/jwt", "verify verifyAsync jwtVerify")
def _verify(m: Machine, call: Call) -> Term:
    is_nest = call.origin.startswith("@nestjs")
    options = builtins.merged(m, world.of(m).nest.verify_options, call.get(1)) if is_nest else call.get(2)
    holds, claims = token(const("the module's") if is_nest else call.get(1), options)
    value = terms.mapping({"payload": claims}) if call.name == "jwtVerify" else claims
    return _given_back(m, holds, value, call.arguments[-1] if len(call.arguments) > 2 else NONE)


def _built_from(token: Term) -> Term:
    while token.kind in ("call", "attr"):
        token = token.parts[0]
    return libraries.made_with(token).get(0)


@hook("jsonwebtoken jose @nestjs/jwt", "sign signAsync")
def _sign(m: Machine, call: Call) -> None:
    is_nest = call.origin.startswith("@nestjs")
    key = option(call.get(1), "secret", UNKNOWN) if is_nest else call.get(int(call.origin.startswith("jsonwebtoken")))
    if plain(key, True) and not key.taint & terms.INPUT:
        notes.add(m, notes.Note(notes.SIGNED, libraries.opaque(call)))
        is_built = call.origin.startswith("jose")  # as `new SignJWT(claims).setExpirationTime(…).sign(key)`
        sign(m, _built_from(call.receiver) if is_built else call.get(0))


@hook("jsonwebtoken jose @nestjs/jwt jwt-decode", "decode decodeJwt jwtDecode jwt-decode")
def _unverified(m: Machine, call: Call) -> Term:
    return terms.computed("claims", call.get(0))


def _express_jwt(m: Machine, arguments: list[Term], keywords: Keywords) -> Term:
    options, *_, go_on = arguments
    holds, claims = token(option(options, "secret"), options)
    m.require(
        logic.either(holds, logic.negate(conditions.truth(option(options, "credentialsRequired", YES)))), web.denied(m)
    )
    for name in (
        (plain(option(options, "requestProperty")),) if plain(option(options, "requestProperty")) else ("auth", "user")
    ):
        web.user(m, name, terms.choose(holds, claims, NONE))
    return calls.call(m, go_on, [], {})


@hook("express-jwt", "expressjwt express-jwt")
def _jwt_middleware(m: Machine, call: Call) -> Term:
    return partial(calls.native(_express_jwt), call.get(0))


def _done(m: Machine, arguments: list[Term], keywords: Keywords) -> Term:
    error, found, *_ = (*arguments, NONE, NONE)
    m.set_field(_DONE, "user", terms.choose(conditions.truth(error), NONE, found))
    return found


DONE = terms.lasting(calls.native(_done))


def strategy(m: Machine, package: str, options: Term, verify: Term) -> Term:
    """The user that one of Passport's strategies finds, or none. `verify` calls back, or else returns it."""
    holds, body = (
        conditions.atom(f"{package or 'the strategy'} verifies the caller", facts.CREDENTIAL),
        requests.part("body"),
    )
    given = [UNKNOWN, UNKNOWN, verifying.claims()]
    if package == "passport-jwt":
        key = option(options, "secretOrKey", option(options, "secretOrKeyProvider"))
        holds, claims = token(
            key, terms.mapping(terms.named(options) | terms.named(option(options, "jsonWebTokenOptions")))
        )
        given = [claims]
    elif package == "passport-local":
        names = (plain(option(options, f"{each}Field"), each) or each for each in ("username", "password"))
        holds, given = TRUE, [conditions.attribute(body, str(each)) for each in names]
    elif package in ("passport-http-bearer", "passport-headerapikey"):
        holds, given = TRUE, [conditions.attribute(requests.part("header"), "authorization")]
    first = [requests.request()] * (
        conditions.truth(option(options, "passReqToCallback", const(package == "passport-custom"))) == TRUE
    )

    def verified() -> Term:
        m.set_field(_DONE, "user", terms.ABSENT)
        returned = calls.call(m, verify, [*first, *given, DONE], {})
        called = m.field(_DONE, "user") or terms.ABSENT
        return terms.spread(called, lambda each: returned if each is terms.ABSENT else each)

    return m.fork(((holds, verified), (logic.negate(holds), lambda: NONE)))


def usual_name(package: str) -> str:
    """By which Passport knows a strategy that the app doesn't name."""
    return re.sub(r"^passport-(http-)?|(?<=\w)-oauth\d*$|(?<=hub)2$", "", package)


@hook("passport", "use")
def _use(m: Machine, call: Call) -> Term:
    package = libraries.package(made := call.arguments[-1] if call.arguments else NONE)
    world.of(m).strategies[plain(call.get(0)) or usual_name(package)] = made
    return libraries.library("passport")


def user_by(m: Machine, names: Term) -> Term:
    """Of the first of these strategies that finds one."""
    found = NONE
    for name in terms.items(names) or [names]:
        made = world.of(m).strategies.get(plain(name), NONE)

        def tried(name: Term = name, made: Term = made) -> Term:
            if made.kind == "partial":
                return calls.call(m, made, [], {})
            if made.kind != "object":
                m.blind("unread-verifier", f"passport.{plain(name)}", "no strategy of this name was seen")
                return signed_in()
            given = libraries.made_with(made).arguments
            return strategy(m, libraries.package(made), given[0] if len(given) > 1 else NONE, (NONE, *given)[-1])

        has = conditions.truth(found)
        found = m.fork(((has, lambda found=found: found), (logic.negate(has), tried)))  # type: ignore[misc]
    return found


def _authenticate(m: Machine, arguments: list[Term], keywords: Keywords) -> Term:
    names, callback, *_, go_on = arguments
    found = user_by(m, names)
    if is_function(callback):
        return calls.call(m, callback, [NONE, found, terms.choose(conditions.truth(found), NONE, UNKNOWN)], {})
    m.require(conditions.truth(found), web.denied(m))
    web.user(m, "user", m.narrowed(found))
    return calls.call(m, go_on, [], {})


def _session(m: Machine, arguments: list[Term], keywords: Keywords) -> Term:
    web.user(m, "user", signed_in())
    return calls.call(m, chain.NEXT, [], {})


@hook("passport", "authenticate session")
def _passport(m: Machine, call: Call) -> Term:
    if "session" in (call.name, plain(call.get(0))):
        return calls.native(_session)
    return partial(calls.native(_authenticate), call.get(0), call.arguments[-1] if len(call.arguments) > 1 else NONE)


@hook("next-auth", "getServerSession unstable_getServerSession getSession getToken")
def _of_next_auth(m: Machine, call: Call) -> Term:
    return signed_in(verifying.claims()) if call.name == "getToken" else of_the_caller()


def _with_auth(m: Machine, arguments: list[Term], keywords: Keywords) -> Term:
    inner, options, *given = arguments
    found = signed_in(verifying.claims()) if options is not NO else of_the_caller()
    if options is not NO:
        allows = option(option(options, "callbacks"), "authorized")
        asked = terms.mapping({"token": found, "req": requests.request()})
        m.require(conditions.truth(calls.call(m, allows, [asked], {}) if is_function(allows) else found), web.denied(m))
    web.user(m, "auth", found)
    web.user(m, "nextauth", terms.mapping({"token": found}))
    return calls.call(m, inner, given, {}) if is_function(inner) else NONE


@hook("next-auth", "withAuth auth next-auth")
def _wrapping(m: Machine, call: Call) -> Term | None:
    first = call.get(0)
    if call.name == "next-auth" and first.kind != "request":
        return None
    if call.name == "next-auth" and (call.callee.kind == "call" or call.get(2) is not NONE):  # and not its middleware
        return next_auth.serve(m, libraries.made_with(call.callee).get(0, default=call.get(2)))
    if call.name == "auth" and not is_function(first):
        return of_the_caller()
    options = NO if call.name == "auth" else call.get(1) if is_function(first) else first
    made = partial(calls.native(_with_auth), first, options)
    return calls.call(m, made, [], {}) if first.kind == "request" else made


@hook("stripe", "constructEvent constructEventAsync parseThinEvent parseEventNotification")
@hook("svix standardwebhooks @upstash/qstash", "verify")
def _webhook(m: Machine, call: Call) -> Term:
    key = libraries.made_with(call.receiver).get(0, default=UNKNOWN) if call.name == "verify" else call.get(2)
    m.require(verifying.verified("webhook's signature", key), m.new(libraries.library("SignatureError")))
    return YES if "qstash" in call.origin else requests.part("body", is_raw=False)


@hook("stripe", "retrieve")
def _checkout(m: Machine, call: Call) -> Term | None:
    """Asking Stripe about a session shows as much as its webhook does."""
    if not call.origin.endswith("checkout.sessions.retrieve") or not call.get(0).taint & terms.INPUT:
        return None
    session = outside.unhooked(m, call)
    is_paid = conditions.atom("Stripe confirms that the checkout is paid", facts.CREDENTIAL)
    other = terms.choose(conditions.atom("the checkout is free"), const("no_payment_required"), const("unpaid"))
    return terms.mapping({"payment_status": terms.choose(is_paid, const("paid"), other), "**": session})


@hook("@simplewebauthn/server", "generateAuthenticationOptions")
def _challenge(m: Machine, call: Call) -> Term | None:
    if option(call.get(0), "challenge") is not NONE:
        return None
    drawn = libraries.opaque(Call(libraries.library(f"{call.origin}.challenge"), [], {}))
    m.emit(EFFECT, Happening(facts.ENTROPY, excuses.CHALLENGE, "", drawn))
    return terms.mapping({"challenge": drawn, "**": libraries.opaque(call)})


@hook("@simplewebauthn/server", "verifyAuthenticationResponse")
def _passkey(m: Machine, call: Call) -> Term:
    holds = conditions.atom("the passkey's signature is verified", facts.CREDENTIAL)
    return terms.mapping({"verified": terms.boolean(holds), "**": terms.computed("passkey")})


@hook("crypto", "verify")
def _signed(m: Machine, call: Call) -> Term | None:
    """Either `createVerify(...).verify(key, signature)` or `verify(algorithm, data, key, signature)`."""
    key = call.get(2 if len(call.arguments) > 3 else 0)
    return None if key.taint & terms.RAW else terms.boolean(verifying.verified("request's signature", key))


@hook("crypto", "timingSafeEqual")
def _compare(m: Machine, call: Call) -> Term:
    return terms.boolean(conditions.matches_secret(call.get(0), call.get(1)))


@hook(f"crypto {GLOBAL}", "createHmac createHash digest")
def _digest(m: Machine, call: Call) -> Term:
    given = [call.receiver, *call.arguments[1:]]
    return terms.computed(
        "digest", *(each for each in given if each.taint), adds=terms.SECRET * (call.name == "createHmac")
    )


@hook(promises.HASHERS, "compare compareSync verify verifySync")
def _password(m: Machine, call: Call) -> Term:
    holds = terms.boolean(
        verifying.password_matches(m, call.get(int("argon2" not in call.origin))) if call.arguments else FALSE
    )
    return calls.call(m, call.get(2), [NONE, holds], {}) if is_function(call.get(2)) else holds
