"""Two services record into one store, a folder or SeaweedFS, and the commands manage it."""

import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import jwt
import pytest

from tests import services
from tests.flights.files import sample, written
from tests.harness import Project, assert_verdict, named

APP = """
import os
from flask import Flask, request
import jwt, timeless

app = timeless.record(Flask(__name__), redact=["!contact"])

@app.post("/people/<int:number>")
def person(number):
    return request.json

@app.get("/me")
def me():
    return jwt.decode(request.headers["authorization"], os.environ["SECRET_KEY"], ["HS256"])["sub"]

@app.get("/noisy")
def noisy():
    return 1 / 0

@app.get("/rare")
def rare():
    return {}["absent"]

@app.get("/busy")
def busy():
    return "", 503
"""
KEY, TRACE = "k" * 32, "4bf92f3577b34da6a3ce929d0e0e4736"
PERSON = {
    "email": "odalys@larkmoor.net",
    "phone": "+44 7700 900461",
    "colour": "teal",
    "note": "Ask for Barnaby Thackeray",
    "contact": "desk@harbourmail.org",
    "username": "noisy",
}


def drive(project, service):
    place = Project(project.folder / service, APP, **project.environment)
    with place.serving(server="gunicorn", TIMELESS_SERVICE=service, TIMELESS_RELEASE=f"{service}-1") as client:
        traced = {"traceparent": f"00-{TRACE}-00f067aa0ba902b7-01"}
        client.post("/people/1", json=PERSON if service == "shop" else {"email": "ODALYS@larkmoor.net"}, headers=traced)
        client.post("/people/2", json={"email": "ottoline@larkmoor.net"}, headers=named(f"{service}-other"))
        client.get("/me", headers={"authorization": jwt.encode({"sub": f"{service}-7"}, KEY)})
        for path in ["/noisy"] * 3 + ["/rare", "/busy"] * (service == "shop"):
            client.get(path)


