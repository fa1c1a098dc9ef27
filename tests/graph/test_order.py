"""Jobs share tests and summaries, and no route's facts may depend on which job made them first."""

from pathlib import Path

import pytest

from sparda import ubg
from sparda.resolver.jobs import Jobs
from tests.graph.trials import files_of, graph

START = """
import bcrypt
from flask import Flask, abort, request, session
from flask_sqlalchemy import SQLAlchemy
from pydantic import BaseModel

app = Flask(__name__)
db = SQLAlchemy(app)

class User(db.Model):
    __tablename__ = "user"
    id = db.Column(db.Integer, primary_key=True)
    email = db.Column(db.String, unique=True)
    password = db.Column(db.String)
    failures = db.Column(db.Integer)
    boss_id = db.Column(db.ForeignKey("user.id"))
"""
ALIKE = {
    "the passwords of two rows": """
def check(user):
    if not bcrypt.checkpw(request.json["password"], user.password):
        user.failures += 1
        abort(401)
    return "ok"

@app.post("/by-email")
def one(): return check(User.query.filter_by(email=request.json["email"]).one())

@app.post("/by-id/<key>")
def other(key): return check(User.query.get_or_404(key))
""",
    "two classes of one table": """
class Admin(User): ...

def remove(model, key):
    db.session.delete(model.query.filter_by(id=key, boss_id=session["user_id"]).first_or_404())
    return "ok"

@app.delete("/users/<key>")
def one(key): return remove(User, key)

@app.delete("/admins/<key>")
def other(key): return remove(Admin, key)
""",
    "raw and validated input": """
class Body(BaseModel):
    boss: int

def hire(key):
    db.session.add(User(boss_id=User.query.get_or_404(key).id))
    return "ok"

@app.post("/raw")
def one(): return hire(request.json["boss"])

@app.post("/validated")
def other(): return hire(Body(**request.json).boss)
""",
}
NEXT = """
const db = new (require('@prisma/client').PrismaClient)();
export async function POST(req) {
  const me = CALLER;
  if (!me) return new Response(null, { status: 401 });
  const found = await db.user.findFirst({ where: { email: me.email } });
  await db.user.update({ where: { id: found.id }, data: {} });
}"""
APPS = {name: {"app.py": START + source} for name, source in ALIKE.items()}
APPS["the caller by a session and by a row"] = {
    "app/a/route.ts": NEXT.replace("CALLER", "(await require('next-auth').getServerSession()).user"),
    "app/b/route.ts": NEXT.replace("CALLER", "await db.user.findFirst({ where: { token: req.headers.get('token') } })"),
}
APPS |= {folder.name: files_of(folder) for folder in sorted(Path(__file__).parent.glob("blind/*/*/"))}


@pytest.mark.parametrize("name", APPS)
def test_jobs_in_reverse_give_the_same_bytes(name, monkeypatch):
    forwards, run = graph(APPS[name]), Jobs.run
    monkeypatch.setattr(Jobs, "run", lambda self, jobs, *renew: run(self, jobs[::-1], *renew)[::-1])
    assert len(forwards.routes) > 1
    assert ubg.dumps(graph(APPS[name])) == ubg.dumps(forwards)
