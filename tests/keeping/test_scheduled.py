"""The steps of integrations/github/heal.yml, in a clone of depth 1, with a scripted model."""

import json

import pytest

from heal.ci import healing
from sdk_examples.scripted import KEY, call, text
from tests.heal.scripted import Scripted
from tests.keeping.github import TOKEN, Runner, steps_of
from tests.keeping.shop import LAPTOP, git

STEPS = steps_of("heal.yml")
FIX = call("replace", path="main.py", old="120 // people", new="120 // people if people else 0")
# The first failure once more, so that it is the most frequent, and one that the model won't fix.
FAILURES = """
import main, os, timeless
for path in ("/share/0", "/currency"):
    main.app.test_client().get(path, buffered=True)
timeless.flush()
os.remove("shop.db")
"""


@pytest.fixture
def job(shop, remote, tmp_path_factory):
    shop.commit()
    git(shop.folder, "push", remote.bare, "main")

    def job(store=shop.store, **variables):
        context = {
            "github.ref_name": "main",
            "vars.TIMELESS_STORE": str(store),
            "vars.AWS_REGION": "",
            "secrets.FLIGHTS_ACCESS_KEY_ID": "dummy",
            "secrets.FLIGHTS_SECRET_ACCESS_KEY": "dummy",
            "secrets.ANTHROPIC_API_KEY": KEY,
        }
        return Runner(remote, tmp_path_factory.mktemp("job"), "main", context, **LAPTOP, **variables)

    return job


def test_a_fix_gets_its_pull_request_though_another_failure_stays_and_only_once(shop, remote, job):
    shop.python(FAILURES, MAPS_KEY="another-maps-key")
    *_, crash, other = shop.flights()
    branch = f"heal/{crash.id[:12]}"
    with Scripted(FIX, text("Done.")) as model:
        url = model.environment("anthropic")["ANTHROPIC_BASE_URL"]
        assert not (first := job(ANTHROPIC_BASE_URL=url)).run(STEPS)
        assert [each.name for each in first.ran if each.code] == ["heal: Use the app"], first.log
        assert "on `GET /currency`: **not healed**" in first.summary
        (request,) = remote.pull_requests
        assert (request["base"], request["head"]) == ("main", branch)
        assert request["title"].startswith("Fix ZeroDivisionError at main.py:")
        assert f"in the flight {crash.id}.\n\nThe verdict is **proven**" in request["body"]
        assert git(remote.bare, "rev-parse", f"{branch}~") == git(remote.bare, "rev-parse", "main")
        assert "if people else 0" in git(remote.bare, "show", f"{branch}:main.py")
        assert first.holders(KEY) == ["heal: Use the app"]
        assert first.holders(TOKEN) == ["prepare: Use the repository", "propose: Use the repository"]
        assert "install -y -qq bubblewrap" in (remote.bin / "sudo.log").read_text()

        (shop.store / f"{other.id}.flight").unlink()
        model.requests.clear()
        assert (second := job(ANTHROPIC_BASE_URL=url)).run(STEPS), second.log
        assert (model.requests, remote.pull_requests) == ([], [request])
        assert f"not tried, since `{branch}` exists" in second.summary


def test_an_empty_store_fails(job, remote, tmp_path):
    assert not (runner := job(store=tmp_path / "empty")).run(STEPS)
    assert "there are no flights in" in runner.summary
    assert remote.pull_requests == []


def test_each_branch_is_proposed_on_its_own_and_its_text_stays_text(job, remote):
    """Here the outcomes are given, since a healed flight can't be made to hold all this."""
    refused, loud, twin, stranded = (f"heal/{digit * 12}" for digit in "1234")
    plain = {"flight": "0" * 32, "route": "GET /a", "verdict": "simulated", "is_new": True, "assumptions": []}
    outcomes = [
        plain | {"branch": refused, "failure": "A"},
        plain | {"branch": loud, "failure": "`x`\n@all fixes #1 http://a.b", "assumptions": ["<img>\n# [a](b)"]},
        plain | {"branch": twin, "failure": "C"},
        plain | {"branch": stranded, "failure": "D", "is_new": False, "verdict": None},
    ]
    remote.pull_requests = [{"headRefName": "heal/yesterday", "title": "Fix C on GET /a", "state": "open"}]
    runner = job(REFUSED_BRANCH=refused)
    runner.run(STEPS[:1])
    for branch in (refused, loud, twin):
        git(runner.workspace, "branch", branch)
    (runner.temp / "timeless").mkdir()
    (runner.temp / "timeless" / healing.OUTCOMES).write_text(json.dumps(outcomes))
    runner.context["steps.heal.outcome"] = "success"

    assert not runner.run(STEPS[-1:])
    _, request, late = remote.pull_requests
    assert (request["head"], late["head"]) == (loud, stranded)
    assert request["title"] == "Fix _x___all fixes _1 http:/_a.b on GET /a"
    assert request["body"].startswith("Fixes `` `x`\\n@all fixes #1 http://a.b `` on `GET /a`")
    assert "\n\n- `<img>\\n# [a](b)`\n\n" in request["body"]
    assert "is not permitted to create pull requests" in runner.summary
    assert git(remote.bare, "branch", "--list", "heal/*").split() == [refused, loud]
