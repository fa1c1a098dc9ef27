"""Libraries that verify: tokens, signatures and passwords."""

import re
from functools import reduce

from sparda import facts
from sparda.logic import FALSE, TRUE, Formula
from sparda.python import catalog
from sparda.python.catalog import hook
from sparda.resolver import conditions, libraries, rows, terms, verifying
from sparda.resolver.machine import Call, Machine
from sparda.resolver.terms import NONE, Term, const, logic, plain

_REGISTERED = {"exp": "expiry", "aud": "audience", "iss": "issuer", "sub": "subject"}
_JOSE_POSITIONS = {"aud": 4, "iss": 5, "sub": 6}


@hook("jwt jose", "decode decode_complete")
def _decode(m: Machine, call: Call) -> Term | None:
    if ".encode." in call.origin:
        return None  # the bytes of a new token
    token, options, is_jose = call.get(0, "jwt", "token"), call.get(3, "options"), call.origin.startswith("jose")
    stated = terms.named(libraries.made_with(call.receiver).get(0, "options")) | terms.named(options)

    def is_on(name: str, default: Formula) -> Formula:
        if options is not NONE and options.kind != "dict":
            return conditions.truth(terms.computed(name, options))
        value = stated.get(name, terms.ABSENT)
        return conditions.over(value, lambda each: default if each is terms.ABSENT else conditions.truth(each))

    signed = is_on("verify_signature", conditions.truth(call.get(None, "verify", default=terms.YES)))  # PyJWT 1's
    algorithms = [(libraries.text_of(each) or "").lower() for each in terms.items(call.get(2, "algorithms"))]
    is_forgeable = "none" in algorithms or call.get(2, "algorithms").taint & terms.INPUT
    is_verified = FALSE if is_forgeable else signed
    tests = [logic.either(logic.negate(is_verified), verifying.verified("token's signature", call.get(1, "key")))]
    for claim, word in _REGISTERED.items():
        if claim == "exp" or call.get(_JOSE_POSITIONS[claim] if is_jose else None, word) is not NONE:
            tests.append(
                verifying.checked(
                    is_on(f"verify_{claim}", TRUE if is_jose else signed), f"the token's {word} is checked"
                )
            )
    if is_jose:
        required = [name for name in stated if name.startswith("require_")]
        tests += [
            verifying.checked(is_on(name, FALSE), f"the token has {const(name.partition('_')[2])}") for name in required
        ]
    else:
        tests += [verifying.checked(TRUE, f"the token has {each}") for each in terms.items(stated.get("require"))]
    m.require(reduce(logic.both, tests), libraries.library(f"{call.origin.partition('.')[0]}.InvalidTokenError"))
    found = terms.choose(is_verified, verifying.claims(), token if token.taint else terms.computed("claims", token))
    if call.name == "decode_complete":
        return terms.mapping({"payload": found, "header": libraries.opaque(call), "signature": libraries.opaque(call)})
    return found


@hook("jwt jose", "encode")
@hook("itsdangerous django", "dumps sign sign_object make_token")
@hook("flask_jwt_extended", "create_access_token create_refresh_token")
def _sign(m: Machine, call: Call) -> Term | None:
    if call.origin.startswith("django") and not re.search("signing|tokens", call.origin):
        return None
    return verifying.signed(call) if call.values else None


@hook("jose", "get_unverified_claims")
def _unverified(m: Machine, call: Call) -> Term:
    return call.get(0)


@hook("itsdangerous django", "loads unsign unsign_object")
@hook("itsdangerous", "validate verify_signature loads_unsafe")
def _unsign(m: Machine, call: Call) -> Term | None:
    if call.origin.startswith("itsdangerous"):
        key = libraries.made_with(call.receiver).get(0, "secret_key", default=const("django"))
        # A serializer without timestamps takes `max_age` and ignores it.
        age = call.get(1, "max_age") if "Time" in call.origin and call.name != "verify_signature" else NONE
    else:
        key, age = const("django"), call.get({"loads": 4, "unsign": 1}.get(call.name), "max_age")
    is_timed = logic.negate(conditions.equal(age, NONE))
    is_timed = TRUE if is_timed > TRUE else is_timed
    holds = logic.both(
        verifying.verified("signature", key), verifying.checked(is_timed, "the signature's age is checked")
    )
    if call.name == "loads_unsafe":
        return terms.listing([terms.boolean(holds), terms.choose(holds, verifying.claims(), call.get(0, "s"))])
    if call.name in ("validate", "verify_signature"):
        return terms.boolean(holds)
    m.require(holds, libraries.library("itsdangerous.BadSignature"))
    return verifying.claims()


@hook("stripe", "construct_event verify_header parse_event_notification parse_thin_event")
@hook("svix standardwebhooks", "verify")
def _webhook(m: Machine, call: Call) -> Term:
    if call.name == "verify":
        key, is_timed = libraries.made_with(call.receiver).get(0, "whsecret"), True
    else:
        tolerance = call.get(3, "tolerance", default=const(call.name != "verify_header"))
        key, is_timed = call.get(2, "secret"), bool(plain(tolerance, True))
    m.require(
        logic.both(
            verifying.verified("webhook's signature", key),
            verifying.checked(int(is_timed), "the webhook's age is checked"),
        ),
        libraries.library("stripe.SignatureVerificationError"),
    )
    return terms.make("input", "body", adds=terms.INPUT)


@hook("hmac secrets django werkzeug", "compare_digest constant_time_compare safe_str_cmp")
def _compare(m: Machine, call: Call) -> Term:
    return terms.boolean(conditions.matches_secret(call.get(0), call.get(1)))


@hook("hmac", "new digest HMAC hexdigest")
@hook("hashlib", "sha1 sha256 sha512 md5 blake2b digest hexdigest")
def _digest(m: Machine, call: Call) -> Term:
    """However it is spelt, it depends on its key and on the part of the request that it covers."""
    if call.name.endswith("digest") and not call.arguments:
        return call.receiver
    parts = [each for value in call.values for each in terms.inside(value)]
    inputs = [each for each in parts if each.kind in ("input", "config", "row", "caller")]
    inputs = inputs or list(filter(catalog.is_random, parts))  # a new token, which is stored by its hash
    taint = reduce(int.__or__, (value.taint for value in call.values), 0)
    return terms.computed(
        "digest",
        *dict(sorted({repr(each): each for each in inputs}.items())).values(),
        adds=taint & terms.SECRET | terms.SECRET * call.origin.startswith("hmac"),
    )


@hook("passlib pwdlib argon2", "verify verify_and_update")
@hook("bcrypt werkzeug flask_bcrypt django", "checkpw check_password_hash check_password")
def _password(m: Machine, call: Call) -> Term:
    is_hash_first = call.name == "check_password_hash" or call.origin.startswith("argon2")
    stored = (
        call.receiver
        if rows.model_of(call.receiver)
        else call.get(0 if is_hash_first else 1, "hash", "hashed_password", "pwhash", "encoded")
    )
    holds = verifying.password_matches(m, stored)
    if call.origin.startswith("argon2"):
        m.require(holds, libraries.library("argon2.VerifyMismatchError"))
    return (
        terms.listing([terms.boolean(holds), libraries.opaque(call)])
        if call.name == "verify_and_update"
        else terms.boolean(holds)
    )


@hook("pyotp", "verify")
@hook("django", "check_token")
def _one_time(m: Machine, call: Call) -> Term:
    return terms.boolean(conditions.atom("the one-time code is verified", facts.CREDENTIAL))
