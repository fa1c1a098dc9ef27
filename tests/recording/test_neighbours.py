"""Beside other tools that patch the same libraries, set up before `record` and after it."""

import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests import services
from tests.harness import Project, assert_verdict, wait_until

APP = """
import datetime, os, random
import httpx, requests
from fastapi import FastAPI
import timeless

UPSTREAM, app = os.environ["UPSTREAM"], FastAPI()

def neighbour():
{set_up}

if os.environ["ORDER"] == "before":
    neighbour()
app = timeless.record(app)
if os.environ["ORDER"] == "after":
    neighbour()

@app.post("/work")
def work(body: dict):
    replies = httpx.get(f"{{UPSTREAM}}/one").json(), requests.get(f"{{UPSTREAM}}/two").json()
    return [body, replies, datetime.datetime.now().year, random.random()]

@app.get("/crash")
async def crash():
    raise KeyError(datetime.date.today())
"""
# Each with a check that the neighbour still does its own job, given a reply and what reached the upstream.
NEIGHBOURS = {
    "sentry": (
        """
        import sentry_sdk
        from sentry_sdk.integrations import fastapi, httpx, starlette
        ours = [fastapi.FastApiIntegration(), httpx.HttpxIntegration(), starlette.StarletteIntegration()]
        dsn = UPSTREAM.replace("//", "//dummy@") + "/1"
        sentry_sdk.init(dsn, traces_sample_rate=1.0, integrations=ours, auto_enabling_integrations=False)
        """,
        lambda reply, arrived: len(arrived) >= 2,
    ),
    "opentelemetry": (
        """
        from opentelemetry import trace
        from opentelemetry.instrumentation.fastapi import FastAPIInstrumentor
        from opentelemetry.instrumentation.httpx import HTTPXClientInstrumentor
        from opentelemetry.instrumentation.requests import RequestsInstrumentor
        from opentelemetry.sdk.trace import TracerProvider, export
        import urllib.request
        class Exporter(export.SpanExporter):
            def export(self, spans):
                urllib.request.urlopen(f"{UPSTREAM}/api/1/envelope/", spans[0].to_json().encode()).close()
        trace.set_tracer_provider(provider := TracerProvider())
        provider.add_span_processor(export.SimpleSpanProcessor(Exporter()))
        FastAPIInstrumentor.instrument_app(app)
        HTTPXClientInstrumentor().instrument()
        RequestsInstrumentor().instrument()
        """,
        lambda reply, arrived: all(any(path in span for span in arrived) for path in (b"/one", b"/two", b"/work")),
    ),
    "respx": (
        """
        import respx
        respx.get(f"{UPSTREAM}/one").respond(json="mocked")
        respx.start()
        """,
        lambda reply, arrived: reply[1][0] == "mocked",
    ),
    "freezegun": (
        """
        import freezegun, pydantic.v1  # which can't be imported under it
        freezegun.freeze_time("2001-02-03", real_asyncio=True).start()
        """,
        lambda reply, arrived: reply[2] == 2001,
    ),
}


@pytest.mark.parametrize("order", ["before", "after"])
@pytest.mark.parametrize("name", NEIGHBOURS)
def test_both_tools_work_and_the_flights_replay(tmp_path, name, order):
    (set_up, works), arrived = NEIGHBOURS[name], []
    project = Project(tmp_path, APP.format(set_up=textwrap.indent(textwrap.dedent(set_up), "    ")), ORDER=order)

    def collect(sent):
        arrived.append(sent)
        return "application/json", b"{}"

    with services.upstream({"/api/1/envelope/": collect}) as url, project.serving(UPSTREAM=url) as client:
        reply = client.post("/work", json={"size": 1}).json()
        assert client.get("/crash").status_code == 500
        wait_until(lambda: works(reply, arrived), 10)
    results = project.replay()
    assert len(results) == 2
    for result in results:
        assert_verdict(result)


def test_under_gevent(tmp_path):
    project = Project(tmp_path, "pages")
    (tmp_path / "outside.txt").write_text("from outside")
    with project.serving("--worker-class", "gevent", server="gunicorn") as client, ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda number: client.get(f"/shelves/{number}").json()["shelf"], range(8)))
    assert replies == list(range(8))
    assert [result["verdict"] for result in project.replay()] == ["match"] * 8