@pytest.fixture(scope="module", params=["folder", "s3"])
def fleet(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fleet")
    project = Project(folder, APP, SECRET_KEY=KEY, TIMELESS_ERASURE_KEY="erasure-1", TIMELESS_STORE=folder / "store")
    with ExitStack() as stack, ThreadPoolExecutor() as pool:
        if request.param == "s3":
            project.environment |= stack.enter_context(services.s3()) | {"TIMELESS_STORE": "s3://flights/prod"}
        for service in ("shop", "billing"):
            (folder / service).mkdir()
        list(pool.map(drive, [project] * 2, ["shop", "billing"]))
        yield project


def ask(project, *arguments, code=0, **environment):
    done = project.timeless(*arguments, "--json", **environment)
    assert done.returncode == code, done.stderr
    return json.loads(done.stdout)


def test_ls_filters(fleet):
    def count(*filters):
        return len(ask(fleet, "ls", *filters))

    assert count() == count("--since", "1h") == count("--until", "2999-01-01") == 14
    assert count("--until", "1h") == 0
    assert count("--service", "shop") == 8
    assert count("--release", "bill", "--status", "5XX") == 3
    assert count("--route", "/people/<int:number>") == count("--route", "/people/*", "--status", "200,404") == 4
    assert fleet.timeless("ls", "--since", "yesterday").returncode == 2


def test_failures_are_grouped_and_none_is_dropped(fleet):
    groups = ask(fleet, "ls", "--failures")
    assert [(group["exception"], group["count"]) for group in groups] == [
        ("ZeroDivisionError", 6),
        ("KeyError", 1),
        ("status 503", 1),
    ]
    assert {each for group in groups for each in group["ids"]} == {f["id"] for f in ask(fleet, "ls", "--status", "5xx")}
    assert "6  ZeroDivisionError at main.py:18 in noisy" in fleet.timeless("ls", "--failures").stdout


def test_a_request_id_or_a_trace_id_finds_its_flights(fleet):
    assert ask(fleet, "show", "shop-other")["service"] == "shop"
    assert [result["verdict"] for result in fleet.replay(TRACE)] == ["match"] * 2


def test_pull_brings_flights_and_their_start_up_to_a_laptop(fleet, tmp_path):
    laptop = Project(tmp_path, APP)
    pulled = ask(fleet, "pull", "--failures", "--service", "shop", "--to", laptop.store)["pulled"]
    pulled += ask(fleet, "pull", "shop-other", "--to", laptop.store)["pulled"]
    assert (len(pulled), len(list(laptop.store.glob("*.startup")))) == (6, 1)
    results = laptop.replay()
    assert {result["id"] for result in results} == set(pulled)
    for result in results:
        assert_verdict(result)


def test_audit_shows_what_was_replaced_kept_and_still_looks_personal(fleet):
    found = ask(fleet, "audit")
    replaced, kept = ({field["where"]: field for field in found[name]} for name in ("replaced", "kept"))
    assert replaced["request body email"] == {"where": "request body email", "flights": 4, "kind": "email"}
    assert kept["request body colour"]["sample"] == "teal"
    assert "request body email" not in kept
    assert {field["where"]: field["reason"] for field in found["flagged"] if "request" in field["where"]} == {
        "request body note": "looks like a person's name",
        "request body contact": "holds what looks like a real email",
    }
    assert "Kept, and may be personal" in fleet.timeless("audit", TRACE).stdout


def test_forget_erases_one_persons_flights_and_then_prune_the_oldest(fleet):
    """One test, since it changes the store."""
    assert len(ask(fleet, "forget", "+44-7700-900461", "--dry-run")["deleted"]) == 1
    assert len(ask(fleet, "forget", "shop-7", "--dry-run")["deleted"]) == 1
    other_key = ask(fleet, "forget", PERSON["email"], code=1, TIMELESS_ERASURE_KEY="erasure-2")
    assert (other_key["deleted"], len(other_key["unsearched"])) == ([], 14)
    assert fleet.timeless("forget", PERSON["email"], TIMELESS_ERASURE_KEY="").returncode == 2
    erased = ask(fleet, "forget", " Odalys@Larkmoor.net", TIMELESS_ERASURE_KEY="erasure-2\nerasure-1")
    left = [flight["id"] for flight in ask(fleet, "ls")]
    assert (len(erased["deleted"]), len(left), set(left) & set(erased["deleted"])) == (2, 12, set())

    assert ask(fleet, "prune", "--max-age", "1d")["deleted"] == []
    everything = ask(fleet, "prune", "--max-age", "0s", "--dry-run")
    assert everything["deleted"] == left
    oldest = ask(fleet, "prune", "--max-size", everything["bytes"] - 1)["deleted"]
    assert oldest + [flight["id"] for flight in ask(fleet, "ls")] == left
    assert oldest == left[:1]
    assert ask(fleet, "prune", "--max-size", "0")["deleted"] == left[1:]
    assert ask(fleet, "prune", "--max-size", "0")["bytes"] == 0


def test_forget_reports_what_it_could_not_search(tmp_path):
    project = Project(tmp_path, APP, TIMELESS_ERASURE_KEY="erasure-1")
    project.store.mkdir()
    written(project.store, sample())
    (project.store / "cut.flight").write_bytes(b"TMLS\x01")
    reasons = sorted(each["reason"] for each in ask(project, "forget", "anyone", code=1)["unsearched"])
    assert reasons == ["is damaged: it is cut short", "was recorded with no erasure key"]


def test_prune_removes_what_a_killed_process_left(tmp_path):
    project = Project(tmp_path, APP)
    project.store.mkdir()
    for name, age in ((".old.flight.1.partial", 7200), (".new.flight.2.partial", 0), ("notes.txt", 7200)):
        (project.store / name).touch()
        os.utime(project.store / name, (time.time() - age,) * 2)
    ask(project, "prune")
    assert sorted(os.listdir(project.store)) == [".new.flight.2.partial", "notes.txt"]


def test_the_index_of_a_large_store_follows_it_and_can_be_rebuilt(tmp_path):
    project, flight = Project(tmp_path, APP, XDG_CACHE_HOME=tmp_path / "cache"), sample()
    project.store.mkdir()
    files = [written(project.store, flight._replace(time_ns=number)) for number in range(1, 211)]
    assert [each["id"] for each in ask(project, "ls")] == [file.stem for file in files]
    files.insert(0, written(project.store, flight._replace(time_ns=0)))
    files.pop(5).unlink()
    assert [each["id"] for each in ask(project, "ls")] == [file.stem for file in files]
    (index,) = (tmp_path / "cache" / "timeless").iterdir()
    index.write_bytes(index.read_bytes()[:1000])
    assert [each["id"] for each in ask(project, "ls")] == [file.stem for file in files]
