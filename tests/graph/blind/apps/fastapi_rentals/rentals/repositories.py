from sqlalchemy import delete, select

from .db import Db
from .models import Booking, Favourite, Listing


class BookingRepository:
    def __init__(self, db: Db):
        self.db = db

    def get(self, booking_id: int) -> Booking | None:
        return self.db.get(Booking, booking_id)

    def search(self, guest_id: int | None = None, host_id: int | None = None):
        query = select(Booking).join(Listing).order_by(Booking.check_in)
        if guest_id is not None:
            query = query.where(Booking.guest_id == guest_id)
        if host_id is not None:
            query = query.where(Listing.host_id == host_id)
        return self.db.scalars(query).all()

    def save(self, booking: Booking) -> Booking:
        self.db.add(booking)
        self.db.commit()
        return booking


class FavouriteRepository:
    def __init__(self, db: Db):
        self.db = db

    def add(self, user_id: int, listing_id: int) -> None:
        self.db.add(Favourite(user_id=user_id, listing_id=listing_id))
        self.db.commit()

    def remove(self, user_id: int, favourite_id: int) -> None:
        self.db.execute(delete(Favourite).where(Favourite.id == favourite_id, Favourite.user_id == user_id))
        self.db.commit()
