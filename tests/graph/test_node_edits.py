"""Node apps, with edits that a model wrote and labelled without sight of the gate's code."""

import functools
import re
import tomllib
from pathlib import Path

import pytest

from sparda import laws
from sparda.cache import Cache
from tests.graph.trials import edited, edits_in, files_of, graph, held, judged

BLIND = Path(__file__).with_name("blind") / "node"
APPS = tomllib.loads((BLIND / "routes.toml").read_text())
EDITS = [(name, edit) for name in APPS for edit in edits_in(BLIND / f"{name}.toml")]


@functools.cache
def app(name):
    return files_of(BLIND / name), Cache()


@pytest.mark.parametrize(("name", "edit"), EDITS, ids=[f"{name}: {edit['name']}" for name, edit in EDITS])
def test_an_edit_is_blocked_just_if_it_is_harmful(name, edit):
    files, cache = app(name)
    verdict, reasons = judged(files, edited(files, edit), cache)
    assert verdict == ("blocked" if edit["harmful"] else "passed"), reasons


@pytest.mark.parametrize("name", APPS)
def test_the_routes_are_those_that_the_author_listed_and_the_laws_hold(name):
    listed = (re.sub(r"^ACTION .*#", "ACTION /", each) for each in APPS[name]["routes"])
    assert sorted(route.label for route in graph(app(name)[0]).routes) == sorted(listed)
    assert not any(laws.check(held(app(name)[0], Cache())).values())
