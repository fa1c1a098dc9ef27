"""Values and events in words."""

import json

import pytest
from hypothesis import given

from tests.flights.plain import plain_values
from timeless.flights import describe
from timeless.flights.model import Event, Failure


@given(plain_values)
def test_any_value_becomes_strict_json(value):
    shown = describe.plain(value)
    assert json.dumps(json.loads(json.dumps(shown, allow_nan=False))) == json.dumps(shown)


def test_an_int_too_long_for_decimal_text_is_shown_in_hex():
    assert describe.text(16**5000) == "0x1" + "0" * 5000


@pytest.mark.parametrize(
    ("source", "call", "ask", "words"),
    [
        (
            "db",
            "execute",
            {"sql": "SELECT a\n FROM b WHERE c=?", "parameters": [1]},
            "SELECT a FROM b WHERE c=?  [1]",
        ),
        ("db", "commit", None, "COMMIT"),
        ("key", "hmac", {"secrets": {"key": "k"}, "algorithm": "md5"}, 'hmac(key="k", algorithm="md5")'),
        ("recorded", "rate", {"currency": "EUR"}, 'rate(currency="EUR")'),
    ],
)
def test_questions(source, call, ask, words):
    assert describe.question(source, call, ask) == words


@pytest.mark.parametrize(
    ("source", "call", "answer", "error", "words"),
    [
        ("db", "execute", {"columns": None, "count": 2, "rows": []}, None, "2 changed"),
        ("db", "execute", {"columns": [["a", None]], "rows": [[1]]}, None, "1 row: [1]"),
        ("http", "request", {"status": 200, "body": b"ok\xff"}, None, "200  ok\\xff"),
        ("clock", "time", 1_500_000_000, None, "1970-01-01T00:00:01.500000+00:00"),
        ("recorded", "rate", None, Failure("builtins", "KeyError", "'EUR'"), "raised KeyError: 'EUR'"),
    ],
)
def test_answers(source, call, answer, error, words):
    assert describe.answer(Event(source, call, "", None, answer, error, None, 0, 0)) == words
