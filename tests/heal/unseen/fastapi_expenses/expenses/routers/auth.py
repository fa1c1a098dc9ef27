from fastapi import APIRouter, HTTPException
from sqlalchemy import select

from expenses.db import Session
from expenses.models import User
from expenses.schemas import Login, Token
from expenses.security import issue_token, password_matches

router = APIRouter(prefix="/auth")


@router.post("/token", response_model=Token)
async def log_in(body: Login, session: Session):
    user = await session.scalar(select(User).where(User.email == body.email))
    if user is None or not password_matches(body.password, user.password_hash):
        raise HTTPException(401, "Wrong email or password")
    return Token(access_token=issue_token(user))
