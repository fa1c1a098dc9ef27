from functools import wraps

from flask import abort, current_app, g, jsonify, request
from itsdangerous import BadSignature, URLSafeTimedSerializer

from .models import User, db

TOKEN_SECONDS = 8 * 3600


def serializer():
    return URLSafeTimedSerializer(current_app.config["SECRET_KEY"], salt="api")


def identify_caller():
    g.user = None
    token = request.headers.get("Authorization", "").removeprefix("Bearer ")
    if not token:
        return
    try:
        user_id = serializer().loads(token, max_age=TOKEN_SECONDS)
    except BadSignature:
        abort(401)
    g.user = db.get(User, user_id)


def token_needed(view):
    @wraps(view)
    def wrapper(*args, **kwargs):
        if g.user is None:
            return jsonify(error="sign in first"), 401
        return view(*args, **kwargs)

    return wrapper


def rank_at_least(minimum):
    def decorator(view):
        @wraps(view)
        @token_needed
        def wrapper(*args, **kwargs):
            if g.user.rank < minimum:
                abort(403)
            return view(*args, **kwargs)

        return wrapper

    return decorator
