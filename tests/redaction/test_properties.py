"""Properties of stand-ins, of the readers that find values inside text, and of the redactor as a whole."""

import base64
import datetime as dt
import gzip
import html
import ipaddress
import json
import random
import sqlite3
import string
import uuid
from contextlib import closing
from urllib.parse import parse_qsl, quote, quote_plus, urlencode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.redaction.flights import flight, query, redacted, texts_of
from timeless.flights import model
from timeless.flights.model import Event, Failure
from timeless.redaction import documents, encodings, escapes, forms, spellings, sql, standins
from timeless.redaction.rewrite import Substitution
from timeless.redaction.rules import Rules
from timeless.redaction.table import Table
from timeless.redaction.words import fold, pour

SIGNS = [
    *"\"'\\%&;#=+@.,:-_/<>(){}[]$?* \r\n\0",
    *(
        "\\u00e9",
        "\\ud83d",
        "%C3%A9",
        "%ff",
        "&amp;",
        "&#x27;",
        "&#0000000;",
        "Ã©",
        "İ",
        "ß",
        "²",
        "٣",
        "\udc80",
    ),
    *(
        "--b",
        "name=",
        "password",
        "Basic ",
        "Bearer ",
        "eyJ",
        "1987",
        "''",
        "$$",
        "select ",
        "values",
        "a@b.co",
    ),
]
awkward = st.lists(st.sampled_from(SIGNS) | st.text(max_size=4), max_size=16).map("".join)
FIELDS = "name email password token phone dob lat ip ssn code address user cookie id note".split()
fields = st.sampled_from(FIELDS)
scalars = awkward | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.booleans() | st.none()
trees = st.recursive(
    scalars,
    lambda each: st.lists(each, max_size=3) | st.dictionaries(fields | awkward, each, max_size=3),
    max_leaves=6,
)
cells = scalars | st.binary() | st.dates() | st.datetimes() | st.decimals() | st.uuids() | st.ip_addresses()
MEDIA = [
    *("application/json", "application/x-www-form-urlencoded", "multipart/form-data; boundary=b", "text/csv"),
    *("text/html; charset=latin-1", "text/plain; charset=utf-16", "text/plain; charset=hex", "image/png", ""),
]


def raw(text):
    return text.encode(errors="surrogateescape")


def shape(text):
    return [(len(char.encode()), char.isalpha(), char.isdigit(), char.isupper()) for char in text]


@given(st.text(max_size=20))
@settings(max_examples=600)
def test_a_word_keeps_its_shape_and_length(text):
    assert shape(pour(standins.word(fold(text)), text)) == shape(text)


def test_no_capital_can_get_a_stand_in_that_has_none():
    capitals = [each for each in map(chr, range(0x80, 0x2000)) if each.isupper() and not fold(each).isascii()]
    assert [each for each in capitals for new in standins._alphabet(fold(each)) if not pour(new, each).isupper()] == []


@given(st.integers(0, 10**20))
def test_a_number_stays_a_number_of_the_same_width(number):
    new = standins.word(str(number))
    assert len(new) == len(str(number))
    assert str(int(new)) == new


@given(st.sampled_from(["4", "51", "2221", "6011"]), st.text(string.digits, min_size=14, max_size=14))
def test_a_card_stays_valid_and_keeps_its_last_four(prefix, digits):
    card = next(each for digit in string.digits if not forms.luhn(each := (prefix + digits)[:15] + digit))
    new = standins.card(card)
    assert forms.is_card(new)
    assert new != card
    assert new[-4:] == card[-4:]


@given(st.text(string.digits + string.ascii_uppercase, min_size=12, max_size=26))
def test_an_iban_stays_valid(account):
    iban = f"DE{98 - forms.iban_remainder(f'DE00{account}'):02}{account}"
    new = standins.iban(iban)
    assert forms.is_iban(new)
    assert new != iban
    assert shape(new) == shape(iban)


@given(st.ip_addresses().map(str).filter(forms.is_someones_address))
def test_an_ip_address_stays_one(address):
    new = standins.ip(address)
    assert len(new) == len(address)
    assert ipaddress.ip_address(new).version == ipaddress.ip_address(address).version


@given(st.uuids(version=4))
def test_a_uuid_keeps_its_version(value):
    new = uuid.UUID(standins.uuid(str(value)))
    assert (new.version, new.variant) == (4, value.variant)
    assert new != value


