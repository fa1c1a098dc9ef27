"""Tasks, pools and threads. UPSTREAM answers each call with a running count, so no two answers are alike."""

import asyncio
import concurrent.futures
import contextvars
import os
import random
import threading
import time
import uuid

import anyio
import httpx
from fastapi import BackgroundTasks, FastAPI, Request
from starlette.middleware.base import BaseHTTPMiddleware

import timeless

client = httpx.Client(base_url=os.environ["UPSTREAM"], trust_env=False)
aclient = httpx.AsyncClient(base_url=os.environ["UPSTREAM"], trust_env=False)
pool = concurrent.futures.ThreadPoolExecutor(4)
tasks, jobs = set(), None
app = timeless.record(FastAPI())


async def stamp(request, call_next):
    response = await call_next(request)
    response.headers["x-stamp"] = str(uuid.uuid4())
    return response


app.add_middleware(BaseHTTPMiddleware, dispatch=stamp)


def fetch(path="/same", delay=0.0):
    return client.get(path, params={"delay": delay}).json()["n"], random.random()


async def afetch(path="/same", delay=0.0):
    return (await aclient.get(path, params={"delay": delay})).json()["n"], random.random()


def keep(coroutine):
    tasks.add(task := asyncio.create_task(coroutine))
    task.add_done_callback(tasks.discard)


@app.post("/mixed")
async def mixed(request: Request):
    mine = (await request.body()).decode()
    finished = []

    async def one():
        finished.append(await afetch(f"/{mine}", random.choice([0, 0.03, 0.06])))

    threaded = asyncio.to_thread(fetch, f"/{mine}")
    pooled = asyncio.get_running_loop().run_in_executor(pool, fetch, f"/{mine}")
    results = await asyncio.gather(one(), one(), one(), threaded, pooled)
    return mine, sorted(finished), results, time.time()


@app.get("/same-call")
async def same_call():
    return await asyncio.gather(*(afetch() for _ in range(4)))


@app.get("/first-wins")
async def first_wins():
    racing = [asyncio.create_task(afetch(f"/{delay}", delay)) for delay in (0.6, 0.05, 0.4)]
    done, pending = await asyncio.wait(racing, return_when=asyncio.FIRST_COMPLETED)
    for task in pending:
        task.cancel()
    return [task.result() for task in done]


@app.get("/as-completed")
async def as_completed():
    async def slow(delay):
        await afetch()
        return delay, await afetch("/", delay)

    return [await each for each in asyncio.as_completed([slow(delay) for delay in (0.3, 0.0, 0.45, 0.15)])]


@app.get("/hedged")
async def hedged():
    first = asyncio.create_task(afetch("/first", 0.3))
    done, _ = await asyncio.wait([first], timeout=0.05)
    return len(done), await afetch("/second", 0.5), await first


@app.get("/groups")
async def groups():
    found = []

    async def add(delay):
        found.append(await afetch("/", delay))

    async with asyncio.TaskGroup() as group:
        group.create_task(add(0.15))
        group.create_task(add(0), context=contextvars.copy_context())
    async with anyio.create_task_group() as group:
        group.start_soon(add, 0.15)
        group.start_soon(add, 0)
    return found


@app.get("/pool")
def pooled():
    futures = [pool.submit(fetch, "/", delay) for delay in (0.3, 0.0, 0.15)]
    order = [future.result() for future in concurrent.futures.as_completed(futures)]
    copied = [pool.submit(contextvars.copy_context().run, fetch) for _ in range(3)]
    return order, [future.result() for future in copied], list(pool.map(fetch, ["/a", "/b"]))


@app.get("/pool-first")
def pool_first():
    futures = {pool.submit(fetch, "/", delay) for delay in (0.5, 0.0, 0.6)}
    done, pending = concurrent.futures.wait(futures, return_when="FIRST_COMPLETED")
    try:
        list(concurrent.futures.as_completed(pending, timeout=0.01))
    except TimeoutError as error:
        concurrent.futures.wait(pending)
        return [future.result() for future in done], str(error)


@app.get("/pool-timeout")
def pool_timeout():
    with concurrent.futures.ThreadPoolExecutor(1) as own:
        try:
            return own.submit(fetch, "/", 0.3).result(timeout=0.05)
        except TimeoutError:
            return "too slow"


@app.get("/thread-timeout")
async def thread_timeout():
    try:
        return await asyncio.wait_for(asyncio.to_thread(fetch, "/", 0.4), 0.05)
    except TimeoutError:
        return "too slow"


@app.get("/thread")
def thread():
    found = []
    own = threading.Thread(target=lambda: found.append(fetch()))
    own.start()
    own.join()
    return found


@app.get("/background")
def background(later: BackgroundTasks):
    later.add_task(fetch, "/after-the-response")
    return "queued"


@app.get("/forgotten")
async def forgotten():
    keep(afetch("/fire-and-forget", 0.1))
    return "started"


async def work():
    while True:
        await afetch(f"/{await jobs.get()}")


@app.get("/enqueue/{job}")
async def enqueue(job: str):
    global jobs
    if jobs is None:
        jobs = asyncio.Queue()
        keep(work())
    mine = await asyncio.create_task(afetch("/own"))
    asyncio.get_running_loop().call_later(0.2, jobs.put_nowait, job, context=contextvars.Context())
    return mine
