import pytest

from tests.harness import Project, named

TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"
APP = """
import timeless
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route

@timeless.recorded
def stock(item):
    return {"tea": 4}.get(item, 0)

async def share(request):
    return PlainTextResponse(f"each gets {12 // stock(request.path_params['item'])}")

app = timeless.record(Starlette(routes=[Route("/share/{item}", share)]), release="1.0")
"""


@pytest.fixture(scope="package")
def project(tmp_path_factory):
    """Three flights: `good`, then `crash` and `lost`, which share a trace."""
    project = Project(tmp_path_factory.mktemp("cli"), APP)
    traced = f"00-{TRACE}-00f067aa0ba902b7-01"
    with project.serving() as client:
        client.get("/share/tea", headers=named("good"))
        client.get("/share/jam", headers=named("crash", traceparent=traced))
        client.get("/nowhere", headers=named("lost", traceparent=traced))
    return project


@pytest.fixture
def empty(tmp_path):
    return Project(tmp_path, APP)
