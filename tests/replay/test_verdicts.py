"""Each kind of edit gets its verdict, and none gets a false green."""

import pytest

from tests import services
from tests.harness import Project, assert_verdict

ROUTES = ["/report", "/two-calls", "/catch-all", "/crash", "/retry", "/retry-async", "/set", "/zone"]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    with services.upstream() as url:
        project = Project(tmp_path_factory.mktemp("verdicts"), "verdicts", UPSTREAM=url)
        with project.serving(TZ="Asia/Kathmandu", PYTHONHASHSEED=77) as client:
            for route in ROUTES:
                client.get(route)
    return project


def replayed(project, folder, route, *edits):
    (result,) = project.edited(folder, *edits).replay(project.flight(route).id)
    return result


def test_flights_match_under_another_zone_and_hash_seed_and_sleeps_take_no_time(project):
    results = project.replay_by_name(TZ="America/Lima", PYTHONHASHSEED=5, PAUSE=3600)
    assert sorted(results) == sorted(ROUTES)
    for result in results.values():
        assert_verdict(result)
    assert b"+0545" in project.flight("/zone").response.body


def test_a_crash_replays_to_the_same_exception_at_the_same_place(project):
    (result,) = project.replay(project.flight("/crash").id)
    assert result["exception"]["type"] == "ZeroDivisionError"
    assert result["exception"]["place"] == str(project.flight("/crash").exception.place)


@pytest.mark.parametrize(
    ("route", "old", "new"),
    [
        ("/report", "    response.headers", '    log.warning("at %s", time.time())\n    response.headers'),
        ("/report", "def report(", "def daily_report("),
        ("/crash", "def share(", "\n\n\ndef share("),
        ("/crash", "share(", "divide("),
    ],
    ids=["a log line", "a renamed handler", "moved lines", "a renamed crashing function"],
)
def test_a_harmless_edit_stays_a_match(project, tmp_path, route, old, new):
    assert_verdict(replayed(project, tmp_path, route, (old, new)))


@pytest.mark.parametrize(
    ("route", "old", "new", "changed", "shown"),
    [
        ("/report", '"count":', '"total":', "body", '+  "total":'),
        ("/report", '"daily"', '"weekly"', "headers", "+x-kind: weekly"),
        ("/report", '("/report")', '("/report", status_code=201)', "status", "+status 201"),
        (
            "/crash",
            "total / parts",
            "total / (parts or 1)",
            "status, headers, body, exception",
            "-raised Zero",
        ),
        ("/crash", "return share(10, parts)", "return share(10 / parts, 1)", "exception", "in crash"),
    ],
    ids=["body", "header", "status", "a fixed crash", "the same crash elsewhere"],
)
def test_another_response_differs(project, tmp_path, route, old, new, changed, shown):
    result = replayed(project, tmp_path, route, (old, new))
    assert_verdict(result, "differs")
    assert result["reason"] == f"changed: {changed}"
    assert any(shown in line for line in result["diff"])


def test_a_left_out_call_shows_both_sides_the_nearest_call_and_the_site(project, tmp_path):
    result = replayed(project, tmp_path, "/two-calls", ('    count("/reserve")\n', ""))
    assert_verdict(result, "diverged")
    divergence = result["divergence"]
    assert divergence["asked"].endswith("/charge")
    assert divergence["recorded"].endswith("/reserve")
    assert divergence["nearest"].endswith("/charge")
    assert divergence["site"].endswith("in count")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('count("/optional")', 'count("/other")'),
        ('count("/optional")', "pass"),
        ('count("/optional")', 'count("/optional"), count("/optional")'),
    ],
    ids=["another call", "one too few", "one too many"],
)
def test_a_catch_all_hides_no_divergence(project, tmp_path, old, new):
    assert_verdict(replayed(project, tmp_path, "/catch-all", (old, new)), "diverged")


def test_another_host_is_a_note(project):
    (result,) = project.replay(project.flight("/report").id, UPSTREAM="http://stock.invalid")
    assert_verdict(result)
    assert any("stock.invalid" in note for note in result["notes"])


def test_an_app_that_ends_its_process_gets_no_pass(project, tmp_path):
    result = replayed(project, tmp_path, "/catch-all", ('return "fine"', "os._exit(0)"))
    assert_verdict(result, "incomplete")


def test_the_app_replays_without_record_around_it(project, tmp_path):
    bare = project.edited(tmp_path, ("app = timeless.record(FastAPI())", "app = FastAPI()"))
    (result,) = bare.replay(project.flight("/report").id, "--app", "main:app")
    assert_verdict(result)


def test_pdb_stops_at_the_exception(project):
    done = project.timeless("replay", "--pdb", project.flight("/crash").id, stdin="p (total, parts)\nc\n")
    assert "(10, 0)" in done.stderr
    assert done.returncode == 0


def test_a_sets_order_is_named_as_the_likely_cause(tmp_path):
    project = Project(tmp_path, "verdicts", UPSTREAM="http://stock.invalid")
    with project.serving() as client:
        client.get("/set")
    (result,) = project.replay()
    assert_verdict(result, "differs")
    assert any("PYTHONHASHSEED" in note for note in result["notes"])
