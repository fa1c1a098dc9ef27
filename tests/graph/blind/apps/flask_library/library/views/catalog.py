from flask import Blueprint, abort, jsonify, request
from flask.views import MethodView
from flask_login import current_user, login_required

from .. import services
from ..access import roles_accepted
from ..extensions import db
from ..models import Book, Review

bp = Blueprint("catalog", __name__)


@bp.route("/books")
def list_books():
    books = Book.query.filter(Book.title.contains(request.args.get("q", ""))).limit(50)
    return jsonify([book.as_json() for book in books])


@bp.route("/books", methods=["POST"])
@roles_accepted("librarian", "director")
def add_book():
    isbn = request.get_json()["isbn"]
    book = Book(isbn=isbn, title=services.lookup_title(isbn))
    db.session.add(book)
    db.session.commit()
    return book.as_json(), 201


@bp.route("/books/<int:book_id>", methods=["DELETE"])
@roles_accepted("director")
def withdraw_book(book_id):
    db.session.delete(db.get_or_404(Book, book_id))
    db.session.commit()
    return "", 204


@bp.post("/books/<int:book_id>/reviews")
@login_required
def add_review(book_id):
    book = db.get_or_404(Book, book_id)
    review = Review(book_id=book.id, author_id=current_user.id, text=request.get_json()["text"])
    db.session.add(review)
    db.session.commit()
    return {"id": review.id}, 201


class ReviewItem(MethodView):
    decorators = [login_required]

    def put(self, review_id):
        review = Review.query.filter_by(id=review_id, author_id=current_user.id).first_or_404()
        review.text = request.get_json()["text"]
        db.session.commit()
        return {"id": review.id, "text": review.text}

    def delete(self, review_id):
        review = db.get_or_404(Review, review_id)
        if not (review.author_id == current_user.id or current_user.works_here):
            abort(403)
        db.session.delete(review)
        db.session.commit()
        return "", 204


bp.add_url_rule("/reviews/<int:review_id>", view_func=ReviewItem.as_view("review"))
