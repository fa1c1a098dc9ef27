"""Requests that production never got, made from one that it did.

A twin has other ids or values, and should fare as the original does. A counterfactual comes from someone who should
be refused. Answers are changed on their way to the code, and its questions are changed back to find them.
"""

import re
import uuid
from decimal import Decimal
from typing import Any
from urllib.parse import parse_qsl, urlencode

from timeless.flights import codec, model
from timeless.flights.model import Event, Failure, Flight, Request
from timeless.redaction import names
from timeless.redaction import sql as outlines
from timeless.replay.aliases import scrambled
from virtualizers.shadow import effects, leaves
from virtualizers.shadow.leaves import Leaf

_OFFSET = 70_000_019
_CREDENTIAL = re.compile(r"(?i)^(?:cookie|key)$|auth|token|signature|secret|api.?key|hmac|(?:^|-)sig$")
_CALLER = re.compile(r"(?i)^(?:sub|uid|id|identity|user|username|email)$|(?:user|account|customer|member|owner)_?id$")
_FLAG = re.compile(r"(?i)(?:is_?)?(?:admin|staff|super_?user|moderator|manager|operator)|can_\w+")
_ROLE, _HIGH = re.compile(r"(?i)roles?|scopes?|permissions?"), re.compile(r"(?i)admin|staff|super|manager|owner|write")
_TRACING = ("x-request-id", "x-correlation-id")
# How each library says that a check has failed.
_REFUSALS: dict[str, Any] = {
    "jw[ts][.]decode": Failure("jwt.exceptions", "InvalidSignatureError", ""),
    "jose.jwt.decode": Failure("jose.exceptions", "JWTError", ""),
    "jose.jws.verify": Failure("jose.exceptions", "JWSError", ""),
    "itsdangerous.(?:loads|unsign)": Failure(
        "itsdangerous.exc", "BadSignature", "", state={"message": "", "payload": None}
    ),
    "django.unsign": Failure("django.core.signing", "BadSignature", ""),
    "fernet.decrypt": Failure("cryptography.fernet", "InvalidToken", ""),
    "argon2.verify": Failure("argon2.exceptions", "VerifyMismatchError", ""),
    "passlib.verify_and_update": (False, None),
    "django.verify_password": (False, False),
    "passlib.verify|bcrypt.checkpw|werkzeug.check|django.check_token|compare_digest": False,
}


def failed(event: Event) -> Event | None:
    """The same check with the other outcome."""
    if event.source == model.KEY and event.call == "hmac" and event.answer:  # it may be compared with `==`
        return event._replace(answer=bytes(each ^ 1 for each in event.answer))
    for pattern, refusal in _REFUSALS.items():
        if event.source == model.KEY and re.match(pattern, event.call):
            is_raised = isinstance(refusal, Failure)
            return event._replace(answer=None if is_raised else refusal, error=refusal if is_raised else None)
    return None


def credentials(request: Request) -> list[str]:
    """Each token, cookie value and key in a request."""
    given = [value for name, value in (*request.headers, *parse_qsl(request.query)) if _CREDENTIAL.search(name)]
    return [part for value in given for part in re.findall(r"(?:^|[ =,])([^ =;,]{6,})(?==*(?:[;,]|$))", value)]


def demoted(leaf: Leaf) -> Any:
    if _FLAG.fullmatch(leaf.name) and type(leaf.value) in (bool, int):
        return type(leaf.value)(0)
    is_role = _ROLE.fullmatch(leaf.name) and type(leaf.value) is str and _HIGH.search(leaf.value)
    return scrambled(leaf.value) if is_role else leaf.value


class Variant:
    """The flight as it is."""

    is_loose = False  # whether a recorded call answers one of its kind that carries other values

    def __init__(self, flight: Flight, options: dict[str, Any]) -> None:
        self._flight, self._options = flight, options
        self.back: dict[str, str] = {}  # the text of each new value, and of the one that it replaces

    def _new(self, old: Any, new: Any) -> Any:
        if new != old:
            self.back |= {str(new): str(old), leaves.text(new): leaves.text(old)}
        return new

    def _other_id(self, value: Any) -> Any:
        if type(value) is int or (type(value) is str and re.fullmatch(r"[1-9][0-9]{0,17}", value)):
            return self._new(value, type(value)(int(value) + _OFFSET)) if int(value) > 0 else value
        if not re.fullmatch("[0-9a-f]{32}", leaves.text(value)) or type(value) is bytes:
            return value
        other = uuid.UUID(int=uuid.UUID(str(value)).int ^ _OFFSET << 96 ^ _OFFSET)
        self._new(uuid.UUID(str(value)), other)
        return other if isinstance(value, uuid.UUID) else str(other) if "-" in value else other.hex

    def _restored(self, leaf: Leaf) -> Any:
        value = leaf.value
        if type(value) in (int, uuid.UUID):
            return type(value)(self.back.get(str(value), str(value)))
        return restored(value, self.back) if type(value) in (str, bytes) else value

    def _changed(self, leaf: Leaf) -> Any:
        return leaf.value

    def is_fresh(self, value: Any) -> bool:
        """Whether no stored row can hold this."""
        return False

    def request(self) -> Request:
        return self._flight.request

    def events(self) -> tuple[Event, ...]:
        return self._flight.events

    def question(self, event: Event) -> Event:
        return event

    def answer(self, asked: Event, answered: Event, index: int | None) -> Event:
        return answered

    def unrecorded_check(self, event: Event) -> Event | None:
        return None


