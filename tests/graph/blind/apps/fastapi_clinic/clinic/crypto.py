import hashlib
import hmac
import secrets
from datetime import UTC, datetime, timedelta

import jwt

from . import config


def hash_password(password: str, salt: str | None = None) -> str:
    salt = salt or secrets.token_hex(16)
    digest = hashlib.pbkdf2_hmac("sha256", password.encode(), salt.encode(), 600_000)
    return f"{salt}${digest.hex()}"


def password_matches(password: str, stored: str) -> bool:
    salt = stored.partition("$")[0]
    return hmac.compare_digest(hash_password(password, salt), stored)


def issue_token(user_id: int) -> str:
    expires = datetime.now(UTC) + timedelta(minutes=config.TOKEN_MINUTES)
    return jwt.encode({"sub": str(user_id), "exp": expires}, config.JWT_SECRET, algorithm="HS256")


def read_claims(token: str) -> dict:
    return jwt.decode(token, config.JWT_SECRET, algorithms=["HS256"])
