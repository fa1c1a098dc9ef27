from fastapi import APIRouter, HTTPException
from sqlalchemy import select

from ..crypto import hash_password, issue_token, password_matches
from ..db import Db
from ..deps import SignedIn
from ..models import User
from ..schemas import Credentials, Registration, UserOut

router = APIRouter(prefix="/accounts", tags=["accounts"])


@router.post("/register", response_model=UserOut, status_code=201)
def register(body: Registration, db: Db):
    if db.scalar(select(User).where(User.email == body.email)):
        raise HTTPException(409, "Email already registered")
    user = User(email=body.email, full_name=body.full_name, password_hash=hash_password(body.password))
    db.add(user)
    db.commit()
    return user


@router.post("/token")
def create_token(body: Credentials, db: Db):
    user = db.scalar(select(User).where(User.email == body.email))
    if user is None or not password_matches(body.password, user.password_hash):
        raise HTTPException(401, "Wrong email or password")
    return {"access_token": issue_token(user.id), "token_type": "bearer"}


@router.get("/me", response_model=UserOut)
def read_profile(user: SignedIn):
    return user
