"""The SQL that real libraries write, as the recorder keeps it."""

import json
from pathlib import Path

import pytest

from tests.harness import Project
from virtualizers.shadow import effects, others
from virtualizers.shadow.database import Database
from virtualizers.shadow.statements import Unsettled

TABLES = {
    "shelf": {"columns": ["id", "code"], "keys": [["id"], ["code"]], "required": ["code"]},
    "item": {
        "columns": ["id", "shelf_id", "sku", "stock", "price", "listed", "due"],
        "keys": [["id"], ["sku"]],
        "required": ["sku", "stock", "listed"],
        "parents": {"shelf_id": "shelf"},
    },
}


def _faults(flight, lender):
    """Each statement after the crash goes to the shadow, with the real answers to those before it in the log."""
    events = list(flight.events)
    (crash,) = (at for at, each in enumerate(events) if effects.sql_of(each) == "SELECT 42")
    database = Database(flight._replace(events=events[:crash]), events[:crash], lender, lambda value: False)
    for at, real in enumerate(events):
        if at > crash and effects.sql_of(real) and not effects.control(real)[0]:
            try:
                answer, assumed = database.answer(real._replace(answer=None), events[:at])
            except Unsettled as problem:
                yield f"{flight.path}: {problem}: {real.ask}"
                continue
            ours, theirs = answer["rows"], real.answer["rows"]
            if (write := effects.write(real)) and write.op == "insert" and answer["parts"][0]["assumed"]:
                ours, theirs = len(ours), len(theirs)
            elif any("no stated order" in each for each in assumed):
                ours, theirs = sorted(ours, key=repr), sorted(theirs, key=repr)
            names = [[column[0].lower() for column in each["columns"] or ()] for each in (answer, real.answer)]
            is_counted = not real.answer["columns"]
            if ours != theirs or names[0] != names[1] or (is_counted and answer["count"] != real.answer["count"]):
                yield f"{flight.path}: {answer} instead of {real.answer}: {real.ask}"


@pytest.mark.parametrize("name", ["sqlite3", "sqlalchemy", "sqlalchemy:", "django", "django:"])
def test_typical_handlers_get_the_real_answers(name, tmp_path, request):
    project = Project(tmp_path, Path(__file__).with_name("handlers.py").read_text())
    argument = name + request.getfixturevalue("postgres") if name.endswith(":") else name
    project.python(f"import sys; sys.argv.append({json.dumps(argument)}); import main")
    listing, *flights = project.flights()
    assert len(flights) >= 3
    faults = []
    for flight in flights:
        lent = [(next(project.store.glob(f"{listing.id}.*")), listing)] * ("lent_" in flight.path)
        (index := tmp_path / f"{flight.id}.json").write_bytes(others.index(lent, TABLES))
        faults += _faults(flight, others.Others(str(index), flight))
    assert not faults, "\n".join(faults)
