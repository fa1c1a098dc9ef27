import uuid
from datetime import UTC, datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column


class Base(DeclarativeBase):
    id: Mapped[uuid.UUID] = mapped_column(primary_key=True, default=uuid.uuid4)


class User(Base):
    __tablename__ = "users"
    email: Mapped[str] = mapped_column(unique=True)
    password_hash: Mapped[str]
    role: Mapped[str] = mapped_column(default="employee")


class PayoutAccount(Base):
    __tablename__ = "payout_accounts"
    user_id: Mapped[uuid.UUID] = mapped_column(ForeignKey("users.id"))
    provider_ref: Mapped[str]
    archived: Mapped[bool] = mapped_column(default=False)


class Project(Base):
    __tablename__ = "projects"
    code: Mapped[str] = mapped_column(unique=True)
    title: Mapped[str]
    budget_cents: Mapped[int]


class Claim(Base):
    __tablename__ = "claims"
    owner_id: Mapped[uuid.UUID] = mapped_column(ForeignKey("users.id"))
    project_id: Mapped[uuid.UUID] = mapped_column(ForeignKey("projects.id"))
    merchant: Mapped[str | None]
    currency: Mapped[str]
    amount_cents: Mapped[int]
    home_cents: Mapped[int]
    status: Mapped[str] = mapped_column(default="submitted")
    transfer_ref: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=lambda: datetime.now(UTC))
