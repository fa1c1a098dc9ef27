"""A Flask app with a session and sqlite3. Serve it with `gunicorn sdk_examples.flask_notes:app`."""

import os
import sqlite3
from contextlib import closing
from typing import Any

from flask import Flask, request, session

import timeless

app = Flask(__name__)
app.secret_key = os.environ["SECRET_KEY"]
app = timeless.record(app)


def run(sql: str, *parameters: Any) -> list[Any]:
    with closing(sqlite3.connect("notes.db")) as database, database:
        return database.execute(sql, parameters).fetchall()


run("CREATE TABLE IF NOT EXISTS notes (shelf TEXT, email TEXT, text TEXT)")


@app.post("/shelves/<shelf>")
def add(shelf: str) -> Any:
    session["email"] = request.form["email"]
    run("INSERT INTO notes VALUES (?, ?, ?)", shelf, session["email"], request.form["text"])
    return "", 201


@app.get("/shelves/<shelf>")
def notes(shelf: str) -> Any:
    return [text for (text,) in run("SELECT text FROM notes WHERE shelf = ? AND email = ?", shelf, session["email"])]
