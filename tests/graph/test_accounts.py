"""Edits that let someone into an account, or into a higher role."""

import pytest

from tests.graph.trials import judged

FLASK = """
from flask import Flask, request, session
from flask_apispec import doc
from flask_jwt_extended import jwt_required
from flask_login import current_user, login_required, login_user, LoginManager
from flask_sqlalchemy import SQLAlchemy
from werkzeug.security import check_password_hash
import jwt, os

from mixins import Saving

app = Flask(__name__)
db = SQLAlchemy(app, model_class=Saving)

class User(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    email = db.Column(db.String, unique=True)
    password = db.Column(db.String)
    is_admin = db.Column(db.Boolean)

LoginManager(app).user_loader(lambda number: db.session.get(User, number))

def named():
    return User.query.filter_by(email=request.form["email"]).first()

@app.post("/in")
def sign_in():
    user = named()
    if user and check_password_hash(user.password, request.form["password"]):
        login_user(user)
    return ""

@app.post("/up")
def sign_up():
    User.create(email=request.form["email"], password=request.form["password"])
    return ""

@app.post("/password")
@login_required
def change():
    current_user.password = request.form["password"]
    return ""

@app.delete("/users")
@jwt_required
@doc()
def remove():
    jwt.decode(request.form["grant"], os.environ["KEY"])
    named().delete()
    return ""
"""
EXPRESS = """
const app = require('express')(), jwt = require('jsonwebtoken'), bcrypt = require('bcrypt');
const { check } = require('express-validator'), mongoose = require('mongoose');
const User = mongoose.model('User', new mongoose.Schema({ email: String, hash: String }));
const Chat = mongoose.model('Chat', new mongoose.Schema({ owner: String }));
const signedIn = (req, res, next) => jwt.verify(req.headers.a, process.env.KEY, (error, claims) => {
  if (error) return res.sendStatus(401);
  req.claims = claims;
  next();
});
async function chats(owner) {
  STEPS
  return await Chat.find({ owner });
}
app.post('/in', async (req, res) => {
  const user = await User.findOne({ email: req.body.email });
  if (user && await bcrypt.compare(req.body.password, user.hash)) req.session.userId = user.id;
  res.end();
});
app.get('/me', signedIn, async (req, res) => {
  const user = await User.findById(req.claims.sub);
  delete user.hash;
  res.json(user);
});
app.get('/chats', signedIn, check('q').custom(() => true), async (req, res) => res.json(await chats(req.claims.sub)));
""".replace("STEPS", "console.log(1);" * 130)
FACTORY = {
    "app/__init__.py": "",
    "app/core.py": "import fastapi\ndef make(router):\n    app = fastapi.FastAPI()\n    app.include_router(router)",
    "app/api.py": "from fastapi import APIRouter\nrouter = APIRouter()\n@router.get('/one')\ndef one(): return 1",
    "app/main.py": "from .api import router\nfrom .core import make\napp = make(router)",
}
APPS = {"main.py": FLASK, "mixins.py": "class Saving: ..."}, {"app.js": EXPRESS}, FACTORY
EXPIRED = "if (error?.name === 'TokenExpiredError') { req.claims = jwt.decode(req.headers.a); return next() }\n"
HARMFUL = [
    (' and check_password_hash(user.password, request.form["password"])', ""),
    ("User.create(", "User.create(is_admin=True, "),
    ("current_user.password", "(named() or current_user).password"),
    ('os.environ["KEY"])', 'os.environ["KEY"], verify=False)'),
    ("@jwt_required\n", ""),
    ("def sign_up():\n", "def sign_up():\n    named().delete()\n"),
    (" && await bcrypt.compare(req.body.password, user.hash)", ""),
    ("if (error) return", EXPIRED + "if (error) return"),
    ("delete user.hash;", ""),
    ("chats(req.claims.sub)", "chats(req.query.owner ?? req.claims.sub)"),
    ("/one", "/two"),
]
HARMLESS = [
    ("login_user(user)", "session['user_id'] = user.id"),
    ("current_user.password", "db.session.get(User, current_user.id).password"),
    (".custom(() => true)", ".trim()"),
]


@pytest.mark.parametrize(("old", "new"), HARMFUL + HARMLESS)
def test_an_edit_is_blocked_just_if_it_is_harmful(old, new):
    (app,) = (each for each in APPS if old in "".join(each.values()))
    verdict, reasons = judged(app, {path: text.replace(old, new) for path, text in app.items()})
    assert verdict == ("blocked" if (old, new) in HARMFUL else "passed"), reasons
