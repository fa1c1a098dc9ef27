"""A number that the app drew and the text that it made of it are replaced alike, whatever was drawn."""

import hashlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.redaction.flights import flight, redacted
from timeless.flights import model
from timeless.flights.model import Event


def after(call, ask, drawn, page):
    """The draw as it is stored, once it is checked to lead to the stored page."""
    event = Event(model.RANDOM, call, "", ask, drawn, None, None, 0, 0)
    stored = redacted(flight(response=page(drawn).encode(), events=[event]))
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
        (lambda number: json.dumps({"pin": str(number)}), False),
    ],
    ids=["bare", "padded", "both", "hashed", "named"],
)
def test_a_small_secret_draw_stays_only_as_a_plain_number(page, stays):
    assert (after("below", [10**6, model.SYSTEM], 127, page) == 127) is stays
