"""Uses each driver directly, through connections and pools that are opened before `record`."""

import os
import sqlite3
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass

import aiosqlite
import asyncpg
import psycopg
import psycopg2.extras
import psycopg2.pool
import psycopg2.sql
import psycopg_pool
import pymysql
from fastapi import FastAPI
from psycopg import rows, sql

import timeless

POSTGRES, CLOSED = os.environ["POSTGRES"], os.environ["CLOSED"]
MARIA = {"host": "127.0.0.1", "port": int(os.environ["MARIA_PORT"]), "database": "app"}
TABLE = "CREATE TABLE users (id {} PRIMARY KEY, name TEXT, email VARCHAR(99) UNIQUE, score NUMERIC(5, 2))"

lite = sqlite3.connect("data.db", check_same_thread=False)
lite.row_factory = sqlite3.Row
lite.execute(TABLE.format("INTEGER"))
early_cursor = lite.cursor()
with psycopg.connect(POSTGRES) as setup:
    setup.execute(TABLE.format("SERIAL"))
pool3 = psycopg_pool.ConnectionPool(POSTGRES, min_size=1, open=True, check=psycopg_pool.ConnectionPool.check_connection)
pool2 = psycopg2.pool.ThreadedConnectionPool(1, 2, POSTGRES)
psycopg2.extras.register_uuid(conn_or_curs=pool2.getconn())
maria = pymysql.connect(**MARIA)
maria.cursor().execute(TABLE.format("INTEGER AUTO_INCREMENT"))
state = {}


@asynccontextmanager
async def lifespan(app):
    state["pg"] = await asyncpg.create_pool(POSTGRES, min_size=1)
    async with (
        psycopg_pool.AsyncConnectionPool(POSTGRES, min_size=1, open=False) as state["pool"],
        aiosqlite.connect("data.db") as state["lite"],
    ):
        yield
    pool3.close()


app = timeless.record(FastAPI(lifespan=lifespan))


@dataclass
class User:
    id: int
    name: str


@app.post("/sqlite3")
def with_sqlite3(full_name: str, email: str):
    with lite:
        number = lite.execute("INSERT INTO users (name, email) VALUES (?, ?)", (full_name, email)).lastrowid
    lite.executemany("UPDATE users SET score = ? WHERE id = ?", ((score, number) for score in (1, 2)))
    lite.commit()  # sqlite3
    with suppress(sqlite3.IntegrityError), lite:
        lite.execute("INSERT INTO users (email) VALUES (:email)", {"email": email})
    return [number, [dict(row) for row in lite.execute("SELECT * FROM users")]]


@app.post("/sqlite3-read")
def read_sqlite3():
    with closing(sqlite3.connect("data.db")) as connection:
        cursor = connection.cursor().execute("SELECT id, name FROM users UNION ALL VALUES (8, ''), (9, '')")
        found = [cursor.fetchone(), cursor.fetchmany(1), [column[0] for column in cursor.description]]
    checks = [isinstance(connection, sqlite3.Connection), isinstance(cursor, sqlite3.Cursor)]
    return [found, checks, early_cursor.execute("SELECT name FROM users").fetchone()["name"]]


@app.post("/aiosqlite")
async def with_aiosqlite():
    await state["lite"].execute("UPDATE users SET score = 3")
    await state["lite"].commit()
    async with aiosqlite.connect("data.db") as db:
        db.row_factory = aiosqlite.Row
        async with db.execute("SELECT name, score FROM users") as cursor:
            return [dict(row) async for row in cursor]


@app.post("/psycopg")
def with_psycopg(full_name: str, email: str):
    with pool3.connection() as connection:
        query = sql.SQL("INSERT INTO {} (name, email) VALUES (%s, %s) RETURNING id").format(sql.Identifier("users"))
        (number,) = connection.execute(query, (full_name, email)).fetchone()
        try:
            with connection.transaction():
                connection.execute("INSERT INTO users (email) VALUES (%s)", [email])
        except psycopg.errors.UniqueViolation as error:
            refused = error.diag.constraint_name
        made = (rows.dict_row, rows.namedtuple_row, rows.class_row(User))
        found = [repr(list(connection.cursor(row_factory=each).execute("SELECT id, name FROM users"))) for each in made]
        with connection.cursor("named", row_factory=rows.scalar_row) as cursor:
            return [number, refused, found, list(cursor.execute("SELECT name FROM users"))]


