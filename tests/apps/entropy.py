"""Every usual way to read the clock or draw entropy, most of them bound before `record`."""

import dataclasses
import datetime as dt
import logging
import os
import pickle
import random
import secrets
import time
import uuid
from datetime import datetime
from os import urandom
from random import choice, gauss, getrandbits, uniform
from random import random as bare_random
from time import monotonic, perf_counter
from time import time as now
from uuid import uuid4

from fastapi import FastAPI
from pydantic import BaseModel, Field

import timeless

log = logging.getLogger("app")
logging.basicConfig(level=logging.INFO, filename="app.log")
SHARED = random.Random()
SEEDED = random.Random(7)


class Model(BaseModel):
    at: datetime = Field(default_factory=datetime.now)
    id: uuid.UUID = Field(default_factory=uuid4)


@dataclasses.dataclass
class Data:
    at: datetime = dataclasses.field(default_factory=datetime.utcnow)
    tick: float = dataclasses.field(default_factory=time.monotonic)
    luck: float = dataclasses.field(default_factory=random.random)


class Early:
    clock = time.perf_counter


def with_default(clock=time.monotonic):
    return clock()


def shuffled():
    items = list(range(20))
    random.shuffle(items)
    return items


app = timeless.record(FastAPI())
STARTED = time.time(), uuid4()


class Late:
    clock = time.monotonic


READS = {
    "time": lambda: (time.time(), time.time_ns(), now(), time.clock_gettime(time.CLOCK_REALTIME)),
    "datetime": lambda: (
        datetime.now(),
        datetime.now(dt.UTC),
        datetime.utcnow(),
        datetime.today(),
        dt.date.today(),
    ),
    "struct": lambda: (time.gmtime(), time.localtime(), time.strftime("%c %Z"), time.ctime(), time.asctime()),
    "zone": lambda: datetime.now().astimezone(),
    "counters": lambda: (
        monotonic(),
        perf_counter(),
        time.monotonic_ns(),
        time.perf_counter_ns(),
        time.process_time(),
    ),
    "defaults": lambda: (Model(), Data(), Early().clock(), Late().clock(), with_default()),
    "start-up": lambda: STARTED,
    "random": lambda: (random.random(), bare_random(), uniform(1, 2), random.randint(1, 9), getrandbits(100)),
    "sequences": lambda: (
        choice([1, 2, 3]),
        choice("abc"),
        random.choices("abcdef", k=3),
        random.sample(range(99), 3),
    ),
    "more": lambda: (
        shuffled(),
        random.choices([1, 2], [1, 9], k=5),
        random.randbytes(4),
        random.expovariate(2),
    ),
    "gauss": lambda: gauss(0, 1),
    "instances": lambda: (
        random.Random().random(),
        SHARED.random(),
        SEEDED.randrange(10**6),
        random.Random(3).random(),
    ),
    "system": lambda: (
        random.SystemRandom().random(),
        random.SystemRandom().randint(0, 50),
        secrets.choice([1, 2]),
    ),
    "secrets": lambda: (
        secrets.token_hex(),
        secrets.token_urlsafe(),
        secrets.randbelow(10**6),
        secrets.randbits(64),
    ),
    "urandom": lambda: (os.urandom(8).hex(), urandom(3).hex()),
    "uuid": lambda: [
        getattr(uuid, name)() for name in ("uuid1", "uuid4", "uuid6", "uuid7", "uuid8") if hasattr(uuid, name)
    ],
    "named": lambda: (uuid4(), uuid.uuid3(uuid.NAMESPACE_DNS, "a"), uuid.uuid5(uuid.NAMESPACE_DNS, "a")),
    "pickle": lambda: pickle.loads(pickle.dumps([time.monotonic, os.urandom, uuid4]))[0](),
}


@app.get("/read/{name}")
def read(name: str):
    return repr(READS[name]())


@app.get("/order")
def place_order():
    began = time.time()
    order_id = uuid4()
    luck = random.random()
    time.sleep(0.002)
    ended = datetime.now()
    return began, order_id, luck, ended
