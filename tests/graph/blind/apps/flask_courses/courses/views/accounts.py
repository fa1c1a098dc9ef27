from flask import Blueprint, abort, g, jsonify, request
from werkzeug.security import check_password_hash, generate_password_hash

from ..auth import serializer, token_needed
from ..models import User, db
from ..services import transcript_for

bp = Blueprint("accounts", __name__)


@bp.post("/signup")
def signup():
    data = request.get_json()
    user = User(
        email=data["email"],
        name=data["name"],
        password_hash=generate_password_hash(data["password"]),
    )
    db.add(user)
    db.commit()
    return user.to_dict(), 201


@bp.post("/login")
def login():
    data = request.get_json()
    user = User.query.filter_by(email=data["email"]).first()
    if user is None or not check_password_hash(user.password_hash, data["password"]):
        abort(401)
    return {"token": serializer().dumps(user.id)}


@bp.get("/me/transcript")
@token_needed
def transcript():
    return jsonify(transcript_for(g.user.id))
