"""What an app puts into the tokens and sessions that it hands out."""

import re

from sparda import facts
from sparda.node.catalog import snake
from sparda.resolver import granting, terms
from sparda.resolver.machine import EFFECT, Happening, Machine
from sparda.resolver.terms import Term, logic

_NAMES_THE_CALLER = re.compile(r"\*\*|sub|email|(user_|actor_)?id")


def _chosen(claims: Term, depth: int = 0) -> set[str]:
    """Those that say who calls or what they may do, and that the request decides or that make anyone an admin."""
    found = set[str]()
    for held, each in terms.arms(claims):
        for name, value in (terms.named(each) if each.kind == "dict" else {"**": each}).items():
            name = snake(name)
            if name == "user" and depth < 2:
                found |= _chosen(value, depth + 1)
            elif _NAMES_THE_CALLER.fullmatch(name) or granting.PRIVILEGE.search(name.removesuffix("_id")):
                for where, one in terms.arms(value):
                    is_for_anyone = granting.is_a_promotion(name, one) and not logic.marked[logic.both(held, where)]
                    if is_for_anyone or terms.is_asked_for(one):
                        found.add(name.replace("**", facts.ANY_COLUMN))
    return found


def issue(m: Machine, way: str, claims: Term) -> None:
    m.emit(EFFECT, Happening(facts.RESPONSE, "session", way, grants=tuple(sorted(_chosen(claims)))))


def sign(m: Machine, claims: Term) -> None:
    """A token that is made for the caller may not come to name whom the request likes. An invitation names both."""
    named = {snake(name): value for name, value in terms.named(claims).items()}
    ids = [value for name, value in named.items() if _NAMES_THE_CALLER.fullmatch(name) and value.taint & terms.CALLER]
    is_an_invitation = ids and "email" in named and named["email"] not in ids
    if (chosen := _chosen(claims) - ({"email"} if is_an_invitation else set())) or ids:
        m.emit(EFFECT, Happening(facts.RESPONSE, facts.CLAIMS, "token", grants=tuple(sorted(chosen))))


def keep(m: Machine, name: str, value: Term) -> None:
    """In the session, under a name that speaks of the caller."""
    is_whole = any(each.kind in ("dict", "input") for each in terms.present(value))
    chosen = _chosen(value if is_whole else terms.mapping({name: value}))
    if chosen or value.taint & (terms.CALLER | terms.ROW):
        m.emit(EFFECT, Happening(facts.RESPONSE, facts.CLAIMS, "session", grants=tuple(sorted(chosen))))
