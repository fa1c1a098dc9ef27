"""The writes that need no guard, such as those by which a caller comes by a credential."""

import functools
import re
from collections.abc import Iterable, Iterator

from sparda import facts
from sparda.logic import TRUE, Formula
from sparda.resolver import caching, conditions, folding, granting, lookups, notes, rows, terms
from sparda.resolver.machine import Frame, Happening
from sparda.resolver.terms import INPUT, Term, logic

LOGIN, SIGN_UP, DEFAULT_ROW, CACHE = "login", "sign-up", "default row", "cache"
# Of columns and tables. A standing credential is none of these: replacing it locks its holder out.
_ONE_TIME = re.compile(r"token|otp|nonce|(login|reset|verif|confirm|activation|magic)\w*_(code|key|hash|link)", re.I)
_STANDING = re.compile("api|access|refresh|auth_token|session|totp|secret", re.I)
_ITS_LIFE = re.compile("expir|valid_until|(sent|issued|requested)(_at|_on)?$|(token|otp|code)_(created|used)", re.I)
_SPENT = re.compile("(is_)?(used|revoked|consumed|invalidated)(_at)?")
CHALLENGE = "challenge"  # the op of drawing one for a passkey


def _is_one_time(name: str) -> bool:
    return bool(_ONE_TIME.search(name)) and not _STANDING.search(name)


def _is_spent(stored: notes.Note) -> bool:
    return bool(_SPENT.fullmatch(stored.name)) and conditions.truth(stored.value) == TRUE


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


def _sources(value: Term) -> Iterator[Term]:
    """The fields of the request, the stored rows and the unknowns that a value is made of, but not through new rows."""
    waiting, seen = [value], {value}
    while waiting:
        term = waiting.pop()
        is_field = term.kind == "attr" and term.parts[0].kind == "input"
        if is_field or term is terms.UNKNOWN or term.kind in ("input", "query", "caller"):
            yield term
        elif not terms.is_new(term):
            yield from [term] * (term.kind == "row")
            waiting += (found := {part for part in term.parts if type(part) is Term} - seen)
            seen |= found


def _as_sought(value: Term) -> Term:
    """The column by which a row was found holds what was sought."""
    is_column = value.kind == "attr" and value.parts[0].kind == "row"
    return terms.named(value.parts[0].parts[1]).get(value.parts[1], value) if is_column else value


def _asked(*values: Term) -> set[str]:
    return {repr(each) for value in values for each in _sources(value) if each.kind != "row"}


