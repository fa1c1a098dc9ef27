"""The recorder leaves the host app as it is, whatever goes wrong in it."""

import pytest

from tests.harness import Project

APP = """
import datetime, random, time, uuid
from flask import Flask
import timeless

app = timeless.record(Flask(__name__))

class Lazy:
    def __repr__(self):
        raise SystemExit("repr runs a query")
    __str__ = __iter__ = __len__ = __repr__

@timeless.recorded
def count(items):
    return 3

@app.get("/")
def index():
    return [str(datetime.date.today()), time.time() > 0, random.random() < 1, uuid.uuid4().version, count([])]

@app.get("/lazy")
def lazy():
    return str(count(Lazy()))
"""
GET = """
import main, timeless
print(main.app.test_client().get(%r).text.strip())
timeless.flush()
"""


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path, APP)


def test_disabled_patches_nothing(project):
    code = """
        import os, random, sys, time, uuid
        def hooks():
            return os.urandom, random.random, time.monotonic, uuid.uuid4.__code__
        before = hooks()
        import main
        print(before == hooks(), type(main.app) is main.Flask, "time_machine" in sys.modules)
    """
    assert project.python(code, TIMELESS_ENABLED=0).split() == ["True", "True", "False"]


def test_record_loads_no_client_and_no_command_or_test_code(project):
    code = """
        import sys
        import timeless
        timeless.record(lambda environ, start_response: [])
        print(*sys.modules)
    """
    unwanted = ("ssl", "asyncio", "click", "rich", "pytest", "httpx", "timeless.replay", "timeless.cli")
    assert [name for name in project.python(code).split() if name.startswith(unwanted)] == []


def test_recording_twice_gives_one_flight(project):
    project.python("import main, timeless\nassert timeless.record(main.app) is main.app\n" + GET % "/")
    assert len(project.flights()) == 1


def test_any_other_app_keeps_its_attributes(project):
    code = """
        import timeless
        class App:
            title = "shop"
            def __call__(self, environ, start_response):
                return []
        inner = App()
        app = timeless.record(inner)
        app.debug = True
        print(app.title, inner.debug)
    """
    assert project.python(code).split() == ["shop", "True"]


def test_an_unknown_argument_is_never_looked_into(project):
    assert project.python(GET % "/lazy").strip() == "3"
    assert "main.Lazy can't be recorded" in project.flights()[0].gaps[0]


@pytest.mark.parametrize(
    "target",
    [
        "timeless.flights.values.Copier.copy",
        "timeless.recording.exchange.Exchange.send",
        "timeless.recording.exchange.Exchange.end",
        "timeless.recording.recorder.Recorder.begin",
        "timeless.recording.writer.Writer.submit",
        "timeless.redaction.redactor.Redactor.redact",
    ],
)
def test_a_fault_costs_the_flight_and_never_the_request(project, target):
    sabotage = f"from unittest import mock\nmock.patch({target!r}, side_effect=ValueError('private')).start()\n"
    assert project.python(sabotage + GET % "/", faults=True).endswith(",true,true,4,3]\n")
    assert all(flight.gaps for flight in project.flights())
    assert "internal fault" in project.log
    assert "private" not in project.log


@pytest.mark.parametrize(
    "frozen", ["freezegun.freeze_time('2001-02-03')", "time_machine.travel('2001-02-03 12:00', tick=False)"]
)
def test_a_test_that_freezes_the_clock_still_does(project, frozen):
    code = f"""
        import datetime, freezegun, time_machine, main, timeless
        client = main.app.test_client()
        with {frozen}:
            print(client.get("/", headers={{"x-request-id": "frozen"}}).json[0])
        print(client.get("/", headers={{"x-request-id": "after"}}).json[0] == str(datetime.date.today()))
        timeless.flush()
    """
    assert project.python(code).split() == ["2001-02-03", "True"]
    assert [result["verdict"] for result in project.replay()] == ["match", "match"]
