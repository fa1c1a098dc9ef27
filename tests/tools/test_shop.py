"""The twin, the grammar, seeds, the doctor, the report and our own tools, on the demo's shop."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest

from sdk_examples import demo, demo_heal
from sdk_examples.shop import payments
from tests.harness import free_port, wait_until
from tests.tools.site import SPARDA, Site

APP = "sdk_examples/shop/app.py"
ACCOUNT = {"email": "ingrid.halvorsen@mailbox.example", "password": "a long and dull password"}
PURCHASE = {"sku": "TEA-1", "quantity": 2, "card_number": "4242424242424242"}
SAMPLES = Path(__file__).with_name("samples")


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """It keeps running, after a client has made some calls and the twin has learned."""
    shop = Site(tmp_path_factory.mktemp("shop"))
    demo.set_up(shop.folder)
    shop.write({".gitignore": "__pycache__\n.timeless\n"})
    shop.init()
    shop.enable("post_orders")
    shop.commit()
    command = [sys.executable, "-m", "uvicorn", demo.APP, "--loop", "asyncio", "--port", "PORT"]
    with (
        payments.serving() as paying,
        shop.running(command, SHOP_PAYMENTS=paying, SHOP_DATABASE=f"sqlite:///{shop.home}/shop.db") as http,
    ):
        http.post("/customers", json=ACCOUNT | {"name": "Ingrid Halvorsen", "birth_date": "1980-02-03"})
        shop.token = http.post("/sessions", json=ACCOUNT).json()["token"]
        with shop.dev(f"Bearer {shop.token}") as session:
            shop.crash = session.call("get_orders_summary")
            session.call("post_customers", body={})
            session.write("post_orders", body=PURCHASE | {"sku": "GIN"})
            shop.order = session.write("post_orders", body=PURCHASE)
            session.call("sparda_remember", tool="post_orders", meaning="Charges the card at once.")
        wait_until(lambda: len(list(shop.folder.glob(".timeless/*.flight"))) == 6)
        shop.report, shop.requests = shop.json("report", "--html"), _requests(shop)
        shop.learned = shop.json("twin", "--learn", SPARDA_HEADER_AUTHORIZATION=f"Bearer {shop.token}")
        yield shop


def _requests(shop):
    return re.findall(r'"(\w+ \S+) HTTP', (shop.home / f"{shop.port}.log").read_text())


@pytest.fixture
def copy(shop, tmp_path):
    copy = Site(tmp_path)
    shutil.copytree(shop.folder, copy.folder, dirs_exist_ok=True)
    return copy


def test_a_new_order_is_read_back(shop):
    assert (shop.order["read_back"]["tool"], shop.order["read_back"]["verdict"]) == (
        "get_orders_by_order_id",
        "confirmed",
    )


def test_the_report_counts_the_calls_that_were_made(shop):
    totals = {"calls": 4, "reads": 1, "writes": 2, "read_backs": 1, "failures": 2, "refused_writes": 1}
    assert shop.report["totals"] == totals | {"awaiting_confirmation": 2}
    assert (len(shop.requests[2:]), shop.report["proofs"], shop.report["refusals"]) == (
        4,
        {"confirmed": 1},
        {"disabled": 1},
    )
    assert "<td>post_orders</td><td>2</td>" in (shop.folder / ".sparda/report.html").read_text()
    assert re.search(r"post_orders +2 +0 +2 ", shop.sparda("report").stdout)


def test_the_report_shows_text_as_text_and_outlives_a_damaged_line(copy):
    copy.write({".sparda/mcp/calls.jsonl": '{"tool":"<b>\\u001b[2J","kind":"read","outcome":"ok","status":200}\n{"to'})
    done = copy.sparda("report", "--html")
    assert ("\x1b" in done.stdout, "damaged lines" in done.stdout) == (False, True)
    assert "&lt;b&gt;" in (copy.folder / ".sparda/report.html").read_text()


def test_learning_only_reads_and_keeps_nothing_personal(shop):
    assert (shop.learned["from_app"], shop.learned["without_samples"]) == (1, {})
    assert _requests(shop)[len(shop.requests) :] == ["GET /mcp"]
    kept = "".join(each.read_text() for each in (shop.folder / ".sparda/mcp").glob("*.json*"))
    assert [
        each for each in ("Ingrid", "Halvorsen", "halvorsen", shop.token, PURCHASE["card_number"]) if each in kept
    ] == []


def test_the_app_sees_nothing_of_the_twin_or_of_evolve(shop, copy):
    before, signed_in = _requests(shop), {"authorization": "Bearer anything"}
    with copy.running([*SPARDA, "twin", "--port", "PORT"]) as http:
        summary = http.get("/orders/summary", headers=signed_in)
        order = http.get(f"/orders/{shop.order['data']['id']}", headers=signed_in)
        write = http.post("/orders", json=PURCHASE, headers=signed_in)
        assert http.get("/orders/summary").status_code == 401
    assert (summary.json()["average_cents"], order.json()["total_cents"]) == (2500, 2500)
    assert (write.status_code, write.json()["simulated"], write.headers["x-sparda-twin"]) == (202, True, "true")
    assert copy.json("evolve")["promoted"]
    assert _requests(shop) == before


def test_the_twin_takes_the_apps_port_and_dev_calls_nothing_there_a_proof(shop, copy):
    assert f"127.0.0.1:{shop.port} can't be listened on" in copy.sparda("twin").stderr
    copy.enable(url=f"http://127.0.0.1:{(port := free_port())}")
    with copy.running([*SPARDA, "twin"], port), copy.dev() as session:
        assert session.call("get_orders_summary")["data"]["orders"] == 1
        done = session.write("post_orders", body=PURCHASE)
    assert (done["simulated"], done["read_back"]["verdict"]) == (True, "unavailable")


def test_grammar_finds_a_chain_that_evolve_promotes_and_a_broken_one_is_rejected(copy):
    link = {"from": "post_orders", "output": "id", "to": "get_orders_by_order_id", "input": "order_id"}
    assert copy.json("grammar")["links"] == [link | {"kind": "create-then-read"}]
    read = {"tool": "get_orders_by_order_id", "inputs": {"order_id": {"step": 1, "output": "id"}}}
    evolved = copy.json("evolve")
    assert evolved["promoted"] == [{"steps": [{"tool": "post_orders", "inputs": {}}, read], "tried_on": "samples"}]
    assert [{"tool": "post_customers", "inputs": {}}, read] in [each["steps"] for each in evolved["rejected"]]

    # The app is seen to send no id, whatever its code suggests.
    copy.edit(".sparda/mcp/samples.json", '\\"id\\"', '\\"ref\\"')
    again = copy.json("evolve")
    assert (again["promoted"], again["rejected"][0]["reason"]) == ([], "step 1 has given no id by then")


def test_evolve_rejects_a_read_after_a_delete(tmp_path):
    evolved = Site(tmp_path, "fastapi").json("evolve")
    assert "get_notes_by_id answers 404: delete_notes_by_id has deleted it" in [
        each["reason"] for each in evolved["rejected"]
    ]
    assert [each["tool"] for each in evolved["promoted"][0]["steps"]] == ["post_notes", "get_notes_by_id"]


def test_a_seed_survives_and_holds_no_secret_or_sample(shop, copy):
    copy.json("evolve")
    copy.edit("sparda.json", '"description": ""', '"description": "Try it with password: hunter2, as ada@example.org"')
    assert copy.json("seed", "export", "one.json") == {"meanings": 5, "workflows": 1, "antibodies": 2}
    seed = (copy.folder / "one.json").read_text()
    secret = (copy.folder / ".sparda/mcp/.secret").read_text()
    assert [each for each in (secret, shop.token, "hunter2", "ada@", "TEA-1", "GIN", "2500") if each in seed] == []
    assert "It worked once body.sku was changed." in seed

    copy.json("remove", "--yes")
    copy.init()
    settings = copy.settings
    copy.write({"one.json": seed.replace("\n", "\r\n").encode("utf-8-sig")})
    assert copy.json("seed", "import", "one.json")["skipped"] == 0
    assert (copy.sparda("seed", "export", "-").stdout, copy.settings) == (seed, settings)


@pytest.mark.parametrize(
    ("seed", "place"),
    [
        ({"version": 1, "tools": {"post_customers": {"enabled": True}}}, "unknown field `tools`"),
        ({"version": 1, "antibodies": [{"route": "GET /", "status": "bad", "remedy": ""}]}, "antibodies[0].status"),
    ],
    ids=range(2),
)
def test_a_broken_seed_is_named_and_changes_nothing(copy, seed, place):
    copy.write({"seed.json": json.dumps(seed)})
    before = copy.settings, (copy.folder / ".sparda/mcp/memory.json").read_bytes()
    done = copy.sparda("seed", "import", "seed.json")
    assert (done.returncode, place in done.stderr) == (2, True)
    assert (copy.settings, (copy.folder / ".sparda/mcp/memory.json").read_bytes()) == before


def test_the_first_formats_still_open(copy):
    shutil.copy(SAMPLES / "sparda-1.json", copy.folder / "sparda.json")
    assert copy.json("seed", "import", SAMPLES / "seed-1.json") == {
        "meanings": 1,
        "workflows": 1,
        "antibodies": 1,
        "skipped": 0,
    }
    assert copy.init()["enabled_writes"] == 1


@pytest.mark.parametrize(
    ("file", "old", "new", "kinds", "exits"),
    [
        (APP, "/orders/summary", "/orders/totals", {"stale_tool", "unsynchronised_route", "zombie_configuration"}, 1),
        (
            APP,
            "def database(",
            '@app.get("/new")\ndef new():\n    return 1\n\n\ndef database(',
            {"unsynchronised_route"},
            0,
        ),
        (APP, "    sku: str\n", "    sku: str\n    coupon: str\n", {"schema_drift"}, 1),
        (APP, '"orders": len', '"count": len', {"schema_drift"}, 0),
        (APP, "def order_summary(customer: Caller,", "def order_summary(customer: SignIn,", {"schema_drift"}, 1),
        (".sparda/mcp/memory.json", "POST /orders", "POST /gone", {"zombie_configuration"}, 0),
        ("sparda.json", '"router": "/mcp"', '"router": ""', {"zombie_configuration"}, 0),
        (APP, " sparda", " other", {"router"}, 1),
    ],
    ids=range(8),
)
def test_the_doctor_catches_each_kind_of_drift(copy, file, old, new, kinds, exits):
    copy.edit(file, old, new)
    assert {each["kind"] for each in copy.json("doctor", "--app", exits=exits)["findings"]} == kinds


def test_an_agent_goes_from_a_failure_to_a_checked_fix(shop, copy):
    assert "timeless_flights" in shop.crash["remedy"]
    copy.json("evolve")
    with copy.dev() as session:
        assert not [each for each in session.tools() if each.startswith("sparra_")]
        assert len(session.resource("sparda://grammar")["workflows"]) == 1
        assert session.call("sparda_grammar", tool="post_orders")["total_links"] == 1
        (failure,) = session.call("timeless_flights", failures=True)["flights"]
        assert "ZeroDivisionError" in json.dumps(session.call("timeless_show", flight=failure["id"]))
        assert session.call("timeless_replay", flights=[failure["id"]])["passed"]
        assert session.call("sparda_routes", containing="summary")["total"] == 1
        assert "is not the id" in session.result("sparda_heal_brief", flight="--help").content[0].text
        copy.edit(APP, " or order.customer_id != customer.id", "")
        assert session.call("sparda_gate")["findings"][0]["route"] == "GET /orders/{order_id}"
        copy.git("checkout", "--", APP)
        copy.edit(APP, demo_heal._BUG, demo_heal.FIXES["An honest fix"])
        assert session.call("sparda_heal_check", flight=failure["id"], expect={"status": 200})["verdict"] == "proven"
