"""Finds sensitive values by the name of their field, column or header."""

import enum
import functools
import re
from collections.abc import Iterable


class Kind(enum.Enum):
    PASSWORD = "password"  # chosen by a person, so it may be made of ordinary words
    SECRET = "secret"
    MARKED = "marked"
    BIRTH = "birth date"
    PLACE = "coordinate"
    EMAIL = "email"
    PHONE = "phone"
    NUMBER = "account or id number"
    IP = "IP address"
    NAME = "name"
    PERSONAL = "personal"
    PROSE = "free text"  # every word that isn't the app's own is replaced, but only within this text
    TEXT = "text"  # in strict mode, whatever no rule allows
    COOKIE = "cookie"  # one whose name says nothing
    CODE = "code"  # a secret only if it looks like a one-time code
    OPERAND = "key operand"
    PLAIN = "plain"  # cleared by its last word, so it doesn't take its parent's kind
    ALLOWED = "allowed"  # by the user's own exception
    __hash__ = object.__hash__  # an enum's own is written in Python


SECRETS = frozenset({Kind.PASSWORD, Kind.SECRET, Kind.OPERAND})
HARMLESS = frozenset({None, Kind.PLAIN, Kind.ALLOWED})

_PEOPLE = (
    "user|customer|client|person|people|member|employee|staff|patient|student|contact|author|owner|account"
    "|profile|guest|buyer|seller|recipient|sender|subscriber|driver|doctor|teacher|applicant|candidate|holder"
    "|cardholder|passenger|visitor|lead|tenant|parent|guardian|spouse|child|children|beneficiary|attendee|friend"
    "|payer|payee|donor|player|manager|assignee|billing|shipping|me"
)
_ALWAYS = [  # these hold although their last word would clear them
    (Kind.SECRET, "session_?id|access_key_id"),
    (Kind.NUMBER, "(national|tax|passport|government|citizen|personal|insurance|voter)_?id"),
    (Kind.PERSONAL, "blood_type|marital_status|(hiv|health|medical)_status"),
]
_CLEARING = (
    "type|kind|count|length|len|size|at|in|on|expires|expiry|expiration|expired|ttl|lifetime|enabled|required"
    "|verified|confirmed|valid|status|id|ids|uuid|pk|format|method|provider|scheme|algorithm|alg|version|policy"
    "|url|uri|endpoint|template|subject|label|title|description|error|errors|message|limit|usage|used|scope"
    "|brand|mode|attempts|strength|currency|country|role|timeout|minutes|seconds|hours|days|field|prefix|header"
)
_RULES = [
    (Kind.PLAIN, "(last|first|failed)_login|password_(changed|updated)"),
    (Kind.PLAIN, "(page|next|prev|previous|continuation|pagination|sync)_?token"),
    (Kind.SECRET, "(password|passwd|pwd|pass|pw)_?(hash|digest|salt)|(hashed|encrypted)_?(password|pw|pwd)"),
    (Kind.PASSWORD, r"[a-z]*pass(word|wd|phrase|code)s?|pwd|pw|pass$|(security|secret)_answer"),
    (
        Kind.SECRET,
        r"[a-z]*(secret|token)|secrets|tokens$|credentials?|authorization|auth$|bearer|jwt|cookie|session$|sid|csrf"
        "|xsrf|[th]?otp|pin|cvv|cvc|signature|sig|hmac|salt|mnemonic|seed_phrase|(key|code)_hash|hashed_(key|code)"
        "|(api|access|private|signing|encryption|session|licen[cs]e|auth|master|app|account|subscription)_?keys?"
        "|(verification|verify|reset|recovery|backup|confirmation|confirm|activation|security|login|auth|access|mfa"
        "|fa|sms|invite|time)_?codes?|code_verifier",
    ),
    (Kind.BIRTH, "birth(day|date)?(?!_?(place|city|name|year))|dob|born|dateofbirth"),
    (Kind.PLACE, "lat|latitude|lng|lon|longitude|coordinates|coords|geolocation|gps|latlng"),
    (Kind.EMAIL, "e_?mails?|emailaddress|mail$"),
    (Kind.PHONE, "(tele|cell|mobile)?phones?|phonenumber|mobile|tel|fax|msisdn|whatsapp"),
    (Kind.IP, "ip|ipaddress|remote_addr"),
    (
        Kind.NUMBER,
        "ssn|nino|sin$|cpf|dni|bsn|pesel|aadhaar|social_security|passport|iban|pan$|card$|creditcard|mrn|sort_code"
        "|(card|cc|account|routing|licen[cs]e|tax|vat|id|insurance|policy|nhs|record)_?(number|no|num)"
        "|bank_account|drivers?_licen[cs]e",
    ),
    (
        Kind.NAME,
        f"(first|last|full|given|family|middle|maiden|nick|sur|fore|display|real|legal|screen|f|l|{_PEOPLE})s?_?names?"
        f"|name_on_card|login$|object_repr|(?!me$|billing|shipping|parent|child|account|profile)({_PEOPLE})$",
    ),
    (
        Kind.PERSONAL,
        "address(es)?|addr|street|city|town|zip|zipcode|postcode|postal|birth_?place|diagnos[ie]s|medications?"
        "|medical|health$|health_(conditions?|notes?|records?|data)|allerg(y|ies)|symptoms?|prescriptions?"
        "|treatment|disease|disability|blood|ethnicity|religion",
    ),
    (Kind.PROSE, "flashes"),  # written by an earlier request, about people whom this one may not look up
    (Kind.PLAIN, "(status|error|exit|response|country|area|product|item|bar|hs|sic|currency|reason)_?code"),
    (Kind.CODE, "code$"),
]


