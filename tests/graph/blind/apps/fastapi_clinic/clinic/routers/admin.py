from fastapi import APIRouter, HTTPException
from sqlalchemy import select

from ..db import Db
from ..models import User
from ..schemas import RoleChange, UserOut

router = APIRouter(tags=["admin"])


def find_user(db: Db, user_id: int) -> User:
    user = db.get(User, user_id)
    if user is None:
        raise HTTPException(404, "No such user")
    return user


@router.get("/users", response_model=list[UserOut])
def list_users(db: Db):
    return db.scalars(select(User).order_by(User.email)).all()


@router.put("/users/{user_id}/role", response_model=UserOut)
def change_role(user_id: int, body: RoleChange, db: Db):
    user = find_user(db, user_id)
    user.role = body.role
    db.commit()
    return user


@router.delete("/users/{user_id}", status_code=204)
def disable_user(user_id: int, db: Db):
    find_user(db, user_id).disabled = True
    db.commit()
