"""Sessions, CSRF tokens, links and hashes replay under another key, and none of them is stored."""

import base64
import hashlib
import hmac

import pytest

from tests.harness import Project, assert_edits_diverge, assert_verdict, named

KEY = "production-secret-0c9d4e1b7a6f83d25e90"
FERNET_KEY = base64.urlsafe_b64encode(hashlib.sha256(b"production").digest()).decode()
GIVEN = {"email": "odalys@larkmoor.net", "password": "Tamarind-kestrel-91", "note": "Pangolin in the attic"}
KINDS = ["link", "signed", "jose", "sealed"]
STATUSES = {
    **dict.fromkeys(["form", "login", "me", "remembered", "werkzeug", "passlib", "issue", "cold", "warm", *KINDS], 200),
    **{f"forged-{kind}": 403 for kind in KINDS},
    "no-token": 400,
    "forged-session": 401,
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("signing"), "signing", SECRET_KEY="another-key-on-the-laptop")
    derived = hashlib.pbkdf2_hmac("sha256", KEY.encode(), b"webhooks", 10)
    signature = base64.b64encode(hmac.digest(derived, b"paid", "sha256")).decode()
    project.secrets = [
        KEY,
        FERNET_KEY,
        signature,
        derived.hex(),
        "odalys",
        "larkmoor",
        "kestrel",
        "Pangolin",
        "quillfeather",
    ]
    with project.serving(server="gunicorn", SECRET_KEY=KEY, FERNET_KEY=FERNET_KEY) as client:

        def send(name, method, path, headers=None, **options):
            response = client.request(method, path, headers=named(name) | (headers or {}), **options)
            assert response.status_code == STATUSES[name], (name, response.text)
            project.secrets += [value[-20:] for value in response.cookies.values()]
            return response

        token = send("form", "GET", "/form").text
        send("no-token", "POST", "/login", data={"email": GIVEN["email"]})
        send("login", "POST", "/login", data={"email": GIVEN["email"], "username": "quillfeather", "csrf_token": token})
        assert send("me", "GET", "/me").json()[:2] == ["7", GIVEN["email"]]
        cookies = dict(client.cookies)
        client.cookies.clear()
        send("forged-session", "GET", "/me", {"cookie": f"session={cookies['session'][:-4]}AAAA"})
        send("remembered", "GET", "/me", {"cookie": f"remember_token={cookies['remember_token']}"})
        client.cookies.clear()
        for name in ("werkzeug", "passlib"):
            hashed, *_, agrees = send(name, "GET", f"/{name}", params={"password": GIVEN["password"]}).json()
            assert agrees is True
            project.secrets.append(hashed[-20:])
        issued = send("issue", "GET", "/issue", params={"email": GIVEN["email"], "note": GIVEN["note"]}).json()
        for kind, value in issued.items():
            send(kind, "GET", f"/open/{kind}/{value}")
            send(f"forged-{kind}", "GET", f"/open/{kind}/{value[:-8]}AAAAAAAA")
        project.secrets += [token[-20:], *(value[-20:] for value in issued.values())]
        for name in ("cold", "warm"):
            assert send(name, "POST", "/webhook", {"x-signature": signature}, content=b"paid").json() == [True]
    project.results = project.replay_by_name()
    return project


@pytest.mark.parametrize("name", STATUSES)
def test_replays_under_another_key(project, name):
    assert_verdict(project.results[name])


def test_no_key_cookie_token_or_hash_is_stored(project):
    stored = project.unpacked()
    assert [secret for secret in project.secrets if secret.encode() in stored] == []


def test_a_changed_call_diverges(project, tmp_path):
    edits = {
        "login": ('User("7")', 'User("8")'),
        "werkzeug": ("pbkdf2:sha256:10", "pbkdf2:sha256:1"),
        "passlib": ("passwords.verify(password, hashed)", "passwords.verify(password, other)"),
        "link": (", max_age=60", ""),
        "jose": ('["HS256"])', '["HS256"], {"verify_exp": False})'),
        "sealed": (", ttl=60", ""),
        "warm": ('request.data, "sha256"', 'b"", "sha256"'),
    }
    assert_edits_diverge(project, tmp_path, edits)
