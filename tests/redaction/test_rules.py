"""The user's own rules and exceptions, and erasure tags."""

import hmac
import json

import pytest

from tests.redaction.flights import flight, query, texts_of
from timeless.flights import model
from timeless.flights.model import Event
from timeless.redaction.redactor import Redactor

VALUE, EMAIL = "Quillfeather", "maribel@quillon.org"


def body_after(rules, body):
    return json.loads(Redactor(tuple(rules)).redact(flight(json.dumps(body).encode()), {}).request.body)


@pytest.mark.parametrize(
    ("rules", "body", "stays"),
    [
        ([], {"shoe_size": VALUE}, True),
        (["shoe_size"], {"shoeSize": VALUE}, False),
        (["shoe_size"], {"shoe_size_unit": VALUE}, True),
        (["shoe*"], {"shoe_size_unit": VALUE}, False),
        (["notes"], {"notes": [{"text": VALUE}]}, False),
        (["pet.breed"], {"pet": {"breed": VALUE}}, False),
        (["pet.breed"], {"horse": {"breed": VALUE}}, True),
        (["re:Quill[a-z]+"], {"text": f"ask {VALUE} first"}, False),
        ([], {"city": VALUE}, False),
        (["!city"], {"city": VALUE}, True),
        (["!shoe_size", "shoe*"], {"shoe_size": VALUE}, True),
        (["shoe*", "!shoe_size"], {"shoe_size": VALUE}, True),
        (["!city"], {"city": VALUE, "surname": VALUE}, False),
    ],
)
def test_a_rule_decides_what_stays(rules, body, stays):
    assert (VALUE in json.dumps(body_after(rules, body))) is stays


def test_an_exception_also_holds_against_a_form():
    after = body_after(["!desk"], {"desk": "help@quayside.org", "other": EMAIL})
    assert after["desk"] == "help@quayside.org"
    assert after["other"] != EMAIL


@pytest.mark.parametrize(("table", "stays"), [("users", False), ("bands", True)])
def test_a_rule_can_name_a_table(table, stays):
    before = flight(events=[query(f"SELECT bio FROM {table}", [], [[VALUE]], ["bio"])])
    assert (VALUE in texts_of(Redactor(("users.bio",)).redact(before, {}))) is stays


def test_erasure_tags_are_keyed_digests_of_whole_identifiers():
    claims = Event(model.KEY, "jwt.decode", "", {"secrets": {}}, {"sub": "7"}, None, None, 0, 0)
    before = flight(json.dumps({"email": EMAIL.title()}).encode(), events=[claims])
    key_id, *tags = (hmac.digest(b"key", text.encode(), "sha256")[:8] for text in ("", EMAIL, "7"))
    redaction = Redactor(erasure_key="key").redact(before, {}).redaction
    assert (redaction.erasure_key, list(redaction.erasure_tags)) == (key_id.hex(), sorted(tags))


def test_there_are_no_erasure_tags_without_a_key():
    redaction = Redactor().redact(flight(json.dumps({"email": EMAIL}).encode()), {}).redaction
    assert (redaction.erasure_key, redaction.erasure_tags) == ("", ())


@pytest.mark.parametrize(("code", "stays"), [("/catalog/author/6/delete/", True), ("/reset/k7q2xm4dp9w3z8r5", False)])
def test_a_path_on_a_page_is_no_code(code, stays):
    page = f"<p>Not found: <code>{code}</code></p>".encode()
    assert (Redactor().redact(flight(response=page), {}).response.body == page) is stays
