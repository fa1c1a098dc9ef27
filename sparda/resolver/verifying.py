"""The tests that libraries make of tokens, signatures and passwords. Each thing that they check is one of its own."""

import re

from sparda import facts
from sparda.logic import FALSE, TRUE, Formula
from sparda.resolver import conditions, libraries, notes, rows, terms
from sparda.resolver.machine import Call, Machine
from sparda.resolver.terms import CALLER, Term, logic, plain

TOKEN = "signed_token"


def claims() -> Term:
    return terms.make("caller", "token", None, adds=CALLER)


def _key(key: Term) -> str:
    """A key that is written in the code never enters the graph."""
    settings = sorted({each.parts[0] for each in terms.inside(key) if each.kind == "config"})
    return " or ".join(settings) or (
        "a key from the request" if key.taint & terms.INPUT and key.kind != "call" else "the app's key"
    )


def verified(what: str, key: Term) -> Formula:
    if plain(key, True) in ("", None):
        return TRUE
    written = (plain(each.parts[1] if each.kind == "config" else each) for each in terms.present(key))
    has_fallback = key.taint & terms.CONFIG and any(written)
    text = f"the {what} is verified with {_key(key)}{facts.OR_WRITTEN * bool(has_fallback)}"
    return conditions.atom(text, facts.CREDENTIAL)


def signed(call: Call) -> Term:
    """A new token. One that names a person may stand for them, and a response that holds it gives that away."""
    made = libraries.opaque(call)
    about = terms.inside(terms.listing([call.get(0), *(() if call.arguments else call.keywords.values())]))
    return terms.make("op", TOKEN, made, adds=terms.SECRET) if any(map(_is_a_person, about)) else made


def _is_a_person(term: Term) -> bool:
    if term.kind in ("attr", "const"):
        return bool(re.fullmatch(r"(\w+_)?(email|user(name|_id)?)|sub|uid", str(term.parts[-1])))
    return term.kind == "caller" or (term.kind == "row" and bool(terms.PEOPLE.search(term.parts[0].table)))


def checked(holds: Formula, text: str) -> Formula:
    return logic.either(logic.negate(holds), conditions.atom(text, facts.CHECK))


def code_is_accepted() -> Formula:
    return conditions.atom("the provider accepts the authorization code", facts.CREDENTIAL)


def is_exchange(url: Term, fields: dict[str, Term]) -> bool:
    """Whether a post takes the request's code to a token endpoint that the request doesn't choose."""
    return (
        not url.taint & terms.INPUT
        and bool(fields.get("code", terms.NONE).taint & terms.INPUT)
        and (plain(fields.get("grant_type")) == "authorization_code" or "client_secret" in fields)
    )


def password_matches(m: Machine, stored: Term) -> Formula:
    def test(each: Term) -> Formula:
        if each.kind == "const":
            return FALSE  # a dummy hash, which evens out the time
        row = next((part for part in terms.inside(each) if part.kind in ("row", "caller")), each)
        whose = (
            "the caller's"
            if row.taint & CALLER
            else f"a row of {model.table}'s"
            if (model := rows.model_of(row))
            else "the"
        )
        text = f"{whose} password matches"
        notes.add(m, notes.Note(notes.PASSWORD, row, text))
        return conditions.atom(text, facts.CREDENTIAL, "password")

    return conditions.over(stored, test)
