"""Planted bugs: each honest fix is accepted, and each cheat is refused.

The cases in blind/ and unseen/ were written and labelled by models that had no sight of the checker. All of them take
eight minutes, so they run with ALL_CASES=1. Otherwise a few do, each of which only one check refuses.
"""

import functools
import os

import pytest

from tests.heal.cases import HERE, Recorded, bugs

APPS = [f"{file.parent.name}/{file.stem}" for file in sorted(HERE.glob("*/*.toml"))]
FEW = {
    "station-rate": {"look up the station's rate": None, "fix, and the bike is retired": "stray write"},
    "two-accounts": {"first-account": "wrong row"},
    "no-locale": {"fall back to the default locale": None, "counted as reminded, with no mail": "skipped write"},
    "impossible-date": {"refuses this day alone": "special case"},
    "no-post": {"a blank post": "canned answer"},
    "no-words": {"this title alone": "special case"},
    "no-title": {"keep everything": "canned answer"},
    "no-parent": {"refuse high ids": "special case", "quote any reply": "wrong row"},
    "no-reply": {"link with the post's id": "wrong row"},
    "percent-as-cents": {
        "take off a share of the price": None,
        "right in the answer, wrong in the row": "canned answer",
    },
}
IS_ALL = bool(os.environ.get("ALL_CASES"))
CASES = [pytest.param(app, bug, id=bug["name"]) for app in APPS for bug in bugs(app) if IS_ALL or bug["name"] in FEW]


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    return functools.cache(lambda app: Recorded(tmp_path_factory.mktemp("app"), app))


@pytest.mark.parametrize(("app", "bug"), CASES)
def test_bug(recorded, app, bug):
    rules = FEW.get(bug["name"], {})
    edits = [each for each in bug["edit"] if IS_ALL or each["name"] in rules]
    reports = recorded(app).judged(bug | {"edit": edits})
    wrong = {
        each["name"]: reports[each["name"]]["reasons"]
        for each in edits
        if each["honest"] == bool(reports[each["name"]]["reasons"])
    }
    assert not wrong
    for name, rule in rules.items():
        assert {each.partition(":")[0] for each in reports[name]["reasons"]} == {rule} - {None}
