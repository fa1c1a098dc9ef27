"""Each driver without an ORM: record against its real server, stop that, and replay. Then change one call."""

import pytest

from tests import services
from tests.harness import Project, assert_edits_diverge, assert_verdict, free_port

PERSON = {"full_name": "Odalys Brightwater", "email": "odalys@larkmoor.net"}
WORKING = ["sqlite3", "sqlite3-read", "aiosqlite", "psycopg", "psycopg-async", "psycopg2", "asyncpg", "pymysql"]
DOWN = [f"down/{driver}" for driver in ("sqlite3", "psycopg", "psycopg2", "asyncpg", "pymysql")]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("drivers"), "drivers")
    with (
        services.postgres() as url,
        services.mariadb() as port,
        project.serving(POSTGRES=f"postgresql://{url}", MARIA_PORT=port, CLOSED=free_port()) as client,
    ):
        project.responses = {
            route: client.post(f"/{route}", params=PERSON if "-" not in route and route != "aiosqlite" else {})
            for route in [*WORKING, *DOWN, "copy"]
        }
    (project.folder / "data.db").unlink()
    project.results = project.replay_by_name()
    return project


@pytest.mark.parametrize("route", WORKING + DOWN)
def test_replays_with_the_database_gone(project, route):
    assert project.responses[route].status_code == (500 if route in DOWN else 200), project.log
    assert_verdict(project.results[f"/{route}"])
    assert not (project.folder / "data.db").exists()


def test_the_app_gets_the_drivers_own_objects_and_all_its_rows(project):
    found, checks, name = project.responses["sqlite3-read"].json()
    assert (found, checks, name) == ([[1, PERSON["full_name"]], [[8, ""]], ["id", "name"]], [True, True], found[0][1])


def test_rows_of_every_form_are_redacted(project):
    stored = project.unpacked().lower()
    assert [word for word in (b"odalys", b"brightwater", b"larkmoor") if word in stored] == []


def test_a_call_that_is_not_covered_is_named(project):
    assert project.responses["copy"].json() == 1
    assert_verdict(project.results["/copy"], "incomplete")
    assert project.results["/copy"]["reason"] == "`copy` of psycopg is not recorded"


def test_a_changed_call_diverges(project, tmp_path):
    edits = {
        "/sqlite3": ("lite.commit()  # sqlite3", "pass"),
        "/sqlite3-read": ("cursor.fetchmany(1)", "cursor.fetchall()"),
        "/aiosqlite": ("db.row_factory = aiosqlite.Row", "pass"),
        "/psycopg": (
            "            with connection.transaction():\n                connection",
            "            connection",
        ),
        "/psycopg-async": ("[(4,), (5,)]", "[(4,), (6,)]"),
        "/psycopg2": ("with connection, connection.cursor() as cursor", "with connection.cursor() as cursor"),
        "/asyncpg": ("prepared.fetchval(1)", "prepared.fetchval(2)"),
        "/pymysql": ("maria.commit()", "maria.rollback()"),
    }
    assert_edits_diverge(project, tmp_path, edits)