class Excuses:
    def __init__(
        self, frames: list[Frame], effects: list[Happening], signing_in: frozenset[str], signs_up: bool
    ) -> None:
        self._frames, self._effects, self._signing_in = frames, effects, signing_in
        self._purpose = LOGIN if signing_in else SIGN_UP if signs_up else ""
        self._tallies = {each.target for each in effects if each.op == "insert" and not each.signs_up}
        self._random = {each.row for each in effects if each.kind == facts.ENTROPY and each.row}
        self._challenges = {each.row for each in effects if each.kind == facts.ENTROPY and each.op == CHALLENGE}
        self._recipients = [each.row for each in effects if each.op == "mail" and each.row]

    def of(self, what: Happening, passed: list[Formula]) -> str:
        """`passed` are the conditions on the way to it."""
        if what.op == "insert" and what.row and self._fills_an_empty_table(what, what.row, passed):
            return DEFAULT_ROW
        if what.target == facts.UNKNOWN_TABLE and what.row and what.op in caching.SETS:
            return CACHE * (not what.has_input and repr(what.row) in caching.served(self._frames))
        if self._purpose and self._is_own(what) and not self._makes_anyone_an_admin(what, passed):
            return self._purpose
        if what.kind != facts.DB_WRITE or what.row is None:
            return ""
        if self._accounts and self._sets_up_an_account(what, what.row):
            return SIGN_UP
        if self._challenges and self._keeps_a_challenge(what, what.row):
            return LOGIN
        is_mailed = self._recipients and (self._issues_a_token(what) or self._withdraws_a_token(what, what.row))
        return LOGIN if is_mailed else ""

    def _fills_an_empty_table(self, what: Happening, row: Term, passed: Iterable[Formula]) -> bool:
        """As a table of settings gets its one row, in which the request has no say."""
        if what.has_input or terms.mapping(rows.given(row)).taint & INPUT:
            return False
        empty = f"{_table(row)} exists", False
        tests = ((conditions.atoms[each].text, holds) for formula in passed for each, holds in logic.forced(formula))
        return empty in tests and (
            what.commits or not any(each.value.taint & INPUT for each in self._stores if each.subject is row)
        )

    def _makes_anyone_an_admin(self, what: Happening, passed: list[Formula]) -> bool:
        """Unless a test of the whole table comes first, as of whether it is empty."""
        if not (what.signs_up and what.grants and self._purpose == SIGN_UP):
            return False
        whole = re.compile(rf"\b{re.escape(what.target)}\b(?![.\[])")
        tested = (at for each in passed for at in folding.tests_in(each) | folding.forgotten_in(each))
        is_admin = any(granting.is_a_promotion(each.name, each.value) for each in self._stored_by(what))
        return is_admin and not any(whole.search(conditions.atoms[at].text) for at in tested)

    def _is_own(self, what: Happening) -> bool:
        """Login and sign-up come before any guard. They may add rows, and change those that they add or sign in."""
        if what.kind == facts.FS_WRITE:
            return what.row is not None and _is_of_a_new_row(what.row)
        return what.kind == facts.DB_WRITE and (
            what.op == "insert"
            or what.signs_up
            or (what.row is not None and (_is_added(what.row) or self._may_sign_in(what.row)))
            or (what.op == "update" and what.target in self._tallies)
        )

    def _may_sign_in(self, row: Term) -> bool:
        """A long function forgets which row it is given, and what it finds one by."""
        if (text := repr(row)) in self._signing_in:
            return True
        unknown = rf"{re.escape(text)}\[\w+={terms.UNKNOWN!r}\]"
        return row.kind == "row" and any(re.fullmatch(unknown, each) for each in self._signing_in)

    @functools.cached_property
    def _stores(self) -> list[notes.Note]:
        return list(notes.within(self._frames, notes.STORED))

    @functools.cached_property
    def _signed(self) -> set[Term]:
        return {each.subject for each in notes.within(self._frames, notes.SIGNED)}

    @functools.cached_property
    def _sent(self) -> set[Term]:
        sent = (*notes.within(self._frames, notes.SENT), *notes.within(self._frames, notes.HANDED))
        return {part for each in sent for part in terms.inside(each.subject)}

    def _stored_by(self, what: Happening) -> list[notes.Note]:
        return [
            each
            for each in self._stores
            if set(terms.present(each.value)) - {terms.NONE}  # it is taken back if the mail fails
            and (
                each.subject is what.row
                if what.op == "insert"
                else _table(each.subject) == what.target and not _is_added(each.subject)
            )
        ]

    @functools.cached_property
    def _accounts(self) -> set[Term]:
        """Those that the route adds, and for which it gives the caller a signed token or a session."""
        added = (each for each in self._effects if each.op == "insert" and terms.PEOPLE.search(each.target))
        return {each.row for each in added if each.row and self._is_given_away(each.row) and not self._grants(each)}

    def _is_given_away(self, row: Term) -> bool:
        key = conditions.attribute(row, "id")
        if key.kind == "const" or _asked(key) or not (self._signed or self._sessions):
            return False
        naming = [each for each in (*self._signed & self._sent, *self._sessions) if key in terms.inside(each)]
        naming += (each for each in self._sessions if row in terms.present(each))
        # One that may name a stored account instead lets anyone in as its holder.
        return bool(naming) and all(_table(part) != _table(row) for each in naming for part in _sources(each))

    @functools.cached_property
    def _sessions(self) -> list[Term]:
        return [each.subject for each in notes.within(self._frames, notes.HANDED) if each.name == "session"]

    def _grants(self, what: Happening) -> bool:
        """Whether it makes an admin, or the request chooses a role or what the account belongs to."""
        chosen = list[str]()
        for each in (each for each in self._stores if each.subject is what.row):
            if granting.is_a_promotion(each.name, each.value):
                return True
            if each.name == "**" and _asked(each.value):
                if each.value.taint & terms.RAW or not terms.is_settable(each.value):
                    return True
                chosen += map(terms.plain, each.value.parts[2].parts)
            elif _asked(each.value):
                chosen.append(each.name)
        return any(name.endswith("_id") or granting.PRIVILEGE.search(name) for name in chosen)

    def _sets_up_an_account(self, what: Happening, row: Term) -> bool:
        """Middleware may make a guest's account on any route, so the request has no say in the other rows."""
        if what.op == "insert":
            return row in self._accounts or not any(any(_sources(each.value)) for each in self._stored_by(what))
        keys = terms.entries(row.parts[1]).values() if row.kind == "row" else ()
        is_its = any(row is each or conditions.attribute(each, "id") in keys for each in self._accounts)
        return is_its and not self._grants(what)

    def _keeps_a_challenge(self, what: Happening, row: Term) -> bool:
        """A login by passkey first stores what the device is to sign, which is no secret."""
        stores = self._stored_by(what)
        drawn = [each for each in stores if each.value in self._challenges and CHALLENGE in what.target + each.name]
        others = [each for each in stores if each not in drawn]
        if not drawn or row.kind != "row" or what.op == "delete":
            return False
        if what.op == "insert":
            return CHALLENGE in what.target and not any(each.value.taint & INPUT for each in others)
        return all(_ITS_LIFE.search(each.name) and not _asked(each.value) for each in others)

    def _issues_a_token(self, what: Happening) -> bool:
        """A login or a reset by link stores a random token and its life, and mails it to the account's holder."""
        row, is_insert = what.row, what.op == "insert"
        if what.kind != facts.DB_WRITE or row is None or row.kind != "row" or what.op == "delete":
            return False
        if is_insert and not (_is_one_time(what.target) or "reset" in what.target):
            return False
        stores = self._stored_by(what)
        tokens = [each for each in stores if _is_one_time(each.name) and self._is_unguessable(each.value)]
        has_input = any(each.value.taint & INPUT or terms.UNKNOWN in terms.inside(each.value) for each in stores)
        return (
            bool(tokens)
            and (not has_input or (is_insert and self._is_filed_by_address(what, stores, tokens)))
            and (
                is_insert
                or all(each in tokens or _ITS_LIFE.search(each.name) or each.name == "updated_at" for each in stores)
            )
            and self._goes_to_the_holder(row)
            and not self._is_answered(tokens)
        )

    def _secrets_in(self, value: Term) -> set[Term]:
        return {part for part in terms.inside(value) if part in self._random or part in self._signed}

    def _is_unguessable(self, value: Term) -> bool:
        return all(map(self._secrets_in, terms.present(value)))

    @functools.cached_property
    def _addresses(self) -> set[Term]:
        return {one for each in notes.within(self._frames, notes.MAILED) for one in terms.present(each.subject)}

    def _is_filed_by_address(self, what: Happening, stores: list[notes.Note], tokens: list[notes.Note]) -> bool:
        """The request's one say in the row is where the mail goes. An invitation gives more than proof of that."""
        asked, mailed = _asked(*(each.value for each in stores)), {repr(_as_sought(each)) for each in self._addresses}
        return (
            len(asked) == 1
            and asked == _asked(*self._addresses) - {repr(terms.UNKNOWN)}
            and all(each in tokens or repr(each.value) in mailed or not each.value.taint & INPUT for each in stores)
            and any(_ITS_LIFE.search(each.name) for each in stores)
            and "invit" not in what.target
            and not any(granting.PRIVILEGE.search(each.name) and each.value.kind == "const" for each in stores)
        )

    def _withdraws_a_token(self, what: Happening, row: Term) -> bool:
        """Deletes or marks those that the new one replaces: of the same holder, and of the same kind."""
        if not self._addresses or row.kind not in ("row", "query"):
            return False
        marks = [_is_spent(each) for each in self._stores if each.subject is row] if what.op == "update" else []
        if what.op != "delete" and not (marks and all(marks)):
            return False
        keys = lookups.pinned(row) if row.kind == "query" else terms.named(row.parts[1])
        for new in self._effects:
            if new.op == "insert" and new.target == what.target and self._issues_a_token(new):
                stores = self._stored_by(new)
                same = [each for each in stores if each.name in keys and repr(keys[each.name]) == repr(each.value)]
                kinds = [each for each in stores if type(terms.plain(each.value)) is str]
                if any(any(_sources(each.value)) for each in same) and all(each in same for each in kinds):
                    return True
        return False

    def _goes_to_the_holder(self, row: Term) -> bool:
        """The request may name the recipient only by what it names the account by."""
        keys = set(map(repr, terms.inside(row)))
        named = (part for each in self._recipients if each.taint & INPUT for part in terms.inside(each, INPUT))
        return all(repr(each) in keys for each in named if each.kind == "attr")

    def _is_answered(self, tokens: list[notes.Note]) -> bool:
        shown = {name for each in self._effects if each.op == "fields" for name in each.target.split("\n")}
        return any(
            each.name in {name.rpartition(".")[2] for name in shown}
            or not self._sent.isdisjoint(self._secrets_in(each.value))
            for each in tokens
        )


def _table(row: Term) -> str:
    return model.table if (model := rows.model_of(row)) else ""
