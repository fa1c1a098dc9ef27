"""Routes for the edits that a replay must tell apart. UPSTREAM answers each call with a running count."""

import asyncio
import logging
import os
import time

import httpx
from fastapi import FastAPI, Response

import timeless

client = httpx.Client(base_url=os.environ["UPSTREAM"], trust_env=False)
app = timeless.record(FastAPI())
log = logging.getLogger("verdicts")


def count(path):
    return client.get(path).json()["n"]


@app.get("/report")
def report(response: Response):
    response.headers["x-kind"] = "daily"
    return {"count": count("/stock"), "at": time.time()}


@app.get("/two-calls")
def two_calls():
    count("/reserve")
    return count("/charge")


@app.get("/catch-all")
def catch_all():
    try:
        count("/optional")
    except BaseException:
        log.exception("ignored")
    return "fine"


def share(total, parts):
    return total / parts


@app.get("/crash")
def crash():
    parts = count("/parts") * 0
    return share(10, parts)


@app.get("/retry")
def retry():
    for _ in range(2):
        count("/flaky")
        time.sleep(float(os.environ.get("PAUSE", 0.01)))
    return "done"


@app.get("/retry-async")
async def retry_async():
    await asyncio.sleep(float(os.environ.get("PAUSE", 0.01)))
    return "done"


@app.get("/set")
def from_set():
    return list({f"tag{number}" for number in range(30)})


@app.get("/zone")
def zone():
    return time.strftime("%H:%M %z")
