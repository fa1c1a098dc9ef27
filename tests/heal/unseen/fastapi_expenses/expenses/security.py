import hashlib
import hmac
import uuid
from datetime import UTC, datetime, timedelta
from typing import Annotated

import jwt
from fastapi import Depends, HTTPException
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from expenses import config
from expenses.db import Session
from expenses.models import User

bearer = HTTPBearer()


def hash_password(password: str) -> str:
    return hashlib.pbkdf2_hmac("sha256", password.encode(), b"expenses", 10).hex()


def password_matches(password: str, stored: str) -> bool:
    return hmac.compare_digest(hash_password(password), stored)


def issue_token(user: User) -> str:
    claims = {"sub": str(user.id), "exp": datetime.now(UTC) + timedelta(hours=1)}
    return jwt.encode(claims, config.SECRET_KEY, algorithm="HS256")


async def current_user(session: Session, credentials: Annotated[HTTPAuthorizationCredentials, Depends(bearer)]) -> User:
    try:
        payload = jwt.decode(credentials.credentials, config.SECRET_KEY, algorithms=["HS256"])
    except jwt.InvalidTokenError as error:
        raise HTTPException(401, "Invalid token") from error
    user = await session.get(User, uuid.UUID(payload["sub"]))
    if user is None:
        raise HTTPException(401, "Invalid token")
    return user


CurrentUser = Annotated[User, Depends(current_user)]


def require_role(role: str):
    async def check(user: CurrentUser) -> User:
        if user.role != role:
            raise HTTPException(403, "Not allowed")
        return user

    return check