@given(st.dates(dt.date(1900, 1, 1), dt.date(2026, 1, 1)), st.dates(dt.date(2026, 1, 1), dt.date(2040, 1, 1)))
def test_a_birth_date_keeps_the_age_and_stays_in_the_past(born, today):
    def age(day):
        return today.year - day.year - ((today.month, today.day) < (day.month, day.day))

    new = standins.birth_date(born, today)
    assert new != born
    assert age(new) == age(born)
    assert new <= today


@given(st.dates(dt.date(1900, 1, 1), dt.date(2000, 1, 1)))
def test_a_birth_date_is_replaced_as_the_app_would_write_its_stand_in(born):
    new, table = standins.birth_date(born, dt.date(2026, 6, 15)), Table()
    for pair in spellings.of_date(born, new):
        table.add(*pair)
    news = "Jan. Feb. March April May June July Aug. Sept. Oct. Nov. Dec.".split()
    for form in ("{n} {0.day}, {0:%Y}", "{0:%b %d, %Y}", "{0:%B} {0.day}, {0:%Y}", "{0.day} {0:%b %Y}", "{0:%d-%b-%Y}"):
        real, wanted = (f"<p>{form.format(day, n=news[day.month - 1])}</p>" for day in (born, new))
        assert table.spread(real) == wanted


@given(awkward)
def test_text_readers_change_nothing_by_themselves(text):
    for style in (escapes.ANY, escapes.JSON, escapes.URL):
        assert escapes.rewritten(text, style, str) == text
    assert encodings.within(text, text, str) == text
    walk = Substitution(Table())
    assert walk.text(text) == walk.form(text) == text
    for name in ("cookie", "set-cookie", "authorization", "referer"):
        assert walk.header(name, text) == text


@given(awkward.map(raw), st.sampled_from(MEDIA[:6]))
def test_body_readers_change_nothing_by_themselves(body, media):
    _, new = Substitution(Table()).message([("content-type", media)], body, "request")
    assert new == body or isinstance(new, model.Dropped)


@given(awkward)
def test_the_sql_reader_changes_nothing_by_itself(text):
    ask = {"sql": text, "parameters": [text]}
    assert Substitution(Table()).statement(ask, many=False) == ask


@given(st.lists(st.text(st.characters(exclude_characters="\0", codec="utf-8")), min_size=1, max_size=3))
def test_the_sql_reader_finds_each_literal(values):
    statement = "SELECT " + ", ".join("'" + value.replace("'", "''") + "'" for value in values)
    found = [statement[each.start : each.end].replace("''", "'") for each in sql.read(statement).literals]
    with closing(sqlite3.connect(":memory:")) as database:
        assert found == list(database.execute(statement).fetchone())


@given(st.lists(trees, max_size=3), st.booleans())
def test_the_json_reader_finds_each_string(tree, escaped):
    def strings(value):
        if isinstance(value, dict):
            return [text for pair in value.items() for each in pair for text in strings(each)]
        if isinstance(value, list):
            return [text for each in value for text in strings(each)]
        return [value] if isinstance(value, str) else []

    text = json.dumps(tree, ensure_ascii=escaped)
    spans = (span for span in documents.json_spans(text, "", None, Rules()) if span.role != documents.NUMBER)
    assert [json.loads(f'"{text[span.start : span.end]}"') for span in spans] == strings(json.loads(text))


@given(st.dictionaries(fields, trees, max_size=4))
def test_json_stays_json(tree):
    body = redacted(flight(json.dumps(tree).encode())).request.body
    assert len(json.loads(body)) == len(tree)


@given(st.dictionaries(fields, awkward, max_size=4))
def test_a_form_keeps_its_fields(values):
    body = urlencode(values, errors="surrogateescape").encode()
    new = redacted(flight(body, MEDIA[1])).request.body
    assert len(parse_qsl(new.decode(), keep_blank_values=True)) == len(values)


@given(awkward, awkward, st.sampled_from(MEDIA), st.dictionaries(fields, cells, max_size=4), trees)
@settings(max_examples=300)
def test_any_flight_is_redacted(text, other, media, row, tree):
    events = [
        query(f"SELECT {', '.join(row)} FROM users WHERE {other}", [text], [list(row.values())], list(row)),
        Event(model.OWN, "load", "", {"email": other}, tree, Failure("m", "E", text, (other,)), None, 0, 0),
        Event(model.MARK, "sensitive", "", None, [other, row], None, None, 0, 0),
        Event(
            model.KEY,
            "compare_digest",
            "",
            {"secrets": {"a": text, "b": raw(other)}},
            False,
            None,
            None,
            0,
            0,
        ),
    ]
    headers = [(name, other) for name in ("cookie", "authorization", "x-forwarded-for", "etag")]
    result = redacted(flight(raw(text), media, raw(other), headers=headers, events=events))
    assert [event.call for event in result.events] == [event.call for event in events]


