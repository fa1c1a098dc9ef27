"""Spellings of one protection that the gate must take as one, and look-alikes that it must not."""

import pytest

from sparda import gate
from sparda.cache import Cache
from tests.graph.trials import held

APP = """
from flask import Flask, abort, session
from flask_sqlalchemy import SQLAlchemy

app = Flask(__name__)
db = SQLAlchemy(app)

class User(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    is_staff = db.Column(db.Boolean)

class Ride(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    user_id = db.Column(db.ForeignKey("user.id"))
    tour_id = db.Column(db.Integer)
    status = db.Column(db.String)

@app.get("/tours/<int:tour_id>")
def show(tour_id):
    user = db.get_or_404(User, session["user_id"])
    BODY
"""
STAFF = "if not user.is_staff: abort(403)\n    return 'ok'"
LOOKUP = "ride = Ride.query.filter_by(user_id=user.id).first() or abort(404)\n    return {'id': ride.id}"
LOOP = """ride = next((each for each in Ride.query.filter_by(user_id=user.id).all() if each.status == 'open'), None)
    if ride is None: abort(404)
    return {'id': ride.id}"""
LISTED = "rides = Ride.query.filter_by(tour_id=tour_id).all()\n    return {'all': sorted({r.status for r in rides})}"


@pytest.mark.parametrize(
    ("old", "new", "is_blocked"),
    [
        (STAFF, STAFF.replace("not user.is_staff", "user.is_staff is None"), True),
        (STAFF, STAFF.replace("not user.is_staff", "user.is_staff is None or not user.is_staff"), False),
        (LOOKUP, LOOP, False),
        (LOOKUP, LOOP.replace("user_id=user.id", ""), True),
        (LISTED.replace("rides})", "rides}) if rides else []"), LISTED, False),
    ],
    ids=["is None", "both", "loop", "loop over all", "no test for rows"],
)
def test_edit(old, new, is_blocked):
    changes, has_routes = gate.compare(*(held({"main.py": APP.replace("BODY", each)}, Cache()) for each in (old, new)))
    assert has_routes
    assert any(each.blocks for each in changes.findings) == is_blocked, changes
