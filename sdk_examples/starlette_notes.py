"""A Starlette app with a session and aiosqlite. Serve it with `uvicorn sdk_examples.starlette_notes:app`."""

import os

import aiosqlite
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.sessions import SessionMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route

import timeless


async def notes(request: Request) -> Response:
    shelf = request.path_params["shelf"]
    async with aiosqlite.connect("notes.db") as database:
        if request.method == "GET":
            query = "SELECT text FROM notes WHERE shelf = ? AND email = ?"
            rows = await database.execute_fetchall(query, (shelf, request.session["email"]))
            return JSONResponse([text for (text,) in rows])
        form = await request.form()
        request.session["email"] = form["email"]
        await database.execute("CREATE TABLE IF NOT EXISTS notes (shelf TEXT, email TEXT, text TEXT)")
        await database.execute("INSERT INTO notes VALUES (?, ?, ?)", (shelf, form["email"], form["text"]))
        await database.commit()
        return Response(status_code=201)


app = Starlette(
    routes=[Mount("/shelves", routes=[Route("/{shelf}", notes, methods=["GET", "POST"])])],
    middleware=[Middleware(SessionMiddleware, secret_key=os.environ["SECRET_KEY"])],
)
app = timeless.record(app)
