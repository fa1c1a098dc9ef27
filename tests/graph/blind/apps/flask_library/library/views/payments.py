from flask import Blueprint, abort, request

from ..access import signature_is_valid
from ..extensions import csrf, db
from ..models import Member

bp = Blueprint("payments", __name__)


@bp.post("/events")
@csrf.exempt
def payment_event():
    if not signature_is_valid():
        abort(400)
    event = request.get_json()
    member = db.get_or_404(Member, event["member_id"])
    member.fines_cents = max(0, member.fines_cents - event["amount_cents"])
    db.session.commit()
    return "", 204
