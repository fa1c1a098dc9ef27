import hashlib
import hmac
import os
from datetime import UTC, datetime, timedelta
from typing import Annotated

import jwt
from argon2 import PasswordHasher
from fastapi import Depends, Header, HTTPException, Request
from models import Rider, SessionLocal
from sqlalchemy.orm import Session

SECRET_KEY = os.environ["SECRET_KEY"]
WEBHOOK_SECRET = os.environ.get("WEBHOOK_SECRET", "local-payments-signing-value")
hasher = PasswordHasher(time_cost=1, memory_cost=64, parallelism=1)


def get_db():
    with SessionLocal() as db:
        yield db


Db = Annotated[Session, Depends(get_db)]


def issue_token(rider: Rider) -> str:
    claims = {"sub": str(rider.id), "exp": datetime.now(UTC) + timedelta(hours=1)}
    return jwt.encode(claims, SECRET_KEY, algorithm="HS256")


def current_rider(db: Db, authorization: Annotated[str, Header()] = "") -> Rider:
    scheme, _, token = authorization.partition(" ")
    if scheme != "Bearer":
        raise HTTPException(401, "Sign in first")
    try:
        claims = jwt.decode(token, SECRET_KEY, algorithms=["HS256"])
    except jwt.InvalidTokenError:
        raise HTTPException(401, "Invalid token") from None
    rider = db.get(Rider, int(claims["sub"]))
    if rider is None:
        raise HTTPException(401, "Invalid token")
    return rider


Caller = Annotated[Rider, Depends(current_rider)]


async def signed_body(request: Request) -> bytes:
    body = await request.body()
    expected = hmac.new(WEBHOOK_SECRET.encode(), body, hashlib.sha256).hexdigest()
    if not hmac.compare_digest(expected, request.headers.get("x-signature", "")):
        raise HTTPException(401, "Bad signature")
    return body
