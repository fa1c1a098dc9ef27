import hashlib
import hmac
from typing import Annotated

import jwt
from fastapi import Depends, Header, HTTPException, Request, status
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from . import config
from .crypto import read_claims
from .db import Db
from .models import Role, User

bearer = HTTPBearer()


def resolve_caller(db: Db, credentials: Annotated[HTTPAuthorizationCredentials, Depends(bearer)]) -> User:
    try:
        claims = read_claims(credentials.credentials)
    except jwt.InvalidTokenError as exc:
        raise HTTPException(status.HTTP_401_UNAUTHORIZED, "Invalid token") from exc
    user = db.get(User, int(claims["sub"]))
    if user is None or user.disabled:
        raise HTTPException(status.HTTP_401_UNAUTHORIZED, "Unknown account")
    return user


SignedIn = Annotated[User, Depends(resolve_caller)]


class RoleGate:
    def __init__(self, *allowed: Role):
        self.allowed = frozenset(allowed)

    def __call__(self, user: SignedIn) -> User:
        if user.role not in self.allowed:
            raise HTTPException(status.HTTP_403_FORBIDDEN, "Not allowed")
        return user


admins_only = RoleGate(Role.ADMIN)
Clinician = Annotated[User, Depends(RoleGate(Role.DOCTOR, Role.ADMIN))]


async def check_lab_signature(request: Request, x_lab_signature: Annotated[str, Header()] = "") -> None:
    body = await request.body()
    expected = hmac.new(config.LAB_WEBHOOK_SECRET.encode(), body, hashlib.sha256).hexdigest()
    if not hmac.compare_digest(expected, x_lab_signature):
        raise HTTPException(status.HTTP_400_BAD_REQUEST, "Bad signature")
