from flask import Blueprint, abort, g, jsonify, request

from ..auth import rank_at_least
from ..models import Enrolment, Rank, User, db
from ..services import fetch_or_404

bp = Blueprint("registrar", __name__)


@bp.before_request
def office_only():
    if g.user is None:
        abort(401)
    if g.user.rank < Rank.REGISTRAR:
        abort(403)


@bp.get("/users")
def list_users():
    return jsonify([user.to_dict() for user in User.query.order_by(User.name)])


@bp.put("/users/<int:user_id>/rank")
@rank_at_least(Rank.ADMIN)
def set_rank(user_id):
    user = fetch_or_404(User, user_id)
    user.rank = Rank[request.json["rank"]]
    db.commit()
    return user.to_dict()


@bp.delete("/enrolments/<int:enrolment_id>")
def drop_enrolment(enrolment_id):
    db.delete(fetch_or_404(Enrolment, enrolment_id))
    db.commit()
    return "", 204
