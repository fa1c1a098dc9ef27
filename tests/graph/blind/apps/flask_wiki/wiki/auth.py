from functools import wraps

from flask import Blueprint, abort, request
from flask_jwt_extended import JWTManager, create_access_token, current_user, jwt_required

from .models import RevokedToken, User, db

bp = Blueprint("auth", __name__)
jwt = JWTManager()


@jwt.user_lookup_loader
def load_user(_header, data):
    return User.query.filter_by(id=int(data["sub"]), active=True).one_or_none()


@jwt.token_in_blocklist_loader
def is_revoked(_header, data):
    return db.session.get(RevokedToken, data["jti"]) is not None


def roles_required(*roles):
    def decorator(view):
        @wraps(view)
        def wrapper(*args, **kwargs):
            if current_user.role not in roles:
                abort(403)
            return view(*args, **kwargs)

        return wrapper

    return decorator


@bp.post("/login")
def login():
    data = request.get_json()
    user = User.query.filter_by(email=data["email"]).first()
    if user is None or not user.check_password(data["password"]):
        abort(401)
    return {"token": create_access_token(identity=str(user.id), fresh=True)}


@bp.post("/password")
@jwt_required(fresh=True)
def change_password():
    data = request.get_json()
    if not current_user.check_password(data["old"]):
        abort(403)
    current_user.set_password(data["new"])
    db.session.commit()
    return "", 204


@bp.patch("/me")
@jwt_required()
def update_me():
    data = request.get_json()
    for field in ("name",):
        if field in data:
            setattr(current_user, field, data[field])
    db.session.commit()
    return current_user.to_dict()
