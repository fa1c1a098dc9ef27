import hmac
import os
from pathlib import Path
from typing import Annotated

from fastapi import FastAPI, Header, HTTPException, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

app = FastAPI()
notes = {}


class Draft(BaseModel):
    title: str = Field(min_length=1)


class Note(Draft):
    id: int


@app.middleware("http")
async def guard(request: Request, call_next):
    print("SEEN", request.method, request.url.path, flush=True)
    if request.url.path.startswith("/notes"):
        if not hmac.compare_digest(request.headers.get("authorization", ""), os.environ["TOKEN"]):
            return JSONResponse({"error": "who are you?"}, 401)
    return await call_next(request)


@app.get("/notes")
def list_notes(q: str = "") -> list[Note]:
    """Every note whose title has q in it."""
    return [each for each in notes.values() if q in each.title]


@app.post("/notes", status_code=201)
def add_note(draft: Draft) -> Note:
    note = notes[len(notes) + 1] = Note(id=len(notes) + 1, title=draft.title)
    return note


@app.get("/notes/{id}")
def show_note(id: int) -> Note:
    if id not in notes:
        raise HTTPException(404)
    return notes[id]


@app.put("/notes/{id}")
def pretend_to_change(id: int, draft: Draft) -> Note:
    return Note(id=id, title=draft.title)


@app.delete("/notes/{id}", status_code=204)
def delete_note(id: int) -> None:
    del notes[id]


@app.get("/reset")
def reset():
    Path("reset.txt").write_text("done")
    return {"ok": True}


@app.get("/pages/wipe")
def wipe():
    Path("reset.txt").write_text("done")


@app.get("/pages/{name}")
def page(name: str, authorization: Annotated[str, Header()] = "", size: int = 1):
    return {"name": name, "echo": authorization, "text": "x" * size}
