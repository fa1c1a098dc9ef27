"""A thousand flights, with values of ten kinds and ten scripts in every place and spelling."""

import json
import re

import pytest

from tests.harness import APPS, Project, free_port
from tests.redaction.test_end_to_end import inflated, spellings

COUNT = 1000


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("planted"), "planted", UPSTREAM=f"http://127.0.0.1:{free_port()}")
    code = f"import runpy, sys; sys.argv[1:] = ['{COUNT}']; runpy.run_path({str(APPS / 'planter.py')!r})"
    project.planted = json.loads(project.python(code, SECRET_KEY="production-secret-0c9d4e1b7a6f83d25e90"))
    return project


def test_none_leaks(project):
    flights, leaks = project.flights(), []
    assert len(flights) == COUNT
    for flight in flights:
        case, value, spelt = project.planted[flight.summary.request_id]
        data = project.unpacked(flight)
        data += b"".join(inflated(data[match.start() :]) for match in re.finditer(b"\x1f\x8b\x08", data))
        long_words = re.findall(r"[^\W\d]{5,}", value)
        wanted = set().union(*map(spellings, [value, spelt, *long_words]))
        leaks += [(case, value, text) for text in wanted if text in data.lower()][:1]
    assert leaks == []


def test_at_least_99_in_100_replay_as_match(project):
    results = project.replay_by_name()
    missed = {name: result for name, result in results.items() if result["verdict"] != "match"}
    print(f"{len(results) - len(missed)} of {len(results)} match")
    assert len(results) == COUNT
    assert len(missed) <= COUNT // 100, [(project.planted[name], result["verdict"]) for name, result in missed.items()]
