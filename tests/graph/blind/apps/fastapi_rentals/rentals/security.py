import hashlib
import hmac
from datetime import UTC, datetime, timedelta
from typing import Annotated

import jwt
from fastapi import Depends, Header, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from .config import settings
from .db import Db
from .models import User

bearer = HTTPBearer()

GRANTS = {
    "guest": set(),
    "host": {"listing:write"},
    "support": {"user:read", "user:suspend"},
    "admin": {"listing:write", "user:read", "user:suspend", "user:promote", "refund"},
}


def issue_token(user: User) -> str:
    expires = datetime.now(UTC) + timedelta(minutes=settings.token_minutes)
    return jwt.encode({"sub": str(user.id), "exp": expires}, settings.jwt_secret)


def token_subject(token: str) -> int:
    try:
        claims = jwt.decode(token, settings.jwt_secret, algorithms=["HS256"])
    except jwt.InvalidTokenError as exc:
        raise HTTPException(401, "Invalid token") from exc
    return int(claims["sub"])


def active_account(db: Db, auth: Annotated[HTTPAuthorizationCredentials, Depends(bearer)]) -> User:
    user = db.get(User, token_subject(auth.credentials))
    if user is None or user.suspended:
        raise HTTPException(401, "Account unavailable")
    return user


Actor = Annotated[User, Depends(active_account)]


def needs_grant(permission: str):
    def dependency(user: Actor) -> User:
        if permission not in GRANTS[user.role]:
            raise HTTPException(403, "Not allowed")
        return user

    return dependency


HostActor = Annotated[User, Depends(needs_grant("listing:write"))]


async def signed_by_psp(request: Request, x_signature: Annotated[str, Header()]) -> None:
    key = settings.psp_webhook_secret.encode()
    expected = hmac.new(key, await request.body(), hashlib.sha256).hexdigest()
    if not hmac.compare_digest(expected, x_signature):
        raise HTTPException(401, "Bad signature")
