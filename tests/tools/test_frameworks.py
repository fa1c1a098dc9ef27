"""The official client, through `sparda dev` and the injected router, on each running framework."""

from contextlib import nullcontext

import pytest
from mcp_types import ElicitResult

from tests.tools.site import NODE, SERVERS, TOKEN, Site, beside_node_modules


@pytest.fixture(scope="module", params=SERVERS)
def site(request, tmp_path_factory):
    is_node = request.param in ("express", "next")
    with beside_node_modules() if is_node else nullcontext(tmp_path_factory.mktemp("site")) as home:
        site = Site(home, request.param)
        site.write({".gitignore": ".next\n__pycache__\n"})
        if request.param == "next":  # it looks for its packages no higher than this
            site.write({"next.config.mjs": f"export default {{ turbopack: {{ root: {str(NODE)!r} }} }};"})
        site.commit()
        assert site.init()["router"] == "/mcp"
        site.gate = site.sparda("gate")
        site.enable("post_notes")
        with site.running() as site.http:
            yield site


def test_the_router_weakens_nothing(site):
    assert site.gate.returncode == 0, site.gate.stderr


def test_a_client_reads_is_refused_and_confirms_a_write(site):
    with site.dev() as session:
        tools = session.tools()
        assert {"get_notes", "post_notes", "get_notes_by_id", "delete_notes_by_id", "timeless_replay"} <= tools.keys()
        assert "q" in tools["get_notes"].input_schema["properties"]
        assert list(tools["post_notes"].input_schema["properties"]["body"]["properties"]) == ["title"]
        assert [tools[each].annotations.read_only_hint for each in ("get_notes", "get_reset")] == [True, False]
        assert session.call("get_notes", q="none such") == {"status": "ok", "http_status": 200, "data": []}

        before, draft = site.seen, {"title": "Tea & <b>ünï</b>"}
        for refused in (session.result("delete_notes_by_id", id=1), session.result("get_reset")):
            assert (refused.is_error, refused.structured_content["reason"]) == (True, "disabled")
        offer = session.call("post_notes", body=draft)
        assert (offer["status"], offer["preview"]["body"]) == ("awaiting_confirmation", draft)
        token = offer["confirmation_token"]
        assert session.call("post_notes", body={"title": "Gin"}, confirmation_token=token)["reason"] == "token_mismatch"
        assert session.call("post_notes", body=draft, confirmation_token="guess")["reason"] == "token_unknown"
        assert site.seen == before
        assert not (site.folder / "reset.txt").exists()

        done = session.call("post_notes", body=draft, confirmation_token=token)
        assert (done["http_status"], done["read_back"]["verdict"]) == (201, "confirmed")
        assert done["read_back"]["data"] == draft | {"id": (new := done["data"]["id"])}
        assert session.call("post_notes", body=draft, confirmation_token=token)["reason"] == "token_used"
        assert site.seen[len(before) :] == ["POST /notes", f"GET /notes/{new}"]
        assert session.call("get_notes", q="& <b>ü")["data"] == [done["data"]]


def test_the_person_confirms_where_the_client_can_ask(site):
    answers, asked = [ElicitResult(action="decline"), ElicitResult(action="accept", content={"confirm": True})], []

    async def person(context, question):
        asked.append(question.message)
        return answers.pop(0)

    with site.dev(elicitation_callback=person, mode="legacy" if site.app in ("flask", "next") else "auto") as session:
        assert session.call("get_notes", q="Asked")["data"] == []
        assert session.call("delete_notes_by_id", id=1)["reason"] == "disabled"
        assert session.write("post_notes", body={"title": "Asked once"})["reason"] == "declined"
        assert session.write("post_notes", body={"title": "Asked twice"})["read_back"]["verdict"] == "confirmed"
        assert [each["title"] for each in session.call("get_notes", q="Asked")["data"]] == ["Asked twice"]
    assert ["Asked once" in asked[0], "Asked twice" in asked[1]] == [True, True]


def test_the_router_needs_its_secret_and_passes_only_what_is_enabled_through_the_guards(site):
    secret = {"x-sparda-secret": (site.folder / ".sparda/mcp/.secret").read_text()}
    signed_in = {"authorization": TOKEN}

    def sent(method, tool, target, headers):
        reply = site.http.request(method, "/mcp", headers={"x-sparda-tool": tool, "x-sparda-target": target} | headers)
        return reply.status_code, reply.headers["x-sparda-router"]

    assert sent("GET", "get_notes", "/notes", secret | signed_in) == (200, "passed")
    assert sent("GET", "get_notes", "/notes", secret) == (401, "passed")
    assert sent("GET", "get_notes", "/notes", signed_in) == (401, "refused")
    assert sent("GET", "get_notes", "/notes", signed_in | {"x-sparda-secret": "0" * 64}) == (401, "refused")
    assert sent("GET", "get_reset", "/reset", secret | signed_in) == (403, "refused")
    assert sent("GET", "get_notes", "/reset", secret | signed_in) == (403, "refused")
    assert sent("DELETE", "get_notes_by_id", "/notes/1", secret | signed_in) == (403, "refused")
    assert site.http.get("/notes", headers=signed_in).status_code == 200
    assert site.json("doctor", "--app") == {"healthy": True, "findings": []}
