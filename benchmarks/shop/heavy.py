"""Requests that are large in one way each: `python heavy.py bare|timeless SCENE SIZE [AT_ONCE]`.

Prints the CPU seconds, the growth of peak memory in MB, and the flights that are incomplete.
"""

import asyncio
import json
import resource
import sqlite3
import sys
import time

import timeless

database = sqlite3.connect(":memory:")
ROWS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?) SELECT i AS id, {} FROM n"
PEOPLE = "'person' || i || '@larkmoor.net' AS email, 'Order number ' || i AS title"
CHUNK = b"many plain words " * 3855


async def app(scope, receive, send):
    scene, size = scope["path"][1:], int(scope["query_string"])
    while scene in ("upload", "body") and (await receive())["more_body"]:
        pass
    if scene == "rows":
        for _ in database.execute(ROWS.format(PEOPLE), [size]):
            pass
    for number in range(size if scene == "calls" else 0):
        database.execute("SELECT ? AS id", [number]).fetchall()
    await send({"type": "http.response.start", "status": 200, "headers": []})
    for _ in range({"download": size // len(CHUNK), "stream": size}.get(scene, 0)):
        await send(
            {
                "type": "http.response.body",
                "body": b"data: 1\n\n" if scene == "stream" else CHUNK + b" ",
                "more_body": True,
            }
        )
        await asyncio.sleep(0)
    await send({"type": "http.response.body"})


async def request(app, scene, size, body):
    left = size // len(CHUNK) if scene == "upload" else 0

    async def receive():
        nonlocal left
        await asyncio.sleep(0)
        left -= 1
        return {"type": "http.request", "body": body or CHUNK + b" ", "more_body": left > 0}

    async def send(message):
        pass

    headers = [(b"authorization", b"Bearer planted-bearer-7f3a9c1e5b")]
    scope = {"type": "http", "method": "POST", "path": f"/{scene}", "query_string": b"%d" % size, "headers": headers}
    await app(scope, receive, send)


def peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


async def main(tool, scene, size, at_once="1"):
    served, size = timeless.record(app, max_per_second=10**6) if tool == "timeless" else app, int(size)
    items = (json.dumps({"id": n, "email": f"person{n}@larkmoor.net", "title": f"Order {n}"}) for n in range(size))
    body = f"[{','.join(items)}]".encode() if scene == "body" else b""
    for _ in range(2000 if scene == "requests" else 3):
        await request(served, "calls", 1, b"")
    timeless.flush()
    began, before = time.process_time(), peak()
    for number in range(size if scene == "requests" else 0):
        await request(served, "calls", 1, b"")
        if number % 100 == 0:
            timeless.flush()
    await asyncio.gather(*(request(served, scene, size, body) for _ in range(int(at_once))))
    assert timeless.flush(120)
    print(time.process_time() - began, peak() - before, timeless.stats()["incomplete"])


asyncio.run(main(*sys.argv[1:]))
