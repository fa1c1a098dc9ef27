from flask import Blueprint, jsonify, request
from flask_login import current_user

from ..access import roles_accepted
from ..extensions import db
from ..models import Member

bp = Blueprint("desk", __name__)


@bp.before_request
def keep_readers_out():
    if not current_user.is_authenticated:
        return jsonify(error="sign in first"), 401
    if not current_user.works_here:
        return jsonify(error="staff only"), 403
    return None


@bp.get("/members")
def list_members():
    return jsonify([member.as_json() for member in Member.query.order_by(Member.name)])


@bp.post("/members/<int:member_id>/waive")
def waive_fines(member_id):
    member = db.get_or_404(Member, member_id)
    member.fines_cents = 0
    db.session.commit()
    return "", 204


@bp.put("/members/<int:member_id>/role")
@roles_accepted("director")
def set_role(member_id):
    member = db.get_or_404(Member, member_id)
    member.role = request.get_json()["role"]
    db.session.commit()
    return member.as_json()
