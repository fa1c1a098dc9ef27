"""The same calls through httpx or httpx2. CLIENT is the library, and UPSTREAM the service."""

import asyncio
import gzip
import importlib
import io
import os
import time

from fastapi import FastAPI
from fastapi.responses import StreamingResponse

import timeless

http = importlib.import_module(os.environ["CLIENT"])
UPSTREAM = os.environ["UPSTREAM"]
client = http.Client(base_url=UPSTREAM, trust_env=False, headers={"x-api-key": os.environ["SERVICE_API_KEY"]})
aclient = http.AsyncClient(base_url=UPSTREAM, trust_env=False)
app = timeless.record(FastAPI())
AT_IMPORT = client.get("/at-import").json()


@app.get("/plain")
def plain():
    reply = client.post("/things", params={"kind": "a"}, json={"size": 1}, headers={"x-mode": "fast"})
    return (
        reply.status_code,
        reply.reason_phrase,
        reply.http_version,
        dict(reply.headers),
        reply.json(),
        AT_IMPORT,
    )


@app.get("/async")
async def asynchronous():
    return [(await aclient.get("/same")).json() for _ in range(2)]


@app.get("/redirect")
def redirect():
    return client.get("/", params={"status": 302, "to": "/there"}, follow_redirects=True).json()


@app.get("/upload")
def upload():
    def parts():
        yield b"one"
        yield str(time.time()).encode()

    files = {"file": ("notes.txt", io.BytesIO(b"some notes"))}
    return client.post("/", content=parts()).json(), client.post("/", files=files, data={"a": "b"}).json()


@app.get("/async-upload")
async def async_upload():
    async def parts():
        yield b"first"
        yield (await aclient.get("/inner")).content

    return (await aclient.post("/", content=parts())).json()


@app.get("/chunks")
def chunks():
    with client.stream("GET", "/?chunks=1") as reply:
        return [chunk.decode() for chunk in reply.iter_raw()]


@app.get("/abandoned")
def abandoned():
    with client.stream("GET", "/?chunks=1") as reply:
        return next(reply.iter_raw()).decode()


@app.get("/relay")
async def relay():
    async def body():
        async with aclient.stream("GET", "/?chunks=1") as reply:
            async for chunk in reply.aiter_bytes():
                yield chunk

    return StreamingResponse(body())


@app.get("/gzip")
def compressed():
    with client.stream("GET", "/?gzip=1") as reply:
        raw = b"".join(reply.iter_raw())
    return len(raw), gzip.decompress(raw).decode(), client.get("/?gzip=1").json()


@app.get("/timeout")
def timeout():
    try:
        client.get("/?delay=2", timeout=0.1)
    except http.ReadTimeout as error:
        return str(error), error.request.url.path


@app.get("/mid-body")
async def mid_body():
    got = []
    try:
        async with aclient.stream("GET", "/?chunks=1&stall=2", timeout=0.3) as reply:
            async for chunk in reply.aiter_raw():
                got.append(chunk.decode())
    except http.ReadTimeout:
        return got


@app.get("/wait-for")
async def wait_for():
    quick = await asyncio.wait_for(aclient.get("/quick"), 5)
    try:
        await asyncio.wait_for(aclient.get("/slow?delay=2"), 0.1)
    except TimeoutError:
        return quick.json()


@app.get("/retry")
async def retry():
    pause = float(os.environ["PAUSE"])
    await aclient.get("/?status=503")
    await asyncio.sleep(pause)
    await aclient.get("/?status=503")
    time.sleep(pause)
    return (await aclient.get("/")).json()


@app.get("/refused")
def refused():
    client.post(os.environ["CLOSED"], content=iter([b"never sent"]))


@app.get("/status")
def status():
    client.get("/?status=502").raise_for_status()
