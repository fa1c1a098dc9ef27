"""The app's own authentication backends."""

import pytest

from tests.graph.node_routes import sides
from tests.graph.projects import app
from tests.graph.trials import judged

BACKENDS = """
from django.contrib.auth.backends import ModelBackend
from django.core import signing
from .models import User

class ByLink:
    def authenticate(self, request, token=None):
        try:
            return User.objects.get(id=signing.loads(token, max_age=60))
        except signing.BadSignature:
            return None

class ByAddress(ModelBackend):
    def authenticate(self, request, username=None, password=None):
        user = User.objects.filter(email=username).first()
        return user if user and user.check_password(password) else None
"""
LOGIN = """
from django.contrib.auth import authenticate, login
if (user := authenticate(request, GIVEN)) is None:
    return HttpResponse(status=401)
login(request, user)
"""


@pytest.mark.parametrize(
    ("given", "old", "new", "expected"),
    [
        ("token=other", ", max_age=60", "", "blocked"),
        ("username=key, password=other", " and user.check_password(password)", "", "blocked"),
        ("username=key, password=other", ", max_age=60", "", "passed"),  # that backend doesn't take a password
        ("token=other", "ByAddress(ModelBackend)", "ByAddress", "passed"),
    ],
)
def test_the_backend_that_takes_the_credentials_is_followed(given, old, new, expected):
    files = app("django", LOGIN.replace("GIVEN", given), is_open=True)
    files["work/settings.py"] += "\nAUTHENTICATION_BACKENDS = ['work.backends.ByLink', 'work.backends.ByAddress']"
    assert judged(*sides(files | {"work/backends.py": BACKENDS.replace(old, f"«{old}¦{new}»")}))[0] == expected
