"""The writes that need no guard, such as those by which a caller comes by a credential."""

import functools
import re
from collections.abc import Iterable

from sparda import facts
from sparda.logic import Formula
from sparda.resolver import conditions, notes, rows, terms
from sparda.resolver.machine import Frame, Happening
from sparda.resolver.terms import INPUT, Term, logic

LOGIN, SIGN_UP, DEFAULT_ROW = "login", "sign-up", "default row"
# Of columns and tables. A standing credential is none of these: replacing it locks its holder out.
_ONE_TIME = re.compile(r"token|otp|nonce|(login|reset|verif|confirm|activation|magic)\w*_(code|key|hash|link)", re.I)
_STANDING = re.compile("api|access|refresh|auth_token|session|totp|secret", re.I)
_ITS_LIFE = re.compile("expir|valid_until|(sent|issued|requested)(_at|_on)?$|(token|otp|code)_(created|used)", re.I)


def _is_one_time(name: str) -> bool:
    return bool(_ONE_TIME.search(name)) and not _STANDING.search(name)


def _is_new_id(term: Term) -> bool:
    return term.kind == "attr" and term.parts[1] == "id" and terms.is_new(term.parts[0])


def _is_added(row: Term) -> bool:
    """A row that this request made, one that is found by the id of such a row, or its links to others."""
    if row.kind == "query" and row.parts[2] == "related":
        compared = (each for test in logic.support(row.parts[1]) for each in conditions.atoms[test].operands)
        return any(terms.is_new(part) for each in compared for part in terms.inside(each))
    return terms.is_new(row) or (row.kind == "row" and any(map(_is_new_id, terms.entries(row.parts[1]).values())))


def _is_of_a_new_row(path: Term) -> bool:
    """Nobody's file can be at a path that holds a new id, unless the request has a say in the rest."""
    return all(not each.taint & INPUT and any(map(_is_new_id, terms.inside(each))) for each in terms.present(path))


class Excuses:
    def __init__(
        self, frames: list[Frame], effects: list[Happening], signing_in: frozenset[str], signs_up: bool
    ) -> None:
        self._frames, self._effects, self._signing_in = frames, effects, signing_in
        self._purpose = LOGIN if signing_in else SIGN_UP if signs_up else ""
        self._tallies = {each.target for each in effects if each.op == "insert" and not each.signs_up}
        self._random = {each.row for each in effects if each.kind == facts.ENTROPY and each.row}
        self._recipients = [each.row for each in effects if each.op == "mail" and each.row]

    def of(self, what: Happening, passed: Iterable[Formula]) -> str:
        """`passed` are the conditions on the way to it."""
        if what.op == "insert" and what.row and self._fills_an_empty_table(what.row, passed):
            return DEFAULT_ROW
        if self._purpose and self._is_own(what):
            return self._purpose
        return LOGIN if self._random and self._recipients and self._issues_a_token(what) else ""

    def _fills_an_empty_table(self, row: Term, passed: Iterable[Formula]) -> bool:
        """As a table of settings gets its one row, in which the request has no say."""
        empty = f"{_table(row)} exists", False
        tests = ((conditions.atoms[each].text, holds) for formula in passed for each, holds in logic.forced(formula))
        return (
            empty in tests
            and not terms.mapping(rows.given(row)).taint & INPUT
            and not any(each.value.taint & INPUT for each in self._stores if each.subject is row)
        )

    def _is_own(self, what: Happening) -> bool:
        """Login and sign-up come before any guard. They may add rows, and change those that they add or sign in."""
        if what.kind == facts.FS_WRITE:
            return what.row is not None and _is_of_a_new_row(what.row)
        return what.kind == facts.DB_WRITE and (
            what.op == "insert"
            or what.signs_up
            or (what.row is not None and (_is_added(what.row) or repr(what.row) in self._signing_in))
            or (what.op == "update" and what.target in self._tallies)
        )

    @functools.cached_property
    def _stores(self) -> list[notes.Note]:
        return list(notes.within(self._frames, notes.STORED))

    def _issues_a_token(self, what: Happening) -> bool:
        """A login or a reset by link stores a random token and its life, and mails it to the account's holder."""
        row, is_insert = what.row, what.op == "insert"
        if what.kind != facts.DB_WRITE or row is None or row.kind != "row" or what.op == "delete":
            return False
        if is_insert and not (_is_one_time(what.target) or "reset" in what.target):
            return False
        stores = [
            each
            for each in self._stores
            if set(terms.present(each.value)) - {terms.NONE}  # it is taken back if the mail fails
            and (
                each.subject is row
                if is_insert
                else _table(each.subject) == what.target and not _is_added(each.subject)
            )
        ]
        tokens = [each for each in stores if _is_one_time(each.name) and self._is_random(each.value)]
        return (
            bool(tokens)
            and not any(each.value.taint & INPUT or terms.UNKNOWN in terms.inside(each.value) for each in stores)
            and (is_insert or all(each in tokens or _ITS_LIFE.search(each.name) for each in stores))
            and self._goes_to_the_holder(row)
            and not self._is_answered(tokens)
        )

    def _is_random(self, value: Term) -> bool:
        return all(not self._random.isdisjoint(terms.inside(each)) for each in terms.present(value))

    def _goes_to_the_holder(self, row: Term) -> bool:
        """The request may name the recipient only by what it names the account by."""
        keys = set(map(repr, terms.inside(row)))
        named = (part for each in self._recipients if each.taint & INPUT for part in terms.inside(each, INPUT))
        return all(repr(each) in keys for each in named if each.kind == "attr")

    def _is_answered(self, tokens: list[notes.Note]) -> bool:
        sent = {part for each in notes.within(self._frames, notes.SENT) for part in terms.inside(each.subject)}
        shown = {name for each in self._effects if each.op == "fields" for name in each.target.split("\n")}
        return any(
            each.name in {name.rpartition(".")[2] for name in shown}
            or not sent.isdisjoint(self._random.intersection(terms.inside(each.value)))
            for each in tokens
        )


def _table(row: Term) -> str:
    return model.table if (model := rows.model_of(row)) else ""
