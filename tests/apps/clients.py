"""Calls services through the usual clients."""

import asyncio
import io
import os
import smtplib
import socket
import subprocess
import urllib.error
import urllib.request
from email.message import EmailMessage
from email.utils import make_msgid

import aiohttp
import boto3
import redis
import requests
import urllib3
from cachelib import SimpleCache
from fastapi import FastAPI

import timeless

UPSTREAM, CLOSED = os.environ["UPSTREAM"], os.environ["CLOSED"]
cache = redis.Redis(port=int(os.environ["REDIS_PORT"]), host="127.0.0.1")
cache.ping()
acache = redis.asyncio.Redis(port=int(os.environ["REDIS_PORT"]), host="127.0.0.1", decode_responses=True)
session, local = requests.Session(), SimpleCache()
s3 = boto3.client("s3", endpoint_url=UPSTREAM)
app = timeless.record(FastAPI())


@app.post("/requests")
def with_requests(email: str):
    posted = session.post(f"{UPSTREAM}/things?gzip=1", json={"to": email}, auth=("shop", os.environ["SERVICE_TOKEN"]))
    moved = session.get(f"{UPSTREAM}/old", params={"status": 302, "to": "/new"})
    uploaded = session.post(UPSTREAM, data=iter([b"one ", email.encode()]))
    form = session.post(UPSTREAM, files={"file": io.BytesIO(b"text")}, headers={"x-kind": "a"})
    return [posted.json(), moved.json(), len(moved.history), uploaded.json(), form.reason]


@app.post("/requests-stream")
def streamed():
    chunks = list(session.get(f"{UPSTREAM}/?chunks=1", stream=True).iter_content(None))
    with session.get(f"{UPSTREAM}/?chunks=1", stream=True) as abandoned:
        return [chunks, abandoned.raw.read(4)]


@app.post("/requests-failing")
def failing():
    errors = []
    for url in (CLOSED, f"{UPSTREAM}/?delay=1", f"{UPSTREAM}/?chunks=1&stall=1"):
        try:
            requests.get(url, timeout=0.2)
        except requests.RequestException as error:
            errors.append(f"{type(error).__name__}: {error}")
    return errors


@app.post("/urllib3")
def with_urllib3():
    retries = urllib3.Retry(2, status_forcelist=[503], raise_on_status=False, backoff_factor=0.01)
    return urllib3.request("GET", f"{UPSTREAM}/busy?status=503", retries=retries).json()


@app.post("/urllib")
def with_urllib():
    said = [urllib.request.urlopen(f"{UPSTREAM}/form?chunks=1", b"size=2").read()]
    for url in (f"{UPSTREAM}/?status=404", CLOSED):
        try:
            urllib.request.urlopen(url)
        except urllib.error.URLError as error:
            said.append([str(error), error.read() if hasattr(error, "read") else type(error.reason).__name__])
    return said


@app.post("/boto3")
def with_boto3(email: str):
    s3.put_object(Bucket="letters", Key="first.txt", Body=f"to {email}".encode())
    link = s3.generate_presigned_url("get_object", {"Bucket": "letters", "Key": "first.txt"})
    return [s3.get_object(Bucket="letters", Key="first.txt")["Body"].read(), link]


@app.post("/aiohttp")
async def with_aiohttp(email: str):
    async def upload():
        yield b"first"
        yield b"second"

    async with aiohttp.ClientSession(UPSTREAM) as client:
        replies = await asyncio.gather(
            client.post("/a?gzip=1", json={"to": email}),
            client.get("/b?status=302&to=/c"),
            client.post("/d", data=upload()),
        )
        said = [await reply.json() for reply in replies]
        async with client.get("/e?chunks=1") as reply:
            return [said, replies[0].headers["content-encoding"], [part async for part in reply.content.iter_any()]]


@app.post("/aiohttp-failing")
async def aiohttp_failing():
    errors = []
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(0.2), raise_for_status=True) as client:
        for url in (CLOSED, f"{UPSTREAM}/?delay=1", f"{UPSTREAM}/?chunks=1&stall=1", f"{UPSTREAM}/?status=500"):
            try:
                await (await client.get(url)).read()
            except (aiohttp.ClientError, TimeoutError) as error:
                errors.append(f"{type(error).__name__}: {error}")
    return errors


@app.post("/smtplib")
def with_smtplib(email: str, full_name: str):
    message = EmailMessage()
    message["From"], message["To"] = "shop@shop.test", f"{full_name} <{email}>"
    message["Message-ID"] = make_msgid(domain="shop.test")
    message["Subject"] = f"Grüße, {full_name}"
    message.set_content(f"Dear {full_name}, " + "très bien " * 30, cte="base64")
    message.add_alternative(f"<p>Dear {full_name}</p>", subtype="html")
    with smtplib.SMTP("127.0.0.1", int(os.environ["MAIL_PORT"]), "localhost") as server:
        server.send_message(message)
        try:
            server.sendmail("shop@shop.test", "nobody@shop.test", "Subject: Hello\n\nthere")
        except smtplib.SMTPRecipientsRefused as error:
            return list(error.recipients.values())


@app.post("/redis")
def with_redis(email: str, full_name: str, otp: str):
    cache.hset("user:7", mapping={"name": full_name, "email": email, "visits": 1})
    cache.set("otp:7", otp, ex=60)
    with cache.pipeline() as pipe:
        pipe.watch("user:7")
        visits = int(pipe.hget("user:7", "visits"))
        pipe.multi()
        results = pipe.hset("user:7", "visits", visits + 1).incr("user:7").execute(raise_on_error=False)
        again = pipe.hget("user:7", "visits").execute()
    with cache.lock("turn"):
        return [results[0], type(results[1]).__name__, again]


@app.post("/redis-async")
async def with_async_redis():
    async with acache.pipeline(transaction=False) as pipe:
        user, code = await pipe.hgetall("user:7").get("otp:7").execute()
    return [user, code, await acache.hget("user:7", "name"), await acache.incr("count")]


@app.post("/redis-read")
def read_redis():
    return [cache.hmget("user:7", "name", "visits"), cache.hgetall("user:7"), cache.mget("otp:7", "absent")]


@app.post("/cachelib")
def with_cachelib():
    local.set("count", (local.get("count") or 0) + 1)
    return local.get("count")


@app.post("/socket")
def with_socket():
    with socket.create_connection(("127.0.0.1", int(os.environ["REDIS_PORT"]))) as raw:
        raw.sendall(b"PING\r\n")
        return raw.recv(5)


@app.post("/subprocess")
def with_subprocess():
    return subprocess.check_output(["echo", "hello"])
