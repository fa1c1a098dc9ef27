from sqlalchemy import UniqueConstraint
from sqlalchemy.ext.asyncio import async_sessionmaker, create_async_engine
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

Session = async_sessionmaker(create_async_engine("sqlite+aiosqlite:///fleet.db"))


class Base(DeclarativeBase):
    pass


class ApiKey(Base):
    __tablename__ = "api_key"
    id: Mapped[int] = mapped_column(primary_key=True)
    digest: Mapped[str] = mapped_column(unique=True)
    tenant_id: Mapped[int]
    scopes: Mapped[str]
    revoked: Mapped[bool]


class Van(Base):
    __tablename__ = "van"
    __table_args__ = (UniqueConstraint("tenant_id", "plate"),)
    id: Mapped[int] = mapped_column(primary_key=True)
    tenant_id: Mapped[int]
    plate: Mapped[str]
    mileage: Mapped[int] = mapped_column(default=0)
