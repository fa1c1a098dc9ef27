"""Record against the real database, stop it, and replay. Then change one call."""

from contextlib import ExitStack

import pytest

from tests import services
from tests.harness import Project, assert_verdict, free_port

DRIVERS = [
    *("sqlite", "sqlite+aiosqlite"),
    *("postgresql+psycopg", "postgresql+psycopg_async", "postgresql+psycopg2", "postgresql+asyncpg"),
]
CRASHES = ["crash", "down"]
ROUTES = [
    *(
        "insert",
        "types",
        "update",
        "savepoint",
        "partial",
        "streamed",
        "twice",
        "isolated",
        "raw",
        "native",
        "lost",
    ),
    *CRASHES,
]


@pytest.fixture(scope="module", params=DRIVERS)
def project(request, tmp_path_factory):
    driver, folder = request.param, tmp_path_factory.mktemp("database")
    with ExitStack() as stack:
        if "sqlite" in driver:
            places = f"/{folder}/data.db", f"/{folder}/missing/data.db"
        else:
            places = stack.enter_context(services.postgres()), f"postgres@127.0.0.1:{free_port()}/postgres"
        project = Project(folder, "database", DATABASE=f"{driver}://{places[0]}", UNREACHABLE=f"{driver}://{places[1]}")
        with project.serving() as client:
            project.responses = {route: client.get(f"/{route}") for route in ROUTES}
    (folder / "data.db").unlink(missing_ok=True)
    project.results = project.replay_by_name()
    return project


@pytest.mark.parametrize("route", ROUTES)
def test_replays_with_the_database_gone(project, route):
    assert project.responses[route].status_code == (500 if route in CRASHES else 200), project.log
    assert_verdict(project.results[f"/{route}"])
    assert project.results[f"/{route}"]["notes"] == []
    assert not (project.folder / "data.db").exists()


def test_the_app_gets_its_rows_and_the_flight_only_those_that_it_read(project):
    assert project.responses["partial"].text.count("UUID(") == 3
    (query,) = (event for event in project.flight("/partial").events if event.call == "execute")
    assert len(query.answer["rows"]) == 3
    assert project.responses["twice"].json() == "(3, 4)"


def test_handshakes_and_pings_stay_off_the_tape(project):
    assert [event.call for event in project.flight("/isolated").events if event.source == "db"] == [
        "configure",
        "execute",
        "rollback",
    ]


def test_a_crash_replays_to_the_same_exception(project):
    crash = project.results["/crash"]["exception"]
    assert crash["type"] == "IntegrityError"
    assert crash["place"].endswith("in crash")


def test_a_changed_call_diverges(project, tmp_path):
    edits = {
        "/insert": ("db.commit()  # the insert's", "db.flush()"),
        "/update": ("Shelf.id > 1", "Shelf.id > 0"),
        "/twice": ("db.rollback()", "db.commit()"),
        "/isolated": ('"SERIALIZABLE"', '"READ UNCOMMITTED"'),
        "/raw": ("FROM shelves ORDER BY id", "FROM shelves"),
        "/partial": ("result.fetchmany(2)", "result.fetchall()[:2]"),
    }
    results = project.edited(tmp_path, *edits.values()).replay_by_name()
    assert {path for path, result in results.items() if result["verdict"] != "match"} == set(edits)
    for path in edits:
        assert_verdict(results[path], "diverged")
    divergence = results["/update"]["divergence"]
    assert "UPDATE shelves" in divergence["asked"]
    assert divergence["asked"] != divergence["recorded"]
    assert divergence["site"].endswith("in update")
