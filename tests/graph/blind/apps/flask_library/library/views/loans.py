from flask import Blueprint, jsonify, request
from flask_login import current_user, login_required

from .. import services
from ..access import own_loan_or_403
from ..extensions import db
from ..models import Book, Loan

bp = Blueprint("loans", __name__, url_prefix="/loans")


@bp.get("/")
@login_required
def list_loans():
    loans = Loan.query.filter(Loan.member_id == current_user.id).order_by(Loan.due_on)
    return jsonify([loan.as_json() for loan in loans])


@bp.post("/")
@login_required
def borrow():
    book = db.get_or_404(Book, request.get_json()["book_id"])
    if book.copies < 0:
        return jsonify(error="no copies left"), 409
    return services.lend(book, current_user).as_json(), 201


@bp.get("/<int:loan_id>")
@login_required
def show_loan(loan_id):
    return own_loan_or_403(loan_id).as_json()


@bp.post("/<int:loan_id>/renew")
@login_required
def renew(loan_id):
    loan = own_loan_or_403(loan_id)
    services.extend(loan)
    return loan.as_json()
