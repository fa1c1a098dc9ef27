import bcrypt
from fastapi import APIRouter, HTTPException
from sqlalchemy import select

from ..db import Db
from ..models import User
from ..schemas import Credentials, SignUp, UserOut
from ..security import Actor, issue_token

router = APIRouter(prefix="/auth")


@router.post("/signup", response_model=UserOut, status_code=201)
def sign_up(body: SignUp, db: Db):
    digest = bcrypt.hashpw(body.password.encode(), bcrypt.gensalt()).decode()
    user = User(email=body.email, name=body.name, password_hash=digest)
    db.add(user)
    db.commit()
    return user


@router.post("/login")
def log_in(body: Credentials, db: Db):
    user = db.scalar(select(User).where(User.email == body.email))
    if user is None or not bcrypt.checkpw(body.password.encode(), user.password_hash.encode()):
        raise HTTPException(401, "Wrong email or password")
    return {"access_token": issue_token(user)}


@router.get("/me", response_model=UserOut)
def me(user: Actor):
    return user
