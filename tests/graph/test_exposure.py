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
