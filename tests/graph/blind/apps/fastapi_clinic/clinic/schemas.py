from datetime import datetime

from pydantic import BaseModel, ConfigDict, Field

from .models import Role


class Row(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int


class Credentials(BaseModel):
    email: str
    password: str = Field(min_length=10)


class Registration(Credentials):
    full_name: str


class UserOut(Row):
    email: str
    full_name: str
    role: Role


class RoleChange(BaseModel):
    role: Role


class AppointmentIn(BaseModel):
    doctor_id: int
    starts_at: datetime
    reason: str = ""


class Reschedule(BaseModel):
    starts_at: datetime


class AppointmentOut(Row):
    doctor_id: int
    starts_at: datetime
    minutes: int
    reason: str


class PrescriptionIn(BaseModel):
    patient_id: int
    drug: str


class PrescriptionOut(Row):
    drug: str
    revoked: bool


class LabResultOut(Row):
    reference: str
    summary: str
