"""Record against a real service, stop it, and replay. Then change one call."""

import pytest

from tests import services
from tests.harness import Project, assert_verdict, free_port

CRASHES = ["refused", "status"]
ROUTES = [
    *("plain", "async", "redirect", "upload", "async-upload", "chunks", "abandoned", "relay", "gzip"),
    *("timeout", "mid-body", "wait-for", "retry", *CRASHES),
]
KEY = "production-key-7d1f9c2b"


@pytest.fixture(scope="module", params=["httpx", "httpx2"])
def project(request, tmp_path_factory):
    with services.upstream() as url:
        settings = {"CLIENT": request.param, "UPSTREAM": url, "CLOSED": f"http://127.0.0.1:{free_port()}"}
        # A replay that sat out its pauses would pass its time limit.
        project = Project(
            tmp_path_factory.mktemp("outbound"), "outbound", SERVICE_API_KEY="dummy", PAUSE=600, **settings
        )
        with project.serving(SERVICE_API_KEY=KEY, PAUSE=0.01) as client:
            project.responses = {route: client.get(f"/{route}") for route in ROUTES}
    project.results = project.replay_by_name()
    return project


@pytest.mark.parametrize("route", ROUTES)
def test_replays_with_the_service_gone(project, route):
    response = project.responses[route]
    assert response.status_code == (500 if route in CRASHES else 200), project.log
    assert response.text != "null"
    assert_verdict(project.results[f"/{route}"])


def test_a_credential_from_configuration_is_not_stored(project):
    assert KEY.encode() not in project.unpacked()


def test_another_host_is_a_note_and_is_never_reached(project):
    with services.listener() as (port, was_reached):
        (result,) = project.replay(project.flight("/plain").id, UPSTREAM=f"http://127.0.0.1:{port}")
        assert not was_reached()
    assert_verdict(result)
    assert any(f"went to http://127.0.0.1:{port}" in note for note in result["notes"])


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("/plain", '"/things"', '"/others"'),
        ("/plain", '{"kind": "a"}', '{"kind": "b"}'),
        ("/plain", '{"size": 1}', '{"size": 2}'),
        ("/plain", '"fast"', '"slow"'),
        ("/plain", ', headers={"x-api-key": os.environ["SERVICE_API_KEY"]}', ""),
        ("/async", "range(2)", "range(3)"),
        ("/async", "range(2)", "range(1)"),
        ("/upload", 'b"one"', 'b"two"'),
        ("/wait-for", 'asyncio.wait_for(aclient.get("/slow?delay=2"), 0.1)', 'aclient.get("/slow?delay=2")'),
    ],
)
def test_a_changed_call_diverges(project, tmp_path, path, old, new):
    edited = project.edited(tmp_path, (old, new), ('client.get("/at-import").json()', "0"))
    (result,) = edited.replay(project.flight(path).id)
    assert_verdict(result, "diverged")
