from flask import Blueprint, request

from . import auth
from .db import run

bp = Blueprint("staff", __name__, url_prefix="/staff")


@bp.post("/approve/<int:expense_id>")
@auth.at_least(auth.MANAGER)
def approve(expense_id):
    run("UPDATE expense SET approved = 1 WHERE id = ?", (expense_id,))
    return "", 204


@bp.post("/level/<int:account_id>")
@auth.at_least(auth.DIRECTOR)
def set_level(account_id):
    run("UPDATE account SET level = ? WHERE id = ?", (request.json["level"], account_id))
    return "", 204
