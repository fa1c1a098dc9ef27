"""Libraries that keep the caller's session, other than NextAuth and Passport."""

from sparda.node import web
from sparda.node.catalog import hook, option
from sparda.resolver import conditions, libraries, requests, terms, verifying
from sparda.resolver.machine import REDIRECT, Call, Machine
from sparda.resolver.terms import NONE, YES, Term, const, logic

_SUPABASE = "@supabase/supabase-js @supabase/ssr @supabase/auth-helpers-nextjs"


def signed_in(value: Term | None = None) -> Term:
    return terms.choose(conditions.authenticated(), value or requests.caller(None), NONE)


def of_the_caller() -> Term:
    return signed_in(terms.mapping({"user": requests.caller(None)}))


@hook("@clerk/nextjs @clerk/express", "auth getAuth currentUser")
def _of_clerk(m: Machine, call: Call) -> Term:
    own = {"userId": signed_in(conditions.attribute(requests.caller(None), "id")), "**": signed_in(verifying.claims())}
    return signed_in() if call.name == "currentUser" else terms.mapping(own)


@hook("better-auth @auth0/nextjs-auth0", "getSession")
def _session(m: Machine, call: Call) -> Term:
    return of_the_caller()


@hook("lucia", "validateSession")
def _of_lucia(m: Machine, call: Call) -> Term:
    session = {"userId": conditions.attribute(requests.caller(None), "id"), "**": terms.computed("the session")}
    return terms.mapping({"user": signed_in(), "session": signed_in(terms.mapping(session))})


@hook("iron-session", "getIronSession")
def _of_iron_session(m: Machine, call: Call) -> Term:
    return web.SESSION


@hook("@kinde-oss/kinde-auth-nextjs", "getUser isAuthenticated")
def _of_kinde(m: Machine, call: Call) -> Term:
    return signed_in() if call.name == "getUser" else terms.boolean(conditions.authenticated())


@hook("@workos-inc/authkit-nextjs", "withAuth")
def _of_workos(m: Machine, call: Call) -> Term:
    if option(call.get(0), "ensureSignedIn") is YES:
        m.require(conditions.authenticated(), web.response(m, NONE, const(REDIRECT)))
    return terms.mapping({"user": signed_in(), "**": signed_in(verifying.claims())})


@hook("firebase-admin", "verifyIdToken verifySessionCookie", is_whole=False)
def _of_firebase(m: Machine, call: Call) -> Term:
    m.require(conditions.authenticated(), m.new(libraries.library("FirebaseAuthError")))
    return verifying.claims()


@hook("google-auth-library", "verifyIdToken getPayload", is_whole=False)
def _of_google(m: Machine, call: Call) -> Term:
    if call.name == "getPayload":
        return verifying.claims()
    is_for_the_app = verifying.checked(
        int(option(call.get(0), "audience") is not NONE), "the token's audience is checked"
    )
    m.require(logic.both(conditions.authenticated(), is_for_the_app), m.new(libraries.library("Error")))
    return libraries.opaque(call)


@hook(_SUPABASE, "getUser getClaims getSession", is_whole=False)
def _of_supabase(m: Machine, call: Call) -> Term:
    """`getSession` only reads a cookie, which anyone can write."""
    if call.name == "getSession":
        return terms.mapping({"data": terms.mapping({"session": terms.computed("claims", requests.part("cookie"))})})
    error = terms.choose(conditions.authenticated(), NONE, m.new(libraries.library("AuthError")))
    user, claims = terms.mapping({"user": signed_in()}), signed_in(terms.mapping({"claims": verifying.claims()}))
    return terms.mapping({"data": user if call.name == "getUser" else claims, "error": error})
