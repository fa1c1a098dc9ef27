"""What passes between an ASGI server and an app."""

import asyncio
import os
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import APIRouter, BackgroundTasks, FastAPI, Request
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.responses import FileResponse, PlainTextResponse, Response, StreamingResponse

import timeless

state = {}


@timeless.recorded
def outside(name):
    return Path(name).read_text()


@asynccontextmanager
async def lifespan(app):
    state["at start"] = outside("outside.txt")
    yield {"shared": "by the lifespan"}


app = timeless.record(FastAPI(lifespan=lifespan))
app.add_middleware(GZipMiddleware, minimum_size=2000)
router, inner = APIRouter(prefix="/shelves"), timeless.record(FastAPI())
state["at import"] = outside("outside.txt")


@app.middleware("http")
async def stamp(request, call_next):
    response = await call_next(request)
    response.headers["x-added"] = "later"
    return response


@router.get("/{number}")
def shelf(number: int):
    return {"shelf": number}


@inner.get("/hello/{word}")
def hello(word: str):
    return [word, outside("outside.txt")]


async def raw(scope, receive, send):
    size, more = 0, True
    while more:
        message = await receive()
        size, more = size + len(message["body"]), message["more_body"]
    await send({"type": "http.response.start", "status": 200, "headers": iter([(b"x-size", b"%d" % size)])})
    await send({"type": "http.response.body"})


app.include_router(router, prefix="/v1")
app.mount("/inner", inner)
app.mount("/raw", raw)


@app.get("/started")
def started(request: Request):
    return [state, request.state.shared]


@app.post("/upload")
async def upload(request: Request):
    return sum([len(chunk) async for chunk in request.stream()])


@app.post("/unread")
def unread():
    return "no need for the body"


@app.get("/stream")
def stream():
    return StreamingResponse(f"{count} {outside('outside.txt')}\n" for count in range(3))


@app.get("/broken-stream")
def broken_stream():
    return StreamingResponse(str(1 // count) for count in (1, 0))


@app.get("/endless")
def endless():
    async def events():
        while True:
            yield "data: tick\n\n"
            await asyncio.sleep(0.02)

    return StreamingResponse(events(), media_type="text/event-stream")


@app.get("/long")
def long(size: int = 3000):
    return PlainTextResponse("word " * (size // 5))


@app.get("/file")
def file():
    return FileResponse("page.txt", stat_result=os.stat_result((0o100644, 0, 0, 0, 0, 0, 6, 0, 0, 0)))


@app.get("/header")
def header(request: Request):
    return Response(status_code=204, headers={"x-echo": request.headers["x-note"]})


@app.get("/background")
def background(tasks: BackgroundTasks):
    tasks.add_task(outside, "outside.txt")
    return "queued"


@app.get("/crash")
def crash():
    return {}["absent"]
