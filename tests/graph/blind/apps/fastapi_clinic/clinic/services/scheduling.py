from fastapi import HTTPException
from sqlalchemy import select
from sqlalchemy.orm import Session

from ..models import Appointment, User


def appointments_for(db: Session, patient_id: int, page: int, size: int = 25) -> list[Appointment]:
    query = select(Appointment).where(Appointment.patient_id == patient_id)
    query = query.order_by(Appointment.starts_at).offset(page * size).limit(size)
    return list(db.scalars(query))


def find_appointment(db: Session, appointment_id: int) -> Appointment:
    appointment = db.get(Appointment, appointment_id)
    if appointment is None:
        raise HTTPException(404, "No such appointment")
    return appointment


def ensure_booked_by(appointment: Appointment, user: User) -> None:
    if appointment.patient_id != user.id:
        raise HTTPException(403, "Not your appointment")


def cancel(db: Session, appointment: Appointment) -> None:
    db.delete(appointment)
    db.commit()