def restored(value: Any, back: dict[str, str]) -> Any:
    if not back:
        return value
    pattern = "|".join(rf"(?<![^\W_]){re.escape(each)}(?![^\W_])" for each in sorted(back, key=len, reverse=True))
    text = re.sub(
        pattern, lambda match: back[match[0]], value if type(value) is str else value.decode(errors="surrogateescape")
    )
    return text if type(value) is str else text.encode(errors="surrogateescape")


class _Twin(Variant):
    def request(self) -> Request:
        return leaves.request(self._flight, self._changed)

    def question(self, event: Event) -> Event:
        return event._replace(ask=_each(event.ask, self._restored))

    def answer(self, asked: Event, answered: Event, index: int | None) -> Event:
        return leaves.answer(answered, self._changed)


def _each(value: Any, rewrite: leaves.Rewrite) -> Any:
    """Unlike `leaves.walk`, this leaves a JSON text's layout alone."""
    if type(value) is dict:
        return {
            key: item if key == "sql" and not re.search(r"\d{8}|'", item) else _each(item, rewrite)
            for key, item in value.items()
        }
    return (
        type(value)(_each(item, rewrite) for item in value)
        if type(value) in (list, tuple)
        else rewrite(Leaf("", "", value))
    )


class OtherIds(_Twin):
    def request(self) -> Request:
        request = super().request()
        headers = (
            (name, self._new(value, scrambled(value)) if name.lower() in _TRACING else value)
            for name, value in request.headers
        )
        return request._replace(headers=tuple(headers))

    def _changed(self, leaf: Leaf) -> Any:
        return self._other_id(leaf.value) if leaf.is_id else leaf.value


class OtherPeople(_Twin):
    def _changed(self, leaf: Leaf) -> Any:
        kind = names.kind_of(leaf.name, names.about_people(leaf.owner))
        if (
            type(leaf.value) is not str
            or kind in names.HARMLESS | names.SECRETS
            or not re.match("[A-Za-z]{3}", leaf.value)
        ):
            return leaf.value
        return self._new(leaf.value, re.sub("[A-Za-z]+", lambda word: scrambled(word[0]) + "x", leaf.value, count=1))


class OtherValue(_Twin):
    """`value` is the text of the one to replace. A number isn't changed back, since its neighbour is nothing new."""

    def _changed(self, leaf: Leaf) -> Any:
        value = leaf.value
        if str(value) != self._options["value"] or type(value) is bool:
            return value
        if type(value) in (int, float, Decimal) or (type(value) is str and re.fullmatch(r"-?\d{1,9}", value)):
            number = int(value) if type(value) is str else value
            return value if leaf.is_id else type(value)(number + (-1 if number < 0 else 1))
        for spelled in (str.upper, str.lower, str.title, str.strip) if type(value) is str else ():
            self._new(spelled(value), scrambled(spelled(value)))  # as the app may store it
        return self._new(value, scrambled(value))


class Reversed(Variant):
    """Rows with no stated order come the other way round, as a database may give them."""

    is_loose = True

    def events(self) -> tuple[Event, ...]:
        return tuple(
            each._replace(answer=each.answer | {"rows": each.answer["rows"][::-1]}) if is_unordered(each) else each
            for each in self._flight.events
        )


def is_unordered(event: Event) -> bool:
    text = effects.sql_of(event)
    return bool(text) and not event.error and len(event.answer["rows"]) > 1 and not re.search(r"(?i)\border\s+by", text)


class Substituted(Variant):
    """Shows what depends on what. `values` is a list of (owner, name, old, new), encoded as a flight's values are."""

    is_loose = True

    def __init__(self, flight: Flight, options: dict[str, Any]) -> None:
        super().__init__(flight, options)
        listed = codec.decode(bytes.fromhex(options["values"]))
        self._values = {(owner, name, repr(old)): new for owner, name, old, new in listed}

    def _changed(self, leaf: Leaf) -> Any:
        return self._values.get((leaf.owner, leaf.name, repr(leaf.value)), leaf.value)

    def request(self) -> Request:
        return leaves.request(self._flight, self._changed)

    def events(self) -> tuple[Event, ...]:
        return tuple(leaves.answer(each, self._changed) for each in self._flight.events)


