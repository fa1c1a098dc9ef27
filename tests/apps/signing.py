"""Signs, encrypts and hashes with the libraries that Flask apps use, under keys that it derives from one."""

import base64
import functools
import hashlib
import hmac
import os

import flask_login
import itsdangerous
from cryptography.fernet import Fernet, InvalidToken
from flask import Flask, flash, get_flashed_messages, request, session
from flask_wtf import CSRFProtect
from flask_wtf.csrf import generate_csrf
from jose import JWTError, jwt
from passlib.context import CryptContext
from passlib.hash import sha256_crypt
from werkzeug.security import check_password_hash, generate_password_hash

import timeless

KEY = os.environ["SECRET_KEY"]
app = Flask(__name__)
app.secret_key = KEY
csrf, logins = CSRFProtect(app), flask_login.LoginManager(app)
fernet = Fernet(os.environ["FERNET_KEY"])
links = itsdangerous.URLSafeTimedSerializer(KEY, salt="reset")
passwords = CryptContext(["pbkdf2_sha256"], pbkdf2_sha256__rounds=10)
app = timeless.record(app)


@logins.user_loader
class User(flask_login.UserMixin):
    def __init__(self, number):
        self.id = number


@app.get("/form")
def form():
    return generate_csrf()


@app.post("/login")
def login():
    session["email"] = request.form["email"]
    flash(f"Welcome, {session['email']}")
    flash(f"You are following {request.form['username']}!")
    return str(flask_login.login_user(User("7"), remember=True))


@app.get("/me")
@flask_login.login_required
def me():
    return [flask_login.current_user.id, session.get("email"), get_flashed_messages()]


@app.get("/werkzeug")
def werkzeug():
    hashed = generate_password_hash(request.args["password"], "pbkdf2:sha256:10")
    return [hashed, check_password_hash(hashed, request.args["password"])]


@app.get("/passlib")
def passlib():
    password = request.args["password"]
    hashed, other = passwords.hash(password), sha256_crypt.using(rounds=1000).hash(password)
    return [hashed, other, passwords.verify(password, hashed), sha256_crypt.verify(password, other)]


@app.get("/issue")
def issue():
    claims = {"email": request.args["email"]}
    return {
        "link": links.dumps(claims),
        "signed": itsdangerous.TimestampSigner(KEY).sign("dark").decode(),
        "jose": jwt.encode(claims, KEY),
        "sealed": fernet.encrypt(request.args["note"].encode()).decode(),
    }


OPENERS = {
    "link": lambda token: links.loads(token, max_age=60),
    "signed": lambda token: itsdangerous.TimestampSigner(KEY).unsign(token) == b"dark",
    "jose": lambda token: jwt.decode(token, KEY, ["HS256"]),
    "sealed": lambda token: fernet.decrypt(token, ttl=60).decode(),
}


@app.get("/open/<kind>/<given>")
def open_token(kind, given):
    try:
        return [OPENERS[kind](given)]
    except (itsdangerous.BadData, JWTError, InvalidToken) as error:
        return type(error).__name__, 403


@functools.cache
def derived_key():
    return hashlib.pbkdf2_hmac("sha256", KEY.encode(), b"webhooks", 10)


@app.post("/webhook")
@csrf.exempt
def webhook():
    expected = base64.b64encode(hmac.digest(derived_key(), request.data, "sha256")).decode()
    return [hmac.compare_digest(expected, request.headers["x-signature"])]
