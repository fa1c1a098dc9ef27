"""A number that the app drew and the text that it made of it are replaced alike, whatever was drawn."""

import base64
import hashlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.redaction.flights import flight, redacted
from timeless.flights import model
from timeless.flights.model import Event
from timeless.flights.values import Instance


def after(call, ask, drawn, page, body=b""):
    """The draw as it is stored, once it is checked to lead to the stored page."""
    event = Event(model.RANDOM, call, "", ask, drawn, None, None, 0, 0)
    stored = redacted(flight(body, response=page(drawn).encode(), events=[event]))
    assert stored.response.body.decode() == page(stored.events[0].answer)
    assert len(stored.response.body) == len(page(drawn))
    return stored.events[0].answer


def with_digest(token):
    return json.dumps({"token": token, "stored": hashlib.sha256(token.encode()).hexdigest()})


@pytest.mark.parametrize("spelling", ["{}", "{:x}", "{:016x}"])
@pytest.mark.parametrize(("call", "ask"), [("getrandbits", [64, None]), ("below", [2**64, model.SYSTEM])])
@given(drawn=st.integers(40, 64).flatmap(lambda bits: st.integers(2 ** (bits - 1), 2**bits - 1)))
def test_a_token_follows_its_draw(call, ask, spelling, drawn):
    assert after(call, ask, drawn, lambda number: with_digest(spelling.format(number))) != drawn


@pytest.mark.parametrize(
    ("page", "stays"),
    [
        ("Seat {} is yours".format, True),
        ("Use {:06d} to sign in".format, False),
        ("Use {:06d} within 127 seconds".format, False),
        (lambda number: f"127 {hashlib.sha256(b'%06d' % number).hexdigest()}", False),
        (lambda number: f"127 {base64.b64encode(b'%06d' % number).decode()}", False),
        (lambda number: json.dumps({"pin": str(number)}), False),
    ],
    ids=["bare", "padded", "both", "hashed", "encoded", "named"],
)
def test_a_small_secret_draw_stays_only_as_a_plain_number(page, stays):
    assert (after("below", [10**6, model.SYSTEM], 127, page) == 127) is stays


def test_a_few_bits_that_equal_a_birth_year_by_chance_stay():
    body = json.dumps({"birth_date": "1987-04-12"}).encode()
    assert after("getrandbits", [12, None], 1987, lambda number: f"Wait {number // 10} ms", body) == 1987


@pytest.mark.parametrize("call", ["getrandbits", "below"])
def test_a_token_is_replaced_when_its_size_is_an_enum(call):
    size, drawn = Instance("enum", "main:Sizes", "TOKEN"), 15290751338562045749
    assert after(call, [size, None], drawn, lambda number: with_digest(str(number))) != drawn


@pytest.mark.parametrize("length", range(9))
def test_a_draw_is_found_at_any_place_in_a_longer_token(length):
    drawn = 0xD433A9E2CB877735
    event = Event(model.RANDOM, "getrandbits", "", [64, None], drawn, None, None, 0, 0)
    page = json.dumps({"token": f"{'z' * length}{drawn:x}z"}).encode()
    assert redacted(flight(response=page, events=[event])).events[0].answer != drawn
