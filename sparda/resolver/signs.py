"""Knows the tests that may protect though they don't name the caller: of an address, a code, or an echoed value."""

import re

from sparda.resolver import terms
from sparda.resolver.terms import CALLER, CONFIG, DERIVED, HEADER, INPUT, NONE, ROW, SECRET, Term

_ADDRESS = re.compile("ips?|remote_?addr(ess)?|client", re.I)
_FORWARDED = re.compile(r"x-(\w+-)?forwarded-for|(x-real|[\w-]+-(client|connecting))-ip|remote-addr")
_VERIFIES = re.compile("check|verif|valid")
_ECHOED = re.compile(r"(?i)(request\.cookie|session)\.([\w-]*[_-]|oauth)?(state|nonce|[cx]srf)")


def _is_an_address(term: Term) -> bool:
    fields = (
        each
        for each in terms.inside(term, HEADER | terms.REQUEST)
        if each.kind == "attr" and each.taint & (HEADER | terms.REQUEST)
    )
    return any((_FORWARDED if each.taint & HEADER else _ADDRESS).fullmatch(each.parts[1]) for each in fields)


def lists_addresses(relation: str, *operands: Term) -> bool:
    """Whether a test seeks the peer's address among some that the code or its settings state."""
    if relation == "truth":
        callee = operands[0].parts[0] if operands[0].kind == "call" else NONE
        is_prefix = callee.kind == "attr" and callee.parts[1].lower() == "startswith"
        return is_prefix and lists_addresses("==", callee.parts[0], operands[0].parts[1])
    own = [each for each in operands if each.taint & ~(CONFIG | SECRET)]
    return relation in ("==", "in") and len(own) == 1 and not own[0].taint & (ROW | CALLER) and _is_an_address(own[0])


def checks_a_code(term: Term) -> bool:
    """A library's verdict on the request and a stored secret, as of a second factor."""
    term = term.parts[0] if term.kind == "attr" else term
    if term.kind != "call" or not (term.taint & INPUT and term.taint & SECRET and term.taint & (ROW | DERIVED)):
        return False
    callee = term.parts[0]
    return terms.root(callee).kind == "library" and bool(_VERIFIES.match(str(callee.parts[-1]).rpartition(".")[2]))


def is_echoed(one: Term, other: Term) -> bool:
    """As OAuth's `state` is from a cookie or the session, to show that this browser began the exchange."""
    pairs = (one, other), (other, one)
    return any(given.taint & (INPUT | ROW | CALLER) == INPUT and _ECHOED.match(repr(kept)) for given, kept in pairs)
