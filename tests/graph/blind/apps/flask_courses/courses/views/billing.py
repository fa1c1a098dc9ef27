import hmac

from flask import Blueprint, abort, current_app, request

from ..models import Enrolment, db
from ..services import fetch_or_404

bp = Blueprint("billing", __name__)


def signature_holds(payload, signature):
    key = current_app.config["BILLING_SECRET"].encode()
    return hmac.compare_digest(hmac.new(key, payload, "sha256").hexdigest(), signature)


@bp.post("/billing/events")
def billing_event():
    signature = request.headers.get("X-Billing-Signature", "")
    if not signature_holds(request.get_data(), signature):
        abort(401)
    seat = fetch_or_404(Enrolment, request.json["enrolment"])
    seat.paid = True
    db.commit()
    return "", 204
