"""The columns that say who may do what, and whether a write lets the request decide them."""

import re
from collections.abc import Collection

from sparda import facts
from sparda.logic import Formula
from sparda.resolver import accounts, conditions, terms
from sparda.resolver.machine import EFFECT, Happening, Keywords, Machine
from sparda.resolver.terms import CALLER, DERIVED, INPUT, RAW, ROW, Term, logic

PRIVILEGE = re.compile(
    r"(^|_)(roles?|admin|superuser|staff|permissions?|level)$"
    r"|^(owner|user|author|creator|created_by|seller|buyer|sender|tenant|account|org|organi[sz]ation)$"
)
_STANDING = re.compile(r"(is_|email_)?(approved|featured|verified|banned|premium|trusted|paid)(_at)?|credits")


def is_a_promotion(name: str, value: Term) -> bool:
    is_flag = value is terms.YES and re.fullmatch("(is_?)?(admin|staff|superuser)", name)
    return bool(is_flag) or (name == "role" and str(terms.plain(value)).lower() in ("admin", "superadmin"))


@terms.memo
def settable(value: Term) -> frozenset[str] | None:
    """The fields of the request that get through every schema on the way. None if there is no schema."""
    if not (outermost := next(filter(terms.is_settable, terms.inside(value, INPUT)), None)):
        return None
    source, names = outermost.parts[1], frozenset(map(terms.plain, outermost.parts[2].parts))
    stated = terms.named(source)
    inner = settable(stated.get("**", source)) if terms.is_settable(stated.get("**", source)) else None
    return names if inner is None else names & (inner | stated.keys())


def _is_raw(spread: Term) -> bool:
    whole = spread.parts[1] if terms.is_settable(spread) else spread
    return whole.kind in ("input", "attr") and whole.taint & (RAW | ROW | CALLER | DERIVED) == RAW


def _is_decided(name: str, value: Term) -> bool:
    return any(is_a_promotion(name, each) or terms.is_asked_for(each) for each in terms.present(value))


def _gives_standing(table: str, name: str) -> bool:
    return bool(_STANDING.fullmatch(name) or (name == "plan" and accounts.holds_accounts(table)))


def of(table: str, changes: Keywords, more: Collection[str] = ()) -> tuple[str, ...]:
    """Those that the request decides or raises. A framework may know `more`."""
    names = [name for name, value in changes.items() if name != "**" and _is_decided(name, value)]
    if rest := changes.get("**"):
        names += (each for each in settable(rest) or () if each not in changes)
        names += [facts.ANY_COLUMN, facts.ANY_VALUE] * _is_raw(rest)
    known, named = (facts.ANY_COLUMN, facts.ANY_VALUE, *more), {name.removesuffix("_id") for name in names}
    return tuple(
        sorted(name for name in named if name in known or PRIVILEGE.search(name) or _gives_standing(table, name))
    )


def note(m: Machine, what: Happening, values: Keywords, formula: Formula) -> None:
    """To set a role or an owner may take more than the write does, and then that is a protection of its own."""
    for name, value in values.items():
        if (own := name.removesuffix("_id")) in what.grants:
            is_asked = conditions.over(value, lambda each: int(bool(each.taint & INPUT)))
            grant = Happening(facts.RESPONSE, facts.GRANT, f"{what.target}.{own}", scope=what.scope)
            m.emit(EFFECT, grant, logic.both(formula, is_asked))