def _compiled(rules: list[tuple[Kind, str]]) -> list[tuple[Kind, re.Pattern[str]]]:
    return [(kind, re.compile(f"(?:^|_)(?:{pattern})(?:_|$)")) for kind, pattern in rules]


@functools.cache
def _tables() -> tuple[list[tuple[Kind, re.Pattern[str]]], ...]:
    return _compiled([*_ALWAYS, (Kind.PLAIN, f"(?:{_CLEARING})$")]), _compiled(_RULES)


def _snake(name: str) -> str:
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name[:200])
    return "_".join(words).lower()


@functools.lru_cache(maxsize=4096)
def about_people(name: str) -> bool:
    """Whether a table, a path or a parent field holds people: `app_users` does, and `user_groups` doesn't."""
    return (
        re.search(f"(?:^|_)(?:{_PEOPLE})s?(?:_details?|_info|_data|_address)?$|user$|users$", _snake(name)) is not None
    )


@functools.lru_cache(maxsize=4096)
def is_quantity(name: str) -> bool:
    """Whether numbers under this name are ids or amounts, which must stay as they are."""
    words = "id|ids|pk|price|total|count|quantity|qty|cents|amount|page|limit|offset|skip|year|stock|size"
    return re.search(f"(?:^|_)(?:{words})$", _snake(name)) is not None


@functools.lru_cache(maxsize=4096)
def kind_of(name: str, of_people: bool = False) -> Kind | None:
    snake = _snake(name)
    if snake == "name":
        return Kind.NAME if of_people else None
    # Letter case can't be trusted to mark the words: `PassWord` is one.
    for spelling in dict.fromkeys((snake, _snake(name.lower()))):
        for table in _tables():
            for kind, pattern in table:
                if pattern.search(spelling):
                    return kind
    return None


def describes_a_person(names: Iterable[str]) -> bool:
    """Whether a bare `name` beside these fields is a person's."""
    return any(kind_of(name) in (Kind.EMAIL, Kind.PHONE, Kind.BIRTH, Kind.PASSWORD) for name in names)


def inherited(parent: Kind | None, own: Kind | None) -> Kind | None:
    """The parts of an address are personal too. Those of a `session` or a `user` speak for themselves."""
    passes_on = (Kind.PERSONAL, Kind.PLACE, Kind.BIRTH, Kind.PHONE, Kind.PROSE, Kind.MARKED, Kind.ALLOWED)
    if parent is Kind.MARKED or (own in (None, Kind.CODE) and parent in passes_on):
        return parent
    return own
