"""Key calls, and the app's own sources. SECRET_KEY differs between recording and replay."""

import dataclasses
import datetime as dt
import enum
import hashlib
import hmac
import os
from collections import namedtuple
from decimal import Decimal
from hmac import compare_digest
from pathlib import Path

import argon2
import bcrypt
import jwt
from bcrypt import checkpw
from fastapi import FastAPI, Header, Request
from jwt import decode
from pydantic import BaseModel

import timeless

KEY = os.environ["SECRET_KEY"]
hasher = argon2.PasswordHasher(time_cost=1, memory_cost=64, parallelism=1)
app = timeless.record(FastAPI())


@app.get("/sign")
def sign(minutes: int):
    claims = {"sub": "7", "exp": dt.datetime.now(dt.UTC) + dt.timedelta(minutes=minutes)}
    return jwt.encode(claims, KEY, algorithm="HS256")


@app.get("/verify")
def verify(authorization: str = Header()):
    token = authorization.removeprefix("Bearer ")
    try:
        return jwt.get_unverified_header(token), decode(token, KEY, algorithms=["HS256"])
    except jwt.InvalidTokenError as error:
        return type(error).__name__, str(error)


class Login(BaseModel):
    password: str
    old_password: str


@app.post("/bcrypt")
def with_bcrypt(login: Login):
    stored = bcrypt.hashpw(login.password.encode(), bcrypt.gensalt(4))
    return stored, checkpw(login.password.encode(), stored), checkpw(login.old_password.encode(), stored)


@app.post("/argon2")
def with_argon2(login: Login):
    stored = hasher.hash(login.password)
    try:
        hasher.verify(stored, login.old_password)
    except argon2.exceptions.VerifyMismatchError:
        return stored, hasher.verify(stored, login.password), hasher.check_needs_rehash(stored)


@app.post("/pbkdf2")
def with_pbkdf2(login: Login):
    return hashlib.pbkdf2_hmac("sha256", login.password.encode(), os.urandom(8), 10).hex()


@app.post("/webhook")
async def webhook(request: Request, x_signature: str = Header()):
    mac = hmac.new(KEY.encode(), b"v1:", hashlib.sha256)
    mac.update(await request.body())
    expected = "sha256=" + mac.copy().hexdigest()
    return compare_digest(expected, x_signature), hmac.digest(KEY.encode(), b"once", "sha1").hex()


class Plan(enum.Enum):
    FREE = 1


@dataclasses.dataclass(frozen=True)
class Flags:
    plan: Plan
    limits: dict


class Quota(BaseModel):
    left: int


class Refused(Exception):
    def __init__(self, code, why):
        super().__init__(f"{code}: {why}")
        self.code = code


Point = namedtuple("Point", "x y")


@timeless.recorded
def load_flags(team, version=1):
    Path("outside.txt").read_text()
    return Flags(Plan.FREE, {1: (2**80, Decimal("1.50"), {3}), "p": Point(1, float("nan"))}), Quota(left=3)


class Service:
    @timeless.recorded(ignore=["connection"])
    async def fetch(self, connection, path):
        if path == "refused":
            raise Refused(403, "no")
        return Path(path).read_text()


@timeless.recorded
def opaque(argument=None):
    return None if argument else object()


class Lazy:
    def __getattr__(self, name):
        raise SystemExit("the recorder touched an unknown object")

    __repr__ = __iter__ = __len__ = __str__ = __getattr__

    def __bool__(self):
        return True


@app.get("/recorded")
def recorded():
    flags, quota = load_flags("blue")
    shown = repr((flags, quota))
    flags.limits.clear()
    return shown


@app.get("/recorded-async")
async def recorded_async():
    found = [await Service().fetch(Lazy(), "outside.txt")]
    for path in ("refused", "missing.txt"):
        try:
            await Service().fetch(Lazy(), path)
        except (Refused, FileNotFoundError) as error:
            found += [str(error), getattr(error, "code", None), getattr(error, "errno", None)]
    return found


@app.get("/unknown-result")
def unknown_result():
    return type(opaque()).__name__


@app.get("/unknown-argument")
def unknown_argument():
    return opaque(Lazy())
