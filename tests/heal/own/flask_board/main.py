"""A message board whose routes each have a bug."""

import sqlite3

from flask import Flask, request

import timeless

app = timeless.record(Flask(__name__))


@app.get("/posts/<int:post_id>")
def show(post_id):
    with sqlite3.connect("board.db") as db:
        post = db.execute("SELECT title, body FROM posts WHERE id = ?", (post_id,)).fetchone()
    return {"title": post[0], "body": post[1], "seconds_per_word": 600 // len(post[1].split())}


@app.put("/posts/<int:post_id>")
def change(post_id):
    with sqlite3.connect("board.db") as db:
        old = db.execute("SELECT id, title, body FROM posts WHERE id = ?", (post_id,)).fetchone()
        title, body = request.json["title"].strip(), request.json["body"]
        db.execute("UPDATE posts SET title = ?, body = ? WHERE id = ?", (title, body, old[0]))
    return "", 204


@app.get("/posts/<int:post_id>/latest")
def latest(post_id):
    with sqlite3.connect("board.db") as db:
        post = db.execute("SELECT id FROM posts WHERE id = ?", (post_id,)).fetchone()
        last = db.execute("SELECT id FROM replies WHERE post_id = ? ORDER BY id DESC", (post[0],)).fetchone()
    return {"link": f"/replies/{last[0]}"}


@app.post("/posts/<int:post_id>/replies")
def reply(post_id):
    to = request.json["to"]
    with sqlite3.connect("board.db") as db:
        db.execute("SELECT id, post_id, body FROM replies WHERE post_id = ?", (post_id,)).fetchall()
        found = db.execute("SELECT id, post_id, body FROM replies WHERE post_id = ? AND id = ?", (post_id, to))
        parent = found.fetchone()
    return {"quoted": parent[2]}
