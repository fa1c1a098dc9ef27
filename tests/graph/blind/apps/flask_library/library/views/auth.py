from flask import Blueprint, jsonify, request
from flask_login import current_user, login_required, login_user, logout_user
from flask_wtf.csrf import generate_csrf

from ..extensions import db
from ..models import Member

bp = Blueprint("auth", __name__)


@bp.get("/session")
def describe_session():
    member = current_user.as_json() if current_user.is_authenticated else None
    return jsonify(member=member, csrf=generate_csrf())


@bp.post("/join")
def join():
    data = request.get_json()
    if Member.query.filter_by(email=data["email"]).first():
        return jsonify(error="email taken"), 409
    member = Member(email=data["email"], name=data["name"])
    member.set_password(data["password"])
    db.session.add(member)
    db.session.commit()
    return member.as_json(), 201


@bp.post("/login")
def login():
    data = request.get_json()
    member = Member.query.filter_by(email=data["email"]).first()
    if member is None or not member.accepts_password(data["password"]):
        return jsonify(error="wrong email or password"), 401
    login_user(member)
    return member.as_json()


@bp.post("/logout")
@login_required
def logout():
    logout_user()
    return "", 204
