from flask_login import UserMixin
from werkzeug.security import check_password_hash, generate_password_hash

from .extensions import db, login_manager


class Member(UserMixin, db.Model):
    id = db.Column(db.Integer, primary_key=True)
    email = db.Column(db.String(255), unique=True, nullable=False)
    name = db.Column(db.String(120), nullable=False)
    password_hash = db.Column(db.String(255), nullable=False)
    role = db.Column(db.String(20), nullable=False, default="reader")
    fines_cents = db.Column(db.Integer, nullable=False, default=0)

    @property
    def works_here(self):
        return self.role in ("librarian", "director")

    def set_password(self, password):
        self.password_hash = generate_password_hash(password)

    def accepts_password(self, password):
        return check_password_hash(self.password_hash, password)

    def as_json(self):
        return {"id": self.id, "email": self.email, "name": self.name, "role": self.role}


@login_manager.user_loader
def load_member(member_id):
    return db.session.get(Member, int(member_id))


class Book(db.Model):
    __table_args__ = (db.CheckConstraint("copies >= 0", name="ck_copies"),)

    id = db.Column(db.Integer, primary_key=True)
    isbn = db.Column(db.String(13), unique=True, nullable=False)
    title = db.Column(db.String(200), nullable=False)
    copies = db.Column(db.Integer, nullable=False, default=1)

    def as_json(self):
        return {"id": self.id, "isbn": self.isbn, "title": self.title, "copies": self.copies}


class Loan(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    member_id = db.Column(db.Integer, db.ForeignKey("member.id"), nullable=False)
    book_id = db.Column(db.Integer, db.ForeignKey("book.id"), nullable=False)
    due_on = db.Column(db.Date, nullable=False)

    def as_json(self):
        return {"id": self.id, "book": self.book_id, "due_on": self.due_on.isoformat()}


class Review(db.Model):
    __table_args__ = (db.UniqueConstraint("author_id", "book_id", name="uq_one_review"),)

    id = db.Column(db.Integer, primary_key=True)
    author_id = db.Column(db.Integer, db.ForeignKey("member.id"), nullable=False)
    book_id = db.Column(db.Integer, db.ForeignKey("book.id"), nullable=False)
    text = db.Column(db.Text, nullable=False)
