"""`timeless.recorded`, and the key calls on top of it."""

import hmac

import pytest

from tests.harness import Project, assert_verdict, named

KEY = "production-secret-0c9d4e1b7a6f83d25e90"
LOGIN = {"password": "Tamarind-kestrel-91", "old_password": "juniper marmot 5"}
EVENT = b'{"event": "paid"}'
NAMES = [
    *("/sign", "valid", "expired", "forged", "/bcrypt", "/argon2", "/pbkdf2", "signed", "unsigned"),
    *("/recorded", "/recorded-async"),
]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("keys"), "keys", SECRET_KEY="another-key-on-the-laptop-0123456789")
    (project.folder / "outside.txt").write_text("from outside")
    signature = "sha256=" + hmac.new(KEY.encode(), b"v1:" + EVENT, "sha256").hexdigest()
    with project.serving(SECRET_KEY=KEY) as client:
        token = client.get("/sign?minutes=5").json()
        stale = client.get("/sign?minutes=-5", headers=named("stale")).json()
        said = {}
        for name, each in {"valid": token, "expired": stale, "forged": token[:-6] + "AAAAAA"}.items():
            said[name] = client.get("/verify", headers=named(name, authorization=f"Bearer {each}")).json()
        for name, each in {"signed": signature, "unsigned": signature[:-4] + "0000"}.items():
            said[name] = client.post("/webhook", content=EVENT, headers=named(name, x_signature=each)).json()
        for path in ("/bcrypt", "/argon2", "/pbkdf2"):
            said[path] = client.post(path, json=LOGIN).json()
        for path in ("/recorded", "/recorded-async", "/unknown-result", "/unknown-argument"):
            said[path] = client.get(path).json()
    (project.folder / "outside.txt").unlink()
    hashes = [said["/bcrypt"][0][-31:], said["/argon2"][0][-20:], said["/pbkdf2"]]
    project.said, project.secrets = said, [KEY, *token.split("."), signature[7:], *hashes, *LOGIN.values()]
    project.results = project.replay_by_name()
    return project


@pytest.mark.parametrize("name", NAMES)
def test_replays_under_another_key(project, name):
    assert_verdict(project.results[name])


def test_the_checks_still_work_while_recording(project):
    said = project.said
    assert said["valid"][1]["sub"] == "7"
    assert [said["expired"][0], said["forged"][0]] == ["ExpiredSignatureError", "InvalidSignatureError"]
    assert [said["signed"][0], said["unsigned"][0]] == [True, False]
    assert said["/bcrypt"][1:] == said["/argon2"][1:] == [True, False]


def test_no_key_token_or_hash_is_stored(project):
    stored = project.unpacked()
    assert [secret for secret in project.secrets if secret.encode() in stored] == []


@pytest.mark.parametrize(("path", "said"), [("/unknown-result", "object"), ("/unknown-argument", None)])
def test_an_unknown_type_costs_the_flight_and_not_the_request(project, path, said):
    assert project.said[path] == said
    assert_verdict(project.results[path], "incomplete")
    assert "can't be recorded" in project.results[path]["reason"]


def test_a_changed_call_diverges(project, tmp_path):
    edits = {
        "/sign": ('"sub": "7"', '"sub": "8"'),
        "valid": ('algorithms=["HS256"]', 'algorithms=["HS256"], options={"verify_signature": False}'),
        "/bcrypt": ("checkpw(login.old_password", "checkpw(login.password"),
        "/argon2": ("hasher.hash(login.password)", "hasher.hash(login.old_password)"),
        "/pbkdf2": ("os.urandom(8), 10", "os.urandom(8), 1"),
        "signed": ("compare_digest(expected, x_signature)", "compare_digest(x_signature, x_signature)"),
        "/recorded": ("version=1", "version=2"),
        "/recorded-async": ('Lazy(), "outside.txt"', 'Lazy(), "inside.txt"'),
    }
    results = project.edited(tmp_path, *edits.values()).replay_by_name()
    for name in [*edits, "unsigned"]:
        assert_verdict(results[name], "diverged")