@app.post("/psycopg-async")
async def with_async_psycopg():
    async with state["pool"].connection() as connection, connection.transaction():
        await connection.cursor().executemany("UPDATE users SET score = %s", [(4,), (5,)])
    async with await psycopg.AsyncConnection.connect(POSTGRES, row_factory=rows.dict_row) as connection:
        await connection.set_autocommit(True)
        cursor = await connection.execute("SELECT email, score FROM users")
        return [cursor.rowcount, [row async for row in cursor]]


@app.post("/psycopg2")
def with_psycopg2(full_name: str):
    connection, extras = pool2.getconn(), psycopg2.extras
    try:
        with connection, connection.cursor() as cursor:
            extras.register_uuid(conn_or_curs=cursor)
            extras.execute_values(cursor, "INSERT INTO users (name, score) VALUES %s", [(full_name, 6), ("", 7)])
        found = []
        for factory in (None, extras.RealDictCursor, extras.DictCursor, extras.NamedTupleCursor):
            cursor = connection.cursor(cursor_factory=factory)
            table = psycopg2.sql.Identifier("users")
            cursor.execute(psycopg2.sql.SQL("SELECT id, name FROM {} ORDER BY 1").format(table))
            found.append(repr([cursor.fetchone(), *cursor]))
        return found
    finally:
        pool2.putconn(connection)


@app.post("/asyncpg")
async def with_asyncpg(email: str):
    async with state["pg"].acquire() as connection, connection.transaction():
        status = await connection.execute("UPDATE users SET score = $1", 8)
        with suppress(asyncpg.UniqueViolationError):
            async with connection.transaction():
                await connection.executemany("INSERT INTO users (email) VALUES ($1)", iter([[email], [email]]))
        prepared = await connection.prepare("SELECT name FROM users WHERE id = $1")
        name = await prepared.fetchval(1)
    direct = await asyncpg.connect(POSTGRES)
    row = await direct.fetchrow("SELECT * FROM users ORDER BY id")
    await direct.close()
    return [status, name, dict(row), len(await state["pg"].fetch("SELECT 1 WHERE false"))]


@app.post("/pymysql")
def with_pymysql(full_name: str, email: str):
    maria.ping()
    with maria.cursor() as cursor:
        count = cursor.execute("INSERT INTO users (name, email, score) VALUES (%s, %s, 1.5)", (full_name, email))
        number = cursor.lastrowid
        with suppress(pymysql.IntegrityError):
            cursor.executemany("INSERT INTO users (email) VALUES (%s)", [[email]])
    maria.commit()
    found = []
    for cls in (pymysql.cursors.Cursor, pymysql.cursors.DictCursor, pymysql.cursors.SSCursor):
        with pymysql.connect(**MARIA, cursorclass=cls) as connection, connection.cursor() as cursor:
            cursor.execute("SELECT * FROM users")
            found.append(repr(cursor.fetchall()))
    return [count, number, found]


DOWN = {
    "sqlite3": lambda: sqlite3.connect("missing/data.db"),
    "psycopg": lambda: psycopg.connect(f"postgresql://127.0.0.1:{CLOSED}"),
    "psycopg2": lambda: psycopg2.connect(f"postgresql://127.0.0.1:{CLOSED}"),
    "pymysql": lambda: pymysql.connect(host="127.0.0.1", port=int(CLOSED)),
}


@app.post("/down/{driver}")
async def down(driver: str):
    return DOWN[driver]() if driver in DOWN else await asyncpg.connect(f"postgresql://127.0.0.1:{CLOSED}")


@app.post("/copy")
def copy():
    with pool3.connection() as connection, connection.cursor().copy("COPY (SELECT 1) TO STDOUT") as stream:
        return len(list(stream))
