from fastapi import APIRouter, Depends
from sqlalchemy import select, update

from ..db import Db
from ..models import User
from ..schemas import BookingOut, RoleIn, UserOut
from ..security import needs_grant
from ..services import Bookings

router = APIRouter()


@router.get("/users", response_model=list[UserOut])
def list_users(db: Db):
    return db.scalars(select(User).order_by(User.id)).all()


@router.post("/users/{user_id}/suspend", dependencies=[Depends(needs_grant("user:suspend"))])
def suspend_user(user_id: int, db: Db):
    db.execute(update(User).where(User.id == user_id).values(suspended=True))
    db.commit()
    return {"suspended": user_id}


@router.put("/users/{user_id}/role", dependencies=[Depends(needs_grant("user:promote"))])
def set_role(user_id: int, body: RoleIn, db: Db):
    db.execute(update(User).where(User.id == user_id).values(role=body.role))
    db.commit()
    return {"role": body.role}


@router.post(
    "/bookings/{booking_id}/refund",
    response_model=BookingOut,
    dependencies=[Depends(needs_grant("refund"))],
)
def refund_booking(booking_id: int, service: Bookings):
    return service.refund(booking_id)
