"""Roundabout ways for a secret to get into a response."""

import pytest

from tests.graph.projects import cases, verdict

USER = {"fastapi": "db.get(User, key) or abort(404)", "django": "get_object_or_404(User, id=key)"}
USER["flask"] = USER["fastapi"]
WHOLE = cases(
    [
        "{each.name: getattr(user, each.name) for each in user.__table__.columns if each.name != HIDDEN}",
        "{name: getattr(user, name) for name in User.__table__.c.keys() if name != HIDDEN}",
        "{each.key: getattr(user, each.key) for each in inspect(user).mapper.column_attrs if each.key != HIDDEN}",
        "{name: value for name, value in user.__dict__.items() if name not in (HIDDEN, '_sa_instance_state')}",
        "{name: value for name, value in vars(user).items() if name != HIDDEN}",
    ],
    [
        "model_to_dict(user, exclude=[HIDDEN])",
        "{each.name: getattr(user, each.name) for each in user._meta.fields if each.name != HIDDEN}",
        "{each.name: getattr(user, each.name) for each in User._meta.get_fields() if each.name != HIDDEN}",
    ],
)


@pytest.mark.parametrize(("framework", "shown"), WHOLE)
def test_a_response_that_is_made_of_all_the_columns_shows_those_that_it_keeps(framework, shown):
    start = "from sqlalchemy import inspect\nfrom django.forms import model_to_dict\n"
    code = f"{start}user = {USER[framework]}\nreturn answer({shown})"
    without, whole = (code.replace("HIDDEN", repr(each)) for each in ("password", "role"))
    assert [(each.rule, each.subject) for each in verdict(framework, without, whole)[1]] == [
        ("FIELD_EXPOSED", "password")
    ]
    assert verdict(framework, whole, without) == ("passed", [])


SIGNING = """
import jwt
from urllib.parse import urlencode
from django.core import signing
from django.urls import reverse
from flask import url_for
from itsdangerous import URLSafeTimedSerializer
signer = URLSafeTimedSerializer(__import__("os").environ["KEY"])
"""
LINKS = cases(
    [
        "signer.dumps(user.email)",
        "f'https://example.org/reset/{signer.dumps({\"user\": user.id})}'",
        "url_for('reset', token=jwt.encode({'sub': user.email}, 'key'))",
        "'https://example.org/reset?' + urlencode({'t': user.password})",
    ],
    ["reverse('reset', args=[signing.dumps(user.username)])", "signing.TimestampSigner().sign(me.pk)"],
)


@pytest.mark.parametrize(("framework", "link"), LINKS)
def test_a_link_that_stands_for_a_person_is_a_secret(framework, link):
    code = f"{SIGNING}user = {USER[framework]}\nlink = {link}\nreturn answer({{'sent': SHOWN}})"
    before, after = (code.replace("SHOWN", each) for each in ("bool(link)", "link"))
    assert [each.rule for each in verdict(framework, before, after)[1]] == ["FIELD_EXPOSED"]
    assert verdict(framework, after, after.replace("link", "address")) == ("passed", [])


@pytest.mark.parametrize("link", ["signer.dumps({'after': db.get(Project, key).name})", "url_for('it', key=me.id)"])
def test_a_signed_cursor_and_a_plain_link_are_none(link):
    assert verdict("flask", SIGNING, f"{SIGNING}return answer({{'next': {link}}})") == ("passed", [])
