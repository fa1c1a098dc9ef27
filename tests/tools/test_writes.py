"""What stands between a client and a write."""

import json
import time

import pytest
from mcp_types import ElicitResult

from sparda.tools.gateway import Gateway
from sparda.tools.server import Server
from tests.tools.site import TOKEN, Site, connected


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("site"), "fastapi")
    site.init()
    site.enable("post_notes", "put_notes_by_id", "delete_notes_by_id")
    site.files = {name: (site.folder / name).read_bytes() for name in ("sparda.json", "main.py")}
    with site.running():
        yield site


@pytest.fixture
def site(running, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(running.home / ".cache"))
    monkeypatch.setenv("SPARDA_HEADER_AUTHORIZATION", TOKEN)
    running.write(running.files)
    running.gateway = Gateway(running.folder)
    yield running
    running.gateway.client.close()


@pytest.fixture
def session(site):
    with connected(Server(site.gateway)) as session:
        yield session


def test_a_token_expires(site, session):
    site.enable(confirm_seconds=1)
    before, token = site.seen, session.call("post_notes", body={"title": "Late"})["confirmation_token"]
    time.sleep(1.05)
    assert session.call("post_notes", body={"title": "Late"}, confirmation_token=token)["reason"] == "token_expired"
    assert site.seen == before


def test_a_token_is_for_one_tool_and_ends_with_its_leave(site, session):
    token = session.call("put_notes_by_id", id=1, body={"title": "A"})["confirmation_token"]
    assert session.call("delete_notes_by_id", id=1, confirmation_token=token)["reason"] == "token_mismatch"
    site.edit("sparda.json", '"enabled": true, "writes": true', '"enabled": false, "writes": true')
    assert session.call("put_notes_by_id", id=1, body={"title": "A"}, confirmation_token=token)["reason"] == "disabled"


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("answer", [{"action": "cancel"}, {"action": "accept", "content": {"confirm": False}}])
def test_anything_but_a_yes_is_a_no_and_spends_the_token(site, mode, answer):
    async def person(context, question):
        return ElicitResult(**answer)

    before = site.seen
    with connected(Server(site.gateway), elicitation_callback=person, mode=mode) as session:
        arguments = {"id": 1, "confirmation_token": session.call("delete_notes_by_id", id=1)["confirmation_token"]}
        reasons = [session.call("delete_notes_by_id", **arguments)["reason"] for _ in range(2)]
    assert (reasons, site.seen) == (["declined", "token_used"], before)


def test_a_read_back_says_whether_the_write_held(session):
    new = session.write("post_notes", body={"title": "Kept"})["data"]["id"]
    lost = session.write("put_notes_by_id", id=new, body={"title": "Lost"})["read_back"]
    assert (lost["verdict"], lost["detail"]) == ("contradicted", "not as it was sent: title")
    gone = session.write("delete_notes_by_id", id=new)["read_back"]
    assert (gone["verdict"], gone["http_status"]) == ("confirmed", 404)


def test_with_no_read_tool_there_is_no_proof(site, session):
    site.edit("sparda.json", '"enabled": true, "writes": false', '"enabled": false, "writes": false')
    assert session.write("post_notes", body={"title": "Unseen"})["read_back"]["verdict"] == "unavailable"
    assert "get_notes" not in session.tools()


@pytest.mark.parametrize("name", ["wipe", "WIPE", "../reset", "..", "", "a/b", "wipe/", "a\nb", "x" * 9000])
def test_an_argument_cannot_turn_a_read_into_another_route(site, session, name):
    before = site.seen
    assert (session.call("get_pages_by_name", name=name)["reason"], site.seen) == ("invalid", before)


@pytest.mark.parametrize("name", ["a b?c=d#e", "%2e%2e", "ünï&%"])
def test_an_argument_stays_text(session, name):
    assert session.call("get_pages_by_name", name=name)["data"]["name"] == name


def test_arguments_are_checked_and_a_credential_is_not_among_them(session):
    assert "body.title" in session.call("post_notes", body={"title": 3})["message"]
    assert "limit" in session.call("post_notes", body={"title": "x" * 2**20})["message"]
    assert session.call("post_notes", body={"title": "A", "_method": "DELETE"})["reason"] == "invalid"
    assert session.call("get_pages_by_name", name="a", authorization="Bearer mine")["reason"] == "invalid"
    assert session.call("get_pages_by_name", name="a")["data"]["echo"] == "Bearer …"
    assert session.call("nothing")["reason"] == "unknown"


def test_a_large_answer_is_cut_and_says_so(session):
    answer = session.call("get_pages_by_name", name="a", size=6_000_000)
    assert (answer["truncated"], len(answer["data"])) == (True, 50_000)


def test_a_read_that_begins_to_write_is_off_at_once(site, session):
    assert session.call("get_notes")["status"] == "ok"
    site.edit("main.py", "    return [each for", '    Path("count").write_text("1")\n    return [each for')
    assert "now writes a file" in session.call("get_notes")["message"]


def test_calling_a_write_a_read_does_not_make_it_one(site, session):
    site.edit("sparda.json", '"writes": true', '"writes": false')
    assert session.call("post_notes", body={"title": "A"})["reason"] == "disabled"


@pytest.mark.parametrize(
    ("old", "new", "place"),
    [
        ('"enabled": true, "writes": true', '"enabled": "yes", "writes": true', "tools.post_notes.enabled"),
        ('"enabled": true, "writes": true', '"enable": true, "writes": true', "tools.post_notes: "),
        ('"enabled": true, "writes": true', '"enabled": false, "enabled": true', "`enabled` stands twice"),
        ('"tools": {', '"tools": {,', "sparda.json:1:"),
        ('"version": 1', '"version": 2', "version: it is 2"),
        ("http://", "file://", "url: "),
        ('"post_notes"', '"sparda_gate"', "tools.sparda_gate"),
        ('"version": 1', '"deep": ' + "[" * 100_000, "nested too deep"),
    ],
    ids=range(8),
)
def test_broken_settings_are_named_and_leave_writes_off(site, session, old, new, place):
    token = session.call("post_notes", body={"title": "A"})["confirmation_token"]
    site.edit("sparda.json", old, new)
    refused = session.call("post_notes", body={"title": "A"}, confirmation_token=token)
    assert (refused["reason"], place in refused["message"]) == ("disabled", True), refused


def test_dev_does_not_start_on_broken_settings(site):
    site.write({"sparda.json": '{\n  "url": }'})
    done = site.sparda("dev")
    assert (done.returncode, "sparda.json:2:10" in done.stderr, done.stdout) == (2, True, "")


def test_settings_are_read_as_people_save_them(site, session):
    text = json.dumps(site.settings, indent=4).replace("POST /notes", "post  /notes").replace("\n", "\r\n")
    site.write({"sparda.json": text.encode("utf-8-sig")})
    assert session.write("post_notes", body={"title": "Saved"})["http_status"] == 201


def test_any_app_is_reached_by_its_url_with_no_router(site, session):
    site.enable(router="")
    assert session.write("post_notes", body={"title": "Direct"})["read_back"]["verdict"] == "confirmed"


def test_a_description_has_the_docstring_and_what_was_remembered(session):
    session.call("sparda_remember", tool="get_notes", meaning=f"Finds notes, as for ada@example.org with {TOKEN}")
    said = session.tools()["get_notes"].description
    assert "Every note whose title has q in it." in said
    assert said.endswith("Note: Finds notes, as for … with Bearer …")
