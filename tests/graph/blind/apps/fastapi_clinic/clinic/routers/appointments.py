from fastapi import APIRouter, HTTPException

from ..db import Db
from ..deps import SignedIn
from ..models import Appointment
from ..schemas import AppointmentIn, AppointmentOut, Reschedule
from ..services import scheduling

router = APIRouter(prefix="/appointments", tags=["appointments"])


@router.get("", response_model=list[AppointmentOut])
def list_appointments(db: Db, user: SignedIn, page: int = 1):
    return scheduling.appointments_for(db, user.id, page)


@router.post("", response_model=AppointmentOut, status_code=201)
def book_appointment(body: AppointmentIn, db: Db, user: SignedIn):
    appointment = Appointment(patient_id=user.id, **body.model_dump())
    db.add(appointment)
    db.commit()
    return appointment


@router.get("/{appointment_id}", response_model=AppointmentOut)
def read_appointment(appointment_id: int, db: Db, user: SignedIn):
    appointment = scheduling.find_appointment(db, appointment_id)
    if user.id not in (appointment.patient_id, appointment.doctor_id):
        raise HTTPException(404, "No such appointment")
    return appointment


@router.patch("/{appointment_id}", response_model=AppointmentOut)
def reschedule_appointment(appointment_id: int, body: Reschedule, db: Db, user: SignedIn):
    appointment = scheduling.find_appointment(db, appointment_id)
    scheduling.ensure_booked_by(appointment, user)
    appointment.starts_at = body.starts_at
    db.commit()
    return appointment


@router.delete("/{appointment_id}", status_code=204)
def cancel_appointment(appointment_id: int, db: Db, user: SignedIn):
    appointment = scheduling.find_appointment(db, appointment_id)
    scheduling.ensure_booked_by(appointment, user)
    scheduling.cancel(db, appointment)
