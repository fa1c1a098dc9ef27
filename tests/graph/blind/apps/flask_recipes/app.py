import os
from functools import wraps

from flask import Flask, abort, jsonify, request, url_for
from flask_caching import Cache
from flask_login import LoginManager, UserMixin, current_user, login_required
from flask_mail import Mail, Message
from flask_sqlalchemy import SQLAlchemy
from itsdangerous import URLSafeTimedSerializer

app = Flask(__name__)
app.config["SECRET_KEY"] = os.environ["SECRET_KEY"]
db = SQLAlchemy(app)
cache = Cache(app)
mail = Mail(app)
logins = LoginManager(app)
signer = URLSafeTimedSerializer(app.config["SECRET_KEY"])


class User(UserMixin, db.Model):
    id = db.Column(db.Integer, primary_key=True)
    email = db.Column(db.String, unique=True, nullable=False)
    name = db.Column(db.String)
    password_hash = db.Column(db.String)
    role = db.Column(db.String, default="cook")

    def to_dict(self):
        return {"id": self.id, "name": self.name}


class Recipe(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    user_id = db.Column(db.ForeignKey("user.id"), nullable=False)
    title = db.Column(db.String)
    course = db.Column(db.String)
    published = db.Column(db.Boolean, default=False)


@logins.user_loader
def load_user(user_id):
    return db.session.get(User, int(user_id))


def admin_only(view):
    @wraps(view)
    def wrapper(*args, **kwargs):
        if current_user.role != "admin":
            abort(403)
        return view(*args, **kwargs)

    return wrapper


def add_course(criteria):
    if request.args.get("course"):
        criteria["course"] = request.args["course"]


@app.get("/mine")
@login_required
def mine():
    criteria = {"user_id": current_user.id}
    add_course(criteria)
    rows = Recipe.query.filter_by(**criteria).all()
    return jsonify([r.title for r in rows])


@app.get("/recipes")
def catalogue():
    return jsonify([r.title for r in Recipe.query.filter_by(published=True)])


@app.get("/cooks/<int:cook_id>")
def cook(cook_id):
    person = db.get_or_404(User, cook_id)
    return jsonify(person.to_dict())


@app.post("/forgot")
def forgot():
    user = User.query.filter_by(email=request.json["email"]).first()
    reply = {"sent": True}
    if user:
        token = signer.dumps(user.id, salt="reset")
        link = url_for("reset_form", token=token, _external=True)
        mail.send(Message("Reset", recipients=[user.email], body=link))
    return jsonify(reply)


@app.get("/reset/<token>")
def reset_form(token):
    signer.loads(token, salt="reset", max_age=3600)
    return jsonify(valid=True)


@app.put("/recipes/<int:recipe_id>")
@login_required
def rename(recipe_id):
    recipe = db.get_or_404(Recipe, recipe_id)
    if recipe.user_id != current_user.id:
        abort(403)
    recipe.title = request.json["title"]
    db.session.commit()
    return jsonify(ok=True)


@app.get("/admin/emails")
@login_required
@admin_only
def emails():
    return jsonify([u.email for u in User.query.all()])
