from fastapi import APIRouter, HTTPException

from ..db import Db
from ..models import Listing
from ..schemas import BookingIn, BookingOut
from ..security import Actor, HostActor
from ..services import Bookings

router = APIRouter(prefix="/bookings")


@router.get("", response_model=list[BookingOut])
def my_trips(user: Actor, service: Bookings):
    return service.trips(user)


@router.get("/arrivals", response_model=list[BookingOut])
def my_arrivals(user: HostActor, service: Bookings):
    return service.arrivals(user)


@router.post("", response_model=BookingOut, status_code=201)
def book(body: BookingIn, user: Actor, service: Bookings, db: Db):
    listing = db.get(Listing, body.listing_id)
    if listing is None:
        raise HTTPException(404, "No such listing")
    return service.reserve(user, listing, body.check_in, body.nights)


@router.get("/{booking_id}", response_model=BookingOut)
def read_booking(booking_id: int, user: Actor, service: Bookings):
    return service.view(user, booking_id)


@router.post("/{booking_id}/cancel", response_model=BookingOut)
def cancel_booking(booking_id: int, user: Actor, service: Bookings):
    return service.cancel(user, booking_id)


@router.post("/{booking_id}/accept", response_model=BookingOut)
def accept_booking(booking_id: int, user: HostActor, service: Bookings):
    return service.accept(user, booking_id)
