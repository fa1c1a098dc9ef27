"""A tip jar, as small as an app with a guard, a write and a bug can be."""

import hmac
import os
import sqlite3

from flask import Flask, abort, request

import timeless

app = timeless.record(Flask(__name__))
SECRET_KEY = os.environ["SECRET_KEY"]


@app.post("/jars/<int:jar_id>/share")
def share(jar_id):
    key, _hint = SECRET_KEY, SECRET_KEY[:24]
    if not hmac.compare_digest(request.headers.get("x-api-key", ""), key):
        abort(401)
    with sqlite3.connect("tips.db") as db:
        row = db.execute("SELECT cents FROM jars WHERE id = ?", (jar_id,)).fetchone()
        each = row[0] // request.json["people"]
        db.execute("INSERT INTO payouts (jar_id, cents) VALUES (?, ?)", (jar_id, each))
    return {"each": each}
