from datetime import date, timedelta

import requests
from flask import current_app

from .extensions import db
from .models import Loan


def lookup_title(isbn):
    response = requests.get(current_app.config["ISBN_SERVICE"], params={"isbn": isbn}, timeout=5)
    response.raise_for_status()
    return response.json()["title"]


def lend(book, member):
    due_on = date.today() + timedelta(days=current_app.config["LOAN_DAYS"])
    loan = Loan(book_id=book.id, member_id=member.id, due_on=due_on)
    book.copies -= 1
    db.session.add(loan)
    db.session.commit()
    return loan


def extend(loan):
    loan.due_on += timedelta(days=current_app.config["LOAN_DAYS"])
    db.session.commit()
