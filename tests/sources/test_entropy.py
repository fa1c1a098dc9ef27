"""The clock, random and uuid."""

import json

import pytest

from tests.harness import Project, assert_verdict, named

READS = [
    *(
        "time",
        "datetime",
        "struct",
        "zone",
        "counters",
        "defaults",
        "start-up",
        "random",
        "sequences",
        "more",
    ),
    *("gauss", "instances", "system", "secrets", "urandom", "uuid", "named", "pickle"),
]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("entropy"), "entropy")
    with project.serving(TZ="Asia/Kathmandu") as client:
        # The second of each finds generators in another state than a replay does.
        project.responses = {
            f"{name}-{n}": client.get(f"/read/{name}", headers=named(f"{name}-{n}")) for name in READS for n in (1, 2)
        }
        client.get("/order")
    (project.folder / "app.log").unlink()
    project.results = project.replay_by_name(TZ="America/Lima")
    return project


@pytest.mark.parametrize("name", READS)
def test_replays(project, name):
    for n in (1, 2):
        assert project.responses[f"{name}-{n}"].status_code == 200, project.log
        assert_verdict(project.results[f"{name}-{n}"])


def test_recording_leaves_the_values_real(project):
    for name in ("time", "counters", "random", "gauss", "secrets", "urandom", "uuid"):
        assert project.responses[f"{name}-1"].text != project.responses[f"{name}-2"].text
    assert "0.23796462709189137" in project.responses["instances-1"].text


def test_every_way_to_read_the_calendar_is_on_the_tape(project):
    assert [event.source for event in project.flight("struct-1").events] == ["clock"] * 5


def test_the_server_and_the_loop_stay_off_the_tape(project):
    assert [event.call for event in project.flight("/order").events] == ["time", "uuid4", "random", "time"]


LOG_LINE = 'log.info("%s %s %s %s", time.time(), uuid4(), random.random(), time.monotonic())\n    '
HELPER = 'def new_id():\n    return uuid4()\n\n\n@app.get("/order")'


@pytest.mark.parametrize(
    "edits",
    [
        [("began = time", LOG_LINE + "began = time"), ("luck = random", LOG_LINE + "luck = random")],
        [("place_order", "create_order")],
        [("place_order", "create_order"), ("began = time", LOG_LINE + "began = time")],
        [("order_id", "reference"), ("began", "start")],
        [("order_id = uuid4()", "order_id = new_id()"), ('@app.get("/order")', HELPER)],
    ],
    ids=["log lines", "renamed handler", "both", "renamed variables", "extracted function"],
)
def test_a_harmless_edit_stays_a_match(project, tmp_path, edits):
    (result,) = project.edited(tmp_path, *edits).replay(project.flight("/order").id)
    assert_verdict(result)
    assert not (tmp_path / "app.log").exists()


def test_a_changed_draw_differs_in_the_same_way_each_time(project, tmp_path):
    edits = [
        ("random.Random(3)", "random.Random(4)"),
        ("urandom(3)", "urandom(4)"),
        ("began, order_id", "began, uuid4()"),
    ]
    edited = project.edited(tmp_path, *edits)
    runs = [edited.replay_by_name("instances-1", "urandom-1", project.flight("/order").id) for _ in range(2)]
    for result in runs[0].values():
        assert_verdict(result, "differs")
    assert json.dumps(runs[0]) == json.dumps(runs[1])


def test_time_machine_and_freezegun_still_work_in_a_recorded_process(project):
    printed = project.python(
        """
        import datetime, time, main, freezegun, time_machine
        with time_machine.travel(86400, tick=False):
            print(time.time())
        with freezegun.freeze_time("2001-02-03"):
            print(datetime.date.today())
        print(time.time() > 1.7e9)
        """
    )
    assert printed.split() == ["86400.0", "2001-02-03", "True"]
