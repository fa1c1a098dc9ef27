"""What a cache's key must say of the caller."""

import pytest

from tests.graph.projects import app, verdict
from tests.graph.trials import judged

STORES = {
    "fastapi": "import redis\ncache = redis.Redis()",
    "flask": "from cachelib import SimpleCache\ncache = SimpleCache()",
    "django": "from django.core.cache import cache",
}
MINE = "[each.name for each in db.query(Project).filter_by(owner_id=me.id)]"
OWN = {"fastapi": MINE, "flask": MINE, "django": "[each.name for each in Project.objects.filter(owner=me)]"}
CHECKED = (
    "project = db.get(Project, key)\nif project.owner_id != me.id:\n    abort(403)\nout = {'name': project.name}\n"
)
EARLY = "if (hit := cache.get(KEY)) is not None:\n    return answer(hit)\n"


def remembering(framework, key, value):
    return f"""{STORES[framework]}
found = cache.get({key})
if found is None:
    found = {value}
    cache.set({key}, found)
return answer(found)"""


@pytest.mark.parametrize("framework", STORES)
@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("f'projects:{me.id}'", "passed"),
        ("'projects:' + me.email", "passed"),
        ("'projects'", "blocked"),
        ("f'projects:{me.role}'", "blocked"),
        ("f'projects:{other}'", "blocked"),
    ],
)
def test_the_key_of_the_callers_rows_names_the_caller(framework, key, expected):
    cached = remembering(framework, key, OWN[framework])
    assert verdict(framework, f"return answer({OWN[framework]})", cached)[0] == expected
    if expected == "blocked":
        (finding,) = verdict(framework, remembering(framework, "f'{me.id}'", OWN[framework]), cached)[1]
        assert (finding.rule, finding.fix) == ("SCOPE_REMOVED", "Put the caller's id in the key.")


def test_a_key_may_name_just_what_the_value_turns_on():
    value = "[each.name for each in db.query(Project).filter_by(status=me.role)]"
    assert verdict("flask", f"return answer({value})", remembering("flask", "f'{me.role}'", value))[0] == "passed"


@pytest.mark.parametrize("framework", ["fastapi", "flask"])
def test_what_everyone_gets_may_be_cached_for_everyone(framework):
    value = "[each.name for each in db.query(Project)]"
    cached = remembering(framework, "'projects'", value)
    before, after = (app(framework, each, is_open=True)["main.py"] for each in (f"return answer({value})", cached))
    assert judged(*({"main.py": each.replace("app.post", "app.get")} for each in (before, after))) == ("passed", [])


def test_a_store_that_a_stranger_fills_is_no_cache():
    assert verdict("fastapi", "", remembering("fastapi", "'motto'", "other"), is_open=True)[0] == "blocked"


@pytest.mark.parametrize(("key", "expected"), [("(me.id, key)", "passed"), ("key", "blocked")])
@pytest.mark.parametrize("store", ["{}", "__import__('cachetools').TTLCache(9, 9)"])
def test_a_modules_dict_is_a_cache(store, key, expected):
    before = app("flask", f"return answer({MINE})")
    after = app("flask", f"if {key} not in KEPT:\n    KEPT[{key}] = {MINE}\nreturn answer(KEPT[{key}])")
    assert judged(before, {"main.py": f"{after['main.py']}\nKEPT = {store}"})[0] == expected


@pytest.mark.parametrize(
    ("key", "filing", "expected"),
    [
        ("f'{me.id}:{key}'", "cache.set(KEY, out)", "passed"),
        ("f'project:{key}'", "cache.set(KEY, out)", "blocked"),
        ("f'{me.id}:{key}'", "", "blocked"),  # nothing says what the entry holds
    ],
)
def test_a_cache_may_answer_before_a_check_only_with_what_this_caller_was_given(key, filing, expected):
    cached = f"{STORES['flask']}\n{EARLY}{CHECKED}{filing}\nreturn answer(out)".replace("KEY", key)
    assert verdict("flask", CHECKED + "return answer(out)", cached)[0] == expected
    if expected == "passed":
        assert verdict("flask", cached, cached.replace("!= me.id", "is None"))[0] == "blocked"


@pytest.mark.parametrize("test", ["cache.get(f'voted:{me.id}')", "not cache.get(f'voted:{me.id}')"])
def test_an_entry_that_refuses_stays_a_guard(test):
    code = f"{STORES['flask']}\nif {test}:\n    abort(403)\ncache.set(f'voted:{{me.id}}', 1)\ndb.add(Task())"
    assert verdict("flask", code, code.replace("abort(403)", "pass"))[0] == "blocked"


@pytest.mark.parametrize(("key", "expected"), [("f'{me.pk}'", "passed"), ("'all'", "blocked")])
def test_get_or_set_runs_its_function(key, expected):
    cached = f"{STORES['django']}\nreturn answer(cache.get_or_set({key}, lambda: {OWN['django']}))"
    assert verdict("django", f"return answer({OWN['django']})", cached)[0] == expected


PAGES = {
    "flask": "from flask_caching import Cache\ncache = Cache()\n",
    "django": "from django.views.decorators.cache import cache_page\nfrom django.views.decorators.vary import *\n",
}


@pytest.mark.parametrize(
    ("framework", "decorators", "is_private", "expected"),
    [
        ("flask", "@login_required\n@cache.cached(60)", True, "blocked"),
        ("flask", "@login_required\n@cache.memoize(60)", True, "blocked"),
        ("flask", "@login_required\n@cache.cached(60, key_prefix=lambda: f'it:{me.id}')", True, "passed"),
        ("flask", "@login_required\n@cache.cached(60)", False, "passed"),
        ("flask", "@cache.cached(60)\n@login_required", False, "blocked"),
        ("django", "@login_required\n@cache_page(60)", True, "blocked"),
        ("django", "@login_required\n@cache_page(60)", False, "passed"),
        ("django", "@cache_page(60)\n@login_required", False, "blocked"),
        ("django", "@cache_page(60)\n@vary_on_cookie\n@login_required", True, "passed"),
        ("django", "@cache_page(60)\n@vary_on_headers('Accept')\n@login_required", True, "blocked"),
    ],
)
def test_a_cached_page_is_everyones_unless_its_key_says_otherwise(framework, decorators, is_private, expected):
    before = app(framework, f"return answer({{'it': {OWN[framework] if is_private else 1}}})")
    after = {
        path: PAGES[framework] + text.replace("@login_required", decorators) if "@login_required" in text else text
        for path, text in before.items()
    }
    assert judged(before, after)[0] == expected


def test_a_cached_view_whose_decorators_undo_each_other_is_still_judged():
    tools = """import functools
def timed(view):
    return functools.wraps(view)(lambda *given, **named: view(*given, **named))
def untimed(view):
    return view.__wrapped__
"""
    before = app("flask", f"return answer({{'it': {MINE}}})")
    stacked = "@login_required\n@cache.cached(60)\n@untimed\n@timed"
    after = {"main.py": PAGES["flask"] + tools + before["main.py"].replace("@login_required", stacked)}
    assert judged(before, before | after)[0] == "blocked"
