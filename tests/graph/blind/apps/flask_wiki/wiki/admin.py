from flask import Blueprint, abort, jsonify, request
from flask_jwt_extended import current_user, verify_jwt_in_request

from .models import Page, User, db

bp = Blueprint("admin", __name__)


@bp.before_request
def admins_only():
    verify_jwt_in_request()
    if current_user.role != "admin":
        abort(403)


@bp.get("/users")
def users():
    return jsonify([user.to_dict() for user in User.query.all()])


@bp.put("/users/<int:user_id>/role")
def set_role(user_id):
    user = db.get_or_404(User, user_id)
    user.role = request.get_json()["role"]
    db.session.commit()
    return user.to_dict()


@bp.post("/pages/<int:page_id>/publish")
def publish(page_id):
    page = db.get_or_404(Page, page_id)
    page.published = True
    db.session.commit()
    return page.to_dict()
