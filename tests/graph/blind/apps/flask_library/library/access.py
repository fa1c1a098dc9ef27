import hashlib
import hmac
from functools import wraps

from flask import abort, current_app, request
from flask_login import current_user

from .extensions import db
from .models import Loan


def roles_accepted(*roles):
    def decorator(view):
        @wraps(view)
        def wrapper(*args, **kwargs):
            if not current_user.is_authenticated:
                abort(401)
            if current_user.role not in roles:
                abort(403)
            return view(*args, **kwargs)

        return wrapper

    return decorator


def own_loan_or_403(loan_id):
    loan = db.get_or_404(Loan, loan_id)
    if loan.member_id != current_user.id:
        abort(403)
    return loan


def signature_is_valid():
    key = current_app.config["PAYMENT_SECRET"].encode()
    expected = hmac.new(key, request.get_data(), hashlib.sha256).hexdigest()
    return hmac.compare_digest(expected, request.headers.get("X-Signature", ""))
