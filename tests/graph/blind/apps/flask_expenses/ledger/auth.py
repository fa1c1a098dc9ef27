from functools import wraps

from flask import Blueprint, abort, g, redirect, request, session, url_for
from werkzeug.security import check_password_hash, generate_password_hash

from .db import query, run

bp = Blueprint("auth", __name__)
CLERK, MANAGER, DIRECTOR = 1, 5, 9


def load_user():
    uid = session.get("uid")
    g.user = query("SELECT * FROM account WHERE id = ?", (uid,), one=True) if uid else None


def at_least(level):
    def decorate(view):
        @wraps(view)
        def inner(**kwargs):
            if g.user is None:
                return redirect(url_for("auth.enter"))
            if g.user["level"] < level:
                abort(403)
            return view(**kwargs)

        return inner

    return decorate


@bp.post("/join")
def join():
    hashed = generate_password_hash(request.form["password"])
    run("INSERT INTO account (email, password_hash) VALUES (?, ?)", (request.form["email"], hashed))
    return "", 201


@bp.post("/enter")
def enter():
    row = query("SELECT * FROM account WHERE email = ?", (request.form["email"],), one=True)
    error = None
    if row is None:
        error = "Unknown address"
    elif not check_password_hash(row["password_hash"], request.form["password"]):
        error = "Wrong password"
    if error is None:
        session["uid"] = row["id"]
        return "", 204
    return {"error": error}, 400


@bp.get("/me")
@at_least(CLERK)
def me():
    return dict(query("SELECT id, email FROM account WHERE id = ?", (g.user["id"],), one=True))
