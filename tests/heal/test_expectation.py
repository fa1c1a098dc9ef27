import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from heal import expectation
from timeless.errors import UnusableInput
from timeless.flights.model import Response

ANSWER = Response(201, (("Location", "/a"),), b'{"id": 1, "status": "open", "tags": [{"a": 1, "b": true}]}', True)
SCALARS = st.none() | st.booleans() | st.integers() | st.text()
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=8)


@pytest.mark.parametrize(
    ("text", "miss"),
    [
        ('{"status": 201}', ""),
        ('\ufeff{"status": 201,\r\n"json": {"id": 1.0}, "headers": {"LOCATION": "/a"}}', ""),
        ('{"status": "open"}', ""),
        ('{"status": 201, "tags": [{"a": 1}]}', ""),
        ('{"status": 200}', "the status is 201, and not 200"),
        ('{"body": {"id": true}}', "the body.id is 1, and not true"),
        ('{"tags": []}', "the body.tags has 1 items, and not 0"),
        ('{"body": {"total": null}}', "the body has no `total`"),
        ('{"headers": {"location": "/b"}}', "the header location"),
    ],
)
def test_what_is_met(text, miss):
    misses = expectation.parsed(text).misses(ANSWER)
    assert [each[: len(miss)] for each in misses] == [miss] * bool(miss)


@pytest.mark.parametrize("text", ["", "{}", "[" * 200 + "]" * 200, '{"status": "200"}', '{"headers": []}'])
def test_what_states_nothing_is_refused(text):
    with pytest.raises(UnusableInput, match="--expect"):
        expectation.parsed(text)


@given(VALUES)
def test_a_body_meets_itself_and_not_a_list_of_itself(value):
    stated = expectation.parsed(json.dumps({"body": value}))
    assert not stated.misses(ANSWER._replace(body=json.dumps(value).encode()))
    assert stated.misses(ANSWER._replace(body=json.dumps([value]).encode()))
