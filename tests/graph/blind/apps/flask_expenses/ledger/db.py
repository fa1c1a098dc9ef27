import sqlite3

from flask import g


def connection():
    if "db" not in g:
        g.db = sqlite3.connect("ledger.db")
        g.db.row_factory = sqlite3.Row
    return g.db


def query(sql, args=(), one=False):
    rows = connection().execute(sql, args).fetchall()
    if one:
        return rows[0] if rows else None
    return rows


def run(sql, args=()):
    with connection() as db:
        return db.execute(sql, args).rowcount
