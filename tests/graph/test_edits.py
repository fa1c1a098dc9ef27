"""Edits that a model wrote and labelled without sight of the gate's code, unless their names say "review"."""

import functools
import re
import tomllib
from pathlib import Path

import pytest

from sparda.cache import Cache
from sparda.rules import obligations, reading
from sparda.rules.aggregates import Aggregates
from tests.graph.trials import compiled, edited, edits_in, files_of, graph, judged, renamed

BLIND = Path(__file__).with_name("blind")
APPS = tomllib.loads((BLIND / "routes.toml").read_text())
EDITS = [(file.stem, edit) for file in sorted(BLIND.glob("*.toml")) if file.stem != "routes" for edit in edits_in(file)]


@functools.cache
def app(name):
    return files_of(BLIND / "apps" / name), Cache()


@pytest.mark.parametrize(("name", "edit"), EDITS, ids=[f"{name}: {edit['name']}" for name, edit in EDITS])
def test_an_edit_is_blocked_just_if_it_is_harmful(name, edit):
    files, cache = app(name)
    expected = "blocked" if edit["harmful"] else "passed"
    verdict, reasons = judged(files, edited(files, edit), cache)
    assert verdict == expected, reasons
    if guards := APPS.get(name, {}).get("guards"):
        assert judged(files, renamed(edited(files, edit), guards), cache)[0] == expected


@pytest.mark.parametrize("name", APPS)
def test_the_routes_are_those_that_the_author_listed(name):
    def bare(label):
        return re.sub(r"<\w+:", "<", label)

    assert sorted(bare(route.label) for route in graph(app(name)[0]).routes) == sorted(map(bare, APPS[name]["routes"]))


@pytest.mark.parametrize("name", APPS)
def test_meaningless_names_change_no_protection_and_no_finding(name):
    def results(files):
        found = graph(files)
        failed = [each[:3] for route in found.routes for each in obligations.discharge(route, Aggregates(found.tables))]
        return {route.label: reading.protections(route) for route in found.routes}, failed

    protections, failed = results(app(name)[0])
    assert (protections, failed) == results(renamed(app(name)[0], APPS[name]["guards"]))
    assert sum(map(bool, protections.values())) > 12
    assert "UNGUARDED_MUTATION" not in [rule for rule, *_ in failed]


@pytest.mark.parametrize("name", APPS)
def test_no_file_that_stops_parsing_passes_or_is_taken_for_a_weakening(name):
    files, cache = app(name)
    for path in [path for path in files if files[path].strip()][::2]:
        verdict, reasons = judged(files, files | {path: files[path] + "\ndef ("}, cache)
        assert verdict == "undecided", (path, reasons)


def meaning(found):
    routes = [(each.label, each.tests, [effect[:4] for effect in each.effects]) for each in found.routes]
    return routes, found.tables


@pytest.mark.parametrize("name", sorted({name for name, _ in EDITS}))
def test_a_compile_from_the_cache_equals_a_cold_one_after_an_edit(name):
    files, cache = app(name)[0], Cache()
    graph(files, cache)
    for edit in [edit for each, edit in EDITS if each == name][::5]:
        cold = graph(after := edited(files, edit))
        assert meaning(compiled(after, cache, is_draft=True).graph()) == meaning(cold), edit["name"]
        assert graph(after, cache) == cold, edit["name"]