SPELLINGS = {
    "plain": str,
    "upper": str.upper,
    "lower": str.lower,
    "url": quote,
    "url twice": lambda text: quote(quote_plus(text)),
    "html": html.escape,
    "json": json.dumps,
    "json twice": lambda text: json.dumps(json.dumps([text])),
    "repr": lambda text: repr(text.encode()),
    "base64": lambda text: base64.b64encode(text.encode()).decode(),
    "hex": lambda text: text.encode().hex(),
}
SCRIPTS = ["bcdfghjkmnpqvwxz", "bcdéñøüçžłß", "бвгджзклмнп", "βγδζθλξπφψ", "欧阳修文李王张刘", "بتثجحخدذ"]
words = st.sampled_from(SCRIPTS).flatmap(lambda letters: st.text(letters, min_size=6, max_size=10))
people = st.tuples(words, st.sampled_from([" ", "-", "'", ", "]), words).map("".join).map(str.title)
PLANTED = {
    "full_name": people,
    "street": people,
    "email": st.tuples(words, st.text(SCRIPTS[0], min_size=6, max_size=9)).map("{0[0]}@{0[1]}.org".format),
    "password": st.tuples(words, st.text(string.punctuation + " ", max_size=4), words).map("".join),
    "api_key": st.binary(min_size=12, max_size=30).map(lambda data: "k" + base64.urlsafe_b64encode(data).decode()),
}


@pytest.mark.parametrize("field", PLANTED)
@given(st.data(), st.sampled_from(list(SPELLINGS)), st.sampled_from(" \"'=/:,(>"), st.booleans())
def test_a_found_value_is_gone_in_every_spelling(field, data, spelling, edge, compressed):
    value, spell = data.draw(PLANTED[field]), SPELLINGS[spelling]
    page = f"see {edge}{spell(value)}{edge} here".encode()
    before = flight(
        json.dumps({field: value}).encode(),
        response=page,
        events=[query("SELECT blob FROM pages WHERE body = ?", [spell(value)], [[gzip.compress(page)]], ["blob"])]
        * compressed,
    )
    after = redacted(before)
    stand_in = json.loads(after.request.body)[field]
    assert stand_in != value
    assert len(stand_in.encode()) == len(value.encode())
    assert spell(value) not in texts_of(after)
    assert after.response.body == f"see {edge}{spell(stand_in)}{edge} here".encode()


def test_a_source_of_a_third_party_is_redacted():
    event = Event("cache", "get", "", ["user:maribel@quillon.org"], {"phone": "020 7946 0011"}, None, None, 0, 0)
    text = texts_of(redacted(flight(events=[event])))
    assert "maribel" not in text
    assert "7946 0011" not in text


SHOWN = {
    "hex": bytes.hex,
    "hex in capitals": lambda data: data.hex().upper(),
    "hex cut short": lambda data: f"{data.hex()} begins {data.hex()[:8]}",
    "base64": lambda data: base64.b64encode(data).decode(),
    "base64 for URLs": lambda data: base64.urlsafe_b64encode(data).decode().rstrip("="),
    "base32": lambda data: base64.b32encode(data).decode(),
}


@pytest.mark.parametrize("spelling", SHOWN)
@given(st.integers(0, 2**32), st.sampled_from([6, 8, 16, 24, 32]))
def test_a_drawn_token_is_spelt_as_a_replay_will_spell_it(spelling, seed, size):
    drawn, spell = random.Random(seed).randbytes(size), SHOWN[spelling]
    event = Event(model.RANDOM, "token_bytes", "", [size, model.SYSTEM], drawn, None, None, 0, 0)
    after = redacted(flight(response=f"<p>{spell(drawn)}</p>".encode(), events=[event]))
    assert after.events[0].answer != drawn
    assert after.response.body.decode() == f"<p>{spell(after.events[0].answer)}</p>"


def test_a_token_that_is_quoted_is_replaced_whole():
    token = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiI0NDcxMSJ9.kQ3vY8mZp1Lw6RtX2bN9cHs4Jd7FgA0eUo5iKyVxWqE"
    text = texts_of(redacted(flight(response=json.dumps(token).encode())))
    assert [part for part in token.split(".") if part in text] == []


@given(st.sampled_from(["pin", "password"]), st.integers(-(10**9), 10**9), st.sampled_from([1, 1.0, 0.25]))
def test_a_secret_number_stays_a_number(field, number, unit):
    body = redacted(flight(json.dumps({field: number * unit}).encode())).request.body
    assert type(json.loads(body)[field]) is type(unit)