class Anonymous(Variant):
    def request(self) -> Request:
        request = self._flight.request
        query = [pair for pair in parse_qsl(request.query, keep_blank_values=True) if not _CREDENTIAL.search(pair[0])]
        headers = tuple(pair for pair in request.headers if not _CREDENTIAL.search(pair[0]))
        return request._replace(headers=headers, query=urlencode(query))


class Forged(Variant):
    def request(self) -> Request:
        request = self._flight.request
        forged = {each: self._new(each, scrambled(each)) for each in credentials(request)}
        headers = tuple(
            (name, restored(value, forged) if _CREDENTIAL.search(name) else value) for name, value in request.headers
        )
        return request._replace(headers=headers, query=restored(request.query, forged))

    def is_fresh(self, value: Any) -> bool:
        return type(value) is str and value in self.back

    def unrecorded_check(self, event: Event) -> Event | None:
        return failed(event)


class Unverified(Variant):
    """`event` is the recorded check that fails."""

    def answer(self, asked: Event, answered: Event, index: int | None) -> Event:
        return (index == self._options["event"] and failed(answered)) or answered


class Demoted(Variant):
    """`events` are those that say what the caller may do."""

    def answer(self, asked: Event, answered: Event, index: int | None) -> Event:
        return leaves.answer(answered, demoted) if index in self._options["events"] else answered


class Stranger(Variant):
    """The caller's row under a fresh id, with the claims changed to match. Nothing else refers to that id."""

    def _fresh(self, value: Any) -> Any:
        other = self._other_id(value)
        return other if other != value or type(value) is not str else self._new(value, scrambled(value))

    def is_fresh(self, value: Any) -> bool:
        return leaves.text(value) in self.back

    def _is_of_the_caller(self, event: Event) -> bool:
        if not effects.sql_of(event) or effects.write(event):
            return False
        outline, given = outlines.read(effects.sql_of(event)), event.ask["parameters"]
        pairs = given.items() if type(given) is dict else enumerate(given)
        columns = [
            outline.parameters[key] for key, value in pairs if key in outline.parameters and self.is_fresh(value)
        ]
        table = outline.tables[0].lower() if outline.tables else ""
        own = ("id", "uuid", "email", "username", f"{table.removesuffix('s')}_id")
        return bool(columns) and all(each.name.lower() in own and outline.tables[0] in each.tables for each in columns)

    def question(self, event: Event) -> Event:
        """A new row may refer to the caller's, which is known only under its old id."""
        write = effects.write(event)
        is_known = self._is_of_the_caller(event) or (write and write.op == "insert")
        return event._replace(ask=_each(event.ask, self._restored)) if is_known else event

    def answer(self, asked: Event, answered: Event, index: int | None) -> Event:
        table = next(iter(outlines.read(effects.sql_of(asked)).tables), "").lower()
        if leaves.is_verifying(answered):
            return leaves.answer(
                answered, lambda leaf: self._fresh(leaf.value) if _CALLER.search(leaf.name) else leaf.value
            )
        if self._is_of_the_caller(asked):
            olds = set(self.back.values())

            def own(leaf: Leaf) -> Any:
                is_key = leaf.name == "id" or (
                    leaves.text(leaf.value) in olds and (not leaf.is_id or leaf.name.startswith(table[:-1]))
                )
                return (
                    self._fresh(leaf.value)
                    if leaf.owner == table
                    and is_key
                    and type(leaf.value) is not bool
                    and (leaf.is_id or type(leaf.value) is str)
                    else leaf.value
                )

            return leaves.answer(answered, own)
        if table and {leaves.text(each.value) for each in leaves.within(asked.ask["parameters"])} & {
            *credentials(self._flight.request)
        }:
            # A table of tokens says whose each is. Where it doesn't, the row is the caller's own.
            found = [each for each in leaves.listed(lambda note: leaves.answer(answered, note)) if each.owner == table]
            name = next((each.name for each in found if _CALLER.search(each.name) and each.name.endswith("_id")), "id")
            return leaves.answer(
                answered, lambda leaf: self._fresh(leaf.value) if leaf[:2] == (table, name) else leaf.value
            )
        return answered


KINDS: dict[str, type[Variant]] = {
    "": Variant,
    "other ids": OtherIds,
    "other people": OtherPeople,
    "another value": OtherValue,
    "substituted": Substituted,
    "reversed": Reversed,
    "without its credential": Anonymous,
    "with a forged credential": Forged,
    "with its verification failing": Unverified,
    "as another caller": Stranger,
    "without its role": Demoted,
}
