"""Permission classes that call each other, and each look the caller up through a plug-in."""

import pytest

from tests.graph.node_routes import sides
from tests.graph.projects import app, verdict
from tests.graph.trials import judged

PLUG_IN = """
import os, jwt
class ByToken:
    def whose(self, request):
        return jwt.decode(request.headers["authorization"], os.environ["KEY"])["sub"]
"""
GUARDS = """
from fastapi import Request
db, PLUG_INS = Session(), {}

def caller(request):
    address = PLUG_INS[os.environ["PLUG_IN"]].whose(request) or abort(401)
    user = db.query(User).filter_by(email=address).first()
    if not user:
        db.add(user := User(email=address))
        for project in db.query(Project):
            if project.name == "default" and project.published and not project.archived:
                db.add(Member(project_id=project.id, user_id=user.id))
            elif project.status == "closed":
                raise ValueError
    return user

def any_of(request, *kinds):
    for kind in kinds:
        try:
            kind(request)
            return True
        except HTTPException:
            pass
    return False

class Permission:
    def __init__(self, request: Request):
        self.role = caller(request).role
        if not self.holds(request):
            abort(403)

class Owner(Permission):
    def holds(self, request):
        return self.role == "owner"

class Manager(Permission):
    def holds(self, request):
        return any_of(request, Owner) or self.role == "manager"

class Staff(Permission):
    def holds(self, request):
        return any_of(request, Owner, Manager) or self.role == "staff"

class OfStandIn(Permission):
    def holds(self, request):
        return any_of(type("StandIn", (), {"headers": request.headers})(), Staff)

def known(request: Request):
    return caller(request)

@app.delete("/projects/{key}", dependencies=[Depends(known), Depends(NEEDED)])
def remove(key: int):
    db.delete(db.get(Project, key))
"""
DIRECT = ('any_of(request, Owner, Manager) or self.role == "staff"', 'self.role in ("owner", "manager", "staff")')


@pytest.mark.parametrize(
    ("needed", "staff", "expected"),
    [
        ("«Staff¦Owner»", DIRECT[0], "passed"),
        ("«Owner¦Staff»", DIRECT[0], "blocked"),
        ("Staff", "«{}¦{}»".format(*DIRECT), "passed"),
        ("OfStandIn", "«{}¦{}»".format(*DIRECT), "passed"),
        ("OfStandIn", "«{}¦{} or self.role == 'guest'»".format(*DIRECT), "blocked"),
    ],
)
def test_they_are_compared_by_whom_they_let_through(needed, staff, expected):
    main = app("fastapi", "")["main.py"] + GUARDS.replace("NEEDED", needed).replace(DIRECT[0], staff)
    assert judged(*sides({"main.py": main, "plug_ins.py": PLUG_IN}))[0] == expected


def test_each_entry_of_a_table_that_is_keyed_by_class_counts():
    code = """
    rules = {Task: [lambda query: query], Project: [lambda query: query.filter(Project.owner_id == me.id)]}
    query = db.query(Project)
    for rule in rules.get(globals()[other], []):
        query = rule(query)
    return answer(query.all())
    """
    assert verdict("flask", code, code.replace(".filter(Project.owner_id == me.id)", ""))[0] == "blocked"
