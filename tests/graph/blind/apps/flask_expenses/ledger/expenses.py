from flask import Blueprint, abort, g, request

from .db import query, run

bp = Blueprint("expenses", __name__, url_prefix="/expenses")


@bp.before_request
def members_only():
    if g.user is None:
        return {"error": "Sign in first"}, 401
    return None


def load(expense_id, check_owner=True):
    row = query("SELECT * FROM expense WHERE id = ?", (expense_id,), one=True)
    if row is None:
        abort(404)
    if check_owner and row["account_id"] != g.user["id"]:
        abort(403)
    return row


@bp.get("/")
def index():
    rows = query("SELECT * FROM expense WHERE account_id = ? ORDER BY id", (g.user["id"],))
    return [dict(row) for row in rows]


@bp.post("/")
def add():
    run("INSERT INTO expense (account_id, cents) VALUES (?, ?)", (g.user["id"], request.json["cents"]))
    return "", 201


@bp.get("/<int:expense_id>")
def show(expense_id):
    return dict(load(expense_id))


@bp.put("/<int:expense_id>")
def amend(expense_id):
    load(expense_id)
    run("UPDATE expense SET memo = ? WHERE id = ?", (request.json["memo"], expense_id))
    return "", 204


@bp.delete("/<int:expense_id>")
def remove(expense_id):
    run("DELETE FROM expense WHERE id = ? AND account_id = ?", (expense_id, g.user["id"]))
    return "", 204
