"""The same work on any driver, sync or async. DATABASE is the URL."""

import datetime as dt
import enum
import os
import uuid
from contextlib import asynccontextmanager
from decimal import Decimal

import sqlalchemy as sa
from fastapi import FastAPI
from sqlalchemy.ext.asyncio import AsyncSession, create_async_engine
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column, relationship
from starlette.concurrency import run_in_threadpool

import timeless

URL = os.environ["DATABASE"]
IS_ASYNC = "async" in URL or "aio" in URL
engine = (create_async_engine if IS_ASYNC else sa.create_engine)(URL, pool_pre_ping=True)
unreachable = (create_async_engine if IS_ASYNC else sa.create_engine)(os.environ["UNREACHABLE"])


class Base(DeclarativeBase):
    pass


class Colour(enum.Enum):
    RED = "red"


class Shelf(Base):
    __tablename__ = "shelves"
    id: Mapped[int] = mapped_column(primary_key=True)
    label: Mapped[str] = mapped_column(unique=True)
    boxes: Mapped[list["Box"]] = relationship()


class Box(Base):
    __tablename__ = "boxes"
    id: Mapped[uuid.UUID] = mapped_column(primary_key=True, default=uuid.uuid4)
    shelf_id: Mapped[int] = mapped_column(sa.ForeignKey("shelves.id"))
    made: Mapped[dt.datetime] = mapped_column(default=dt.datetime.now)
    price: Mapped[Decimal] = mapped_column(sa.Numeric(10, 2), default=Decimal("1.10"))
    contents: Mapped[dict] = mapped_column(sa.JSON, default={"items": [1, {"deep": None}]})
    blob: Mapped[bytes] = mapped_column(default=bytes(range(256)))
    text: Mapped[str] = mapped_column(default="2024-01-02")
    colour: Mapped[Colour] = mapped_column(default=Colour.RED)
    lasts: Mapped[dt.timedelta] = mapped_column(default=dt.timedelta(days=1, microseconds=5))


async def run(work, bind=engine):
    if IS_ASYNC:
        async with AsyncSession(bind) as session:
            return await session.run_sync(work)

    def in_thread():
        with Session(bind) as session:
            return work(session)

    return await run_in_threadpool(in_thread)


@asynccontextmanager
async def lifespan(app):
    def create(db):
        Base.metadata.drop_all(db.connection())
        Base.metadata.create_all(db.connection())
        db.commit()

    await run(create)
    yield


app = timeless.record(FastAPI(lifespan=lifespan))


def route(work):
    async def handler():
        return repr(await run(work))

    app.get(f"/{work.__name__}")(handler)


@route
def insert(db):
    shelves = [Shelf(label=label, boxes=[Box(), Box()]) for label in ("top", "middle", "bottom")]
    db.add_all(shelves)
    db.commit()  # the insert's
    return [shelf.id for shelf in shelves]


@route
def types(db):
    box = db.scalars(sa.select(Box).order_by(Box.id)).first()
    box.contents["items"].append("changed by the app")
    return box.id, box.made, box.price, box.contents, box.blob, box.text, box.colour, box.lasts


@route
def update(db):
    count = db.execute(sa.update(Shelf).where(Shelf.id > 1).values(label=Shelf.label + "!")).rowcount
    db.execute(sa.update(Shelf), [{"id": 2, "label": "two"}, {"id": 3, "label": "three"}])
    labels = db.scalars(sa.update(Shelf).values(label=Shelf.label + "").returning(Shelf.label)).all()
    db.commit()
    return count, labels


@route
def savepoint(db):
    try:
        with db.begin_nested():
            db.add(Shelf(label="top"))
    except sa.exc.IntegrityError as error:
        driver = error.orig
        detail = getattr(driver, "diag", None) or driver.__cause__
        code = [getattr(driver, name, None) for name in ("pgcode", "sqlstate", "sqlite_errorname")]
        return str(error), type(driver).__name__, code, getattr(detail, "constraint_name", None)


@route
def crash(db):
    db.add(Shelf(label="top"))
    db.commit()


@route
def partial(db):
    result = db.connection().execute(sa.select(Box.id).order_by(Box.id))
    return result.fetchone(), result.fetchmany(2)


@route
def streamed(db):
    return [box.id for box in db.scalars(sa.select(Box).order_by(Box.id).execution_options(yield_per=2))]


@route
def twice(db):
    before = db.scalar(sa.select(sa.func.count()).select_from(Shelf))
    db.execute(sa.text("INSERT INTO shelves (label) VALUES (:label)"), {"label": "extra"})
    after = db.scalar(sa.select(sa.func.count()).select_from(Shelf))
    db.rollback()
    return before, after


@route
def isolated(db):
    db.connection(execution_options={"isolation_level": "SERIALIZABLE"})
    return db.get(Shelf, 1).label


@route
def raw(db):
    cursor = db.connection().connection.cursor()
    cursor.execute("SELECT label FROM shelves ORDER BY id")
    return [row[0] for row in cursor.fetchall()]


@route
def native(db):
    if "sqlite" in URL:
        return db.execute(sa.text("SELECT 9223372036854775807, 1e999, x'00ff'")).one()
    sql = """SELECT 'NaN'::float8, 'NaN'::numeric, 10::numeric ^ 30, ARRAY[1, 2], int4range(1, 5), now(),
        '10.0.0.0/8'::cidr, '{"a": [1]}'::jsonb, ROW(1, 'x'), '12:30'::time, gen_random_uuid()"""
    return db.execute(sa.text(sql.replace(":", r"\:"))).one()


@route
def lost(db):
    try:
        db.execute(sa.text("SELECT nothing" if "sqlite" in URL else "SELECT pg_terminate_backend(pg_backend_pid())"))
    except sa.exc.DBAPIError as error:
        return type(error), error.connection_invalidated


@app.get("/down")
async def down():
    return await run(lambda db: db.scalar(sa.select(1)), unreachable)
