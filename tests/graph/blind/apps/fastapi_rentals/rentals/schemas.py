from datetime import date
from typing import Literal

from pydantic import BaseModel, EmailStr, Field


class Credentials(BaseModel):
    email: EmailStr
    password: str = Field(min_length=10)


class SignUp(Credentials):
    name: str


class UserOut(BaseModel):
    id: int
    email: str
    name: str
    role: str


class RoleIn(BaseModel):
    role: Literal["guest", "host", "support", "admin"]


class ListingIn(BaseModel):
    title: str = Field(max_length=120)
    city: str
    nightly_cents: int = Field(gt=0)


class ListingOut(ListingIn):
    id: int


class BookingIn(BaseModel):
    listing_id: int
    check_in: date
    nights: int = Field(ge=1, le=60)


class BookingOut(BaseModel):
    id: int
    listing_id: int
    check_in: date
    check_out: date
    total_cents: int
    status: str
