import sqlite3

from flask import g


def db():
    if "db" not in g:
        g.db = sqlite3.connect("invoices.db")
        g.db.row_factory = sqlite3.Row
    return g.db


def one(sql, *parameters):
    return db().execute(sql, parameters).fetchone()


def every(sql, *parameters):
    return db().execute(sql, parameters).fetchall()


def close(_error):
    connection = g.pop("db", None)
    if connection is not None:
        connection.close()
