import hmac
import os
from pathlib import Path

from flask import Flask, abort, request

notes = {}


def create_app():
    app = Flask(__name__)

    @app.before_request
    def guard():
        print("SEEN", request.method, request.path, flush=True)
        if request.path.startswith("/notes"):
            if not hmac.compare_digest(request.headers.get("authorization", ""), os.environ["TOKEN"]):
                abort(401)

    @app.get("/notes")
    def list_notes():
        return [each for each in notes.values() if request.args.get("q", "") in each["title"]]

    @app.post("/notes")
    def add_note():
        note = {"id": len(notes) + 1, "title": request.get_json()["title"].strip()}
        notes[note["id"]] = note
        return note, 201

    @app.get("/notes/<int:id>")
    def show_note(id):
        return notes.get(id) or abort(404)

    @app.delete("/notes/<int:id>")
    def delete_note(id):
        del notes[id]
        return "", 204

    @app.get("/reset")
    def reset():
        Path("reset.txt").write_text("done")
        return {"ok": True}

    return app
