from datetime import timedelta
from typing import Annotated

import httpx
from fastapi import Depends, HTTPException

from .config import settings
from .models import Booking, Listing, User
from .repositories import BookingRepository


class Forbidden(Exception):
    pass


def is_party(user: User, booking: Booking) -> bool:
    return user.id in (booking.guest_id, booking.listing.host_id)


class BookingService:
    def __init__(self, repo: Annotated[BookingRepository, Depends()]):
        self.repo = repo

    def _load(self, booking_id: int) -> Booking:
        booking = self.repo.get(booking_id)
        if booking is None:
            raise HTTPException(404, "No such booking")
        return booking

    def trips(self, user: User):
        return self.repo.search(guest_id=user.id)

    def arrivals(self, user: User):
        return self.repo.search(host_id=user.id)

    def view(self, user: User, booking_id: int) -> Booking:
        booking = self._load(booking_id)
        if not is_party(user, booking):
            raise Forbidden("Not your booking")
        return booking

    def reserve(self, user: User, listing: Listing, check_in, nights: int) -> Booking:
        booking = Booking(
            listing_id=listing.id,
            guest_id=user.id,
            check_in=check_in,
            check_out=check_in + timedelta(days=nights),
            total_cents=listing.nightly_cents * nights,
        )
        return self.repo.save(booking)

    def cancel(self, user: User, booking_id: int) -> Booking:
        booking = self._load(booking_id)
        if booking.guest_id != user.id:
            raise Forbidden("Only the guest can cancel")
        booking.status = "cancelled"
        return self.repo.save(booking)

    def accept(self, user: User, booking_id: int) -> Booking:
        booking = self._load(booking_id)
        if booking.listing.host_id != user.id:
            raise Forbidden("Only the host can accept")
        booking.status = "accepted"
        return self.repo.save(booking)

    def mark_paid(self, booking_id: int) -> None:
        booking = self._load(booking_id)
        booking.status = "paid"
        self.repo.save(booking)

    def refund(self, booking_id: int) -> Booking:
        booking = self._load(booking_id)
        payload = {"reference": booking.id, "amount": booking.total_cents}
        httpx.post(f"{settings.psp_url}/refunds", json=payload, timeout=10).raise_for_status()
        booking.status = "refunded"
        return self.repo.save(booking)


Bookings = Annotated[BookingService, Depends()]
