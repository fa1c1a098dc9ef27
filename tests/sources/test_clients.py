"""Each client: record against its real service, stop that, and replay with no settings. Then change one call."""

import pytest

from tests import services
from tests.harness import Project, assert_edits_diverge, assert_verdict, free_port, named

PERSON = {"full_name": "Odalys Brightwater", "email": "odalys@larkmoor.net", "otp": "372819"}
SECRETS = {
    "SERVICE_TOKEN": "Hj3Kd8Qw5Er1Ty7Ui0Op",
    "AWS_ACCESS_KEY_ID": "AKIAQ7DUMMY4EXAMPLE9",
    "AWS_SECRET_ACCESS_KEY": "dummy7Secret4Access9Key2",
}
ROUTES = """
    requests requests-stream requests-failing urllib3 urllib boto3 aiohttp aiohttp-failing smtplib
    redis redis-async redis-read cachelib
""".split()


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("clients"), "clients")
    bucket = {"/letters/first.txt": lambda sent: ("text/xml", b"<Letter/>")}
    with services.upstream(bucket) as url, services.redis() as redis, services.mail() as (mail, project.inbox):
        places = {"UPSTREAM": url, "CLOSED": f"http://127.0.0.1:{free_port()}", "REDIS_PORT": redis, "MAIL_PORT": mail}
        with project.serving(AWS_DEFAULT_REGION="eu-west-1", **places, **SECRETS) as client:
            client.post("/cachelib", headers=named("cold"))
            project.responses = {
                route: client.post(f"/{route}", params={} if "-" in route else PERSON, headers=named(route))
                for route in [*ROUTES, "socket", "subprocess"]
            }
    project.results = project.replay_by_name()
    return project


@pytest.mark.parametrize("route", ROUTES)
def test_replays_with_the_service_gone(project, route):
    assert project.responses[route].status_code == 200, project.log
    assert_verdict(project.results[route])


def test_the_failures_and_the_mail_were_real(project):
    def errors(route):
        return [error.partition(":")[0] for error in project.responses[route].json()]

    assert errors("requests-failing") == ["ConnectionError", "ReadTimeout", "ConnectionError"]
    assert errors("aiohttp-failing") == ["ClientConnectorError", "TimeoutError", "TimeoutError", "ClientResponseError"]
    assert len(project.inbox) == 1
    assert project.responses["cachelib"].json() == 2


def test_nothing_planted_is_stored(project):
    stored = project.unpacked().lower()
    planted = ["odalys", "brightwater", "larkmoor", "372819", *SECRETS.values()]
    assert [word for word in planted if word.lower().encode() in stored] == []


@pytest.mark.parametrize(
    ("route", "gap"), [("socket", "socket used the network"), ("subprocess", "subprocess started a process")]
)
def test_io_that_no_recorder_covers_makes_the_flight_incomplete(project, route, gap):
    assert project.responses[route].status_code == 200
    assert project.flight(route).gaps[0].startswith(f"{gap}, which no recorder covers, at main.py")
    assert_verdict(project.results[route], "incomplete")


def test_a_changed_call_diverges(project, tmp_path):
    edits = {
        "requests": ('b"one "', 'b"two "'),
        "requests-stream": ("abandoned.raw.read(4)", "abandoned.content"),
        "urllib3": ("Retry(2,", "Retry(1,"),
        "urllib": ("size=2", "size=3"),
        "boto3": ('f"to {email}"', 'f"for {email}"'),
        "aiohttp": ('b"second"', 'b"third"'),
        "smtplib": ("<p>Dear", "<p>Hello"),
        "redis": ("visits + 1", "visits + 2"),
        "redis-async": ("transaction=False", "transaction=True"),
        "cachelib": ("or 0) + 1", "or 0) + 2"),
    }
    assert_edits_diverge(project, tmp_path, edits)
