"""The app that made the samples beside it. They stand for users' files: never record them anew."""

import datetime as dt
import random
import uuid
from decimal import Decimal

import timeless


def app(environ, start_response):
    order, placed, shelf = uuid.uuid4(), dt.datetime.now(dt.UTC), random.randrange(10)
    item = look_up(environ["PATH_INFO"])
    each = item["price"] / item["stock"][1]
    start_response("200 OK", [("content-type", "text/plain")])
    return [f"{order} {placed} {shelf} {each} {CURRENCY}".encode()]


app = timeless.record(app, service="sample", release="1.0")


@timeless.recorded
def look_up(path):
    return {"price": Decimal("12.50"), "stock": {1: 0}, "since": dt.date(2024, 2, 29), "serial": 2**70}


@timeless.recorded
def currency():
    return "EUR"


CURRENCY = currency()
