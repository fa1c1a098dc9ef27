from datetime import date

from sqlalchemy import CheckConstraint, ForeignKey, UniqueConstraint
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship


class Base(DeclarativeBase):
    id: Mapped[int] = mapped_column(primary_key=True)


class User(Base):
    __tablename__ = "users"

    email: Mapped[str] = mapped_column(unique=True)
    name: Mapped[str]
    password_hash: Mapped[str]
    role: Mapped[str] = mapped_column(default="guest")
    suspended: Mapped[bool] = mapped_column(default=False)


class Listing(Base):
    __tablename__ = "listings"

    host_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    title: Mapped[str]
    city: Mapped[str]
    nightly_cents: Mapped[int]
    archived: Mapped[bool] = mapped_column(default=False)


class Booking(Base):
    __tablename__ = "bookings"
    __table_args__ = (CheckConstraint("check_out > check_in", name="ck_stay"),)

    listing_id: Mapped[int] = mapped_column(ForeignKey("listings.id"))
    guest_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    check_in: Mapped[date]
    check_out: Mapped[date]
    total_cents: Mapped[int]
    status: Mapped[str] = mapped_column(default="requested")
    listing: Mapped[Listing] = relationship()


class Favourite(Base):
    __tablename__ = "favourites"
    __table_args__ = (UniqueConstraint("user_id", "listing_id"),)

    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    listing_id: Mapped[int] = mapped_column(ForeignKey("listings.id"))
