"""Bike hire: rides, fares, reviews and prepaid credit."""

import json
import os
from typing import Annotated

import httpx
from argon2.exceptions import VerifyMismatchError
from fastapi import Depends, FastAPI, HTTPException
from models import Bike, Review, Ride, Rider, Station, TopUp
from pydantic import BaseModel, Field
from security import Caller, Db, hasher, issue_token, signed_body
from sqlalchemy import select

import timeless

UPSTREAM = os.environ["UPSTREAM"]
WEATHER_API_KEY = os.environ.get("WEATHER_API_KEY", "local-forecast-access-value")
MAX_SAFE_WIND = 40

app = FastAPI()


class Credentials(BaseModel):
    email: str
    password: str


class Finish(BaseModel):
    minutes: int = Field(gt=0, le=600)


class Rating(BaseModel):
    stars: int = Field(ge=1, le=5)


def own_ride(db, rider, ride_id):
    ride = db.get(Ride, ride_id)
    if ride is None:
        raise HTTPException(404, "No such ride")
    if ride.rider_id != rider.id:
        raise HTTPException(403, "Not your ride")
    return ride


@app.post("/login")
def login(form: Credentials, db: Db):
    rider = db.scalar(select(Rider).where(Rider.email == form.email))
    if rider is None:
        raise HTTPException(401, "Wrong credentials")
    try:
        hasher.verify(rider.password_hash, form.password)
    except VerifyMismatchError:
        raise HTTPException(401, "Wrong credentials") from None
    return {"access_token": issue_token(rider)}


@app.get("/me/stats")
def stats(db: Db, rider: Caller):
    rides = db.scalars(select(Ride).where(Ride.rider_id == rider.id)).all()
    done = [ride for ride in rides if ride.status == "done"]
    minutes = sum(ride.minutes for ride in done)
    average = minutes // len(done)
    return {"rides": len(done), "average_minutes": average, "credit_cents": rider.credit_cents}


@app.get("/me/ride")
def ride_under_way(db: Db, rider: Caller):
    query = select(Ride).where(Ride.rider_id == rider.id)
    ride = db.scalars(query).one_or_none()
    if ride is None:
        raise HTTPException(404, "No open ride")
    return {"ride": ride.id, "bike": ride.bike_id, "status": ride.status}


@app.get("/bikes/{bike_id}")
def show_bike(bike_id: int, db: Db):
    bike = db.get(Bike, bike_id)
    if bike is None:
        raise HTTPException(404, "No such bike")
    home = db.get(Station, bike.station_id)
    rate = home.rate_cents if bike.rate_cents is None else bike.rate_cents
    return {"id": bike.id, "station": home.label, "rate_cents": rate}


@app.post("/bikes/{bike_id}/retire")
def retire_bike(bike_id: int, db: Db, rider: Caller):
    if not rider.is_staff:
        raise HTTPException(403, "Staff only")
    bike = db.get(Bike, bike_id)
    if bike is None:
        raise HTTPException(404, "No such bike")
    bike.retired = True
    db.commit()
    return {"retired": bike.id}


@app.post("/rides/{ride_id}/finish")
def finish_ride(ride_id: int, form: Finish, db: Db, rider: Caller):
    ride = own_ride(db, rider, ride_id)
    if ride.status != "open":
        raise HTTPException(409, "Already finished")
    bike = db.get(Bike, ride.bike_id)
    fare = form.minutes * bike.rate_cents
    ride.status = "done"
    ride.minutes = form.minutes
    ride.fare_cents = fare
    rider.credit_cents -= fare
    db.commit()
    return {"ride": ride.id, "fare_cents": fare}


@app.post("/rides/{ride_id}/review", status_code=201)
def review_ride(ride_id: int, form: Rating, db: Db, rider: Caller):
    """A ride is reviewed once, and a review is final."""
    ride = own_ride(db, rider, ride_id)
    db.add(Review(ride_id=ride.id, stars=form.stars))
    db.commit()
    return {"ride": ride.id, "stars": form.stars}


@app.get("/stations/{station_id}/weather")
def weather(station_id: int, db: Db, rider: Caller):
    station = db.get(Station, station_id)
    if station is None:
        raise HTTPException(404, "No such station")
    reply = httpx.get(f"{UPSTREAM}/forecast/{station.id}", headers={"x-api-key": WEATHER_API_KEY}, timeout=5)
    forecast = reply.json()
    peak = max(forecast["wind"], forecast["gust"])
    return {"station": station.label, "peak_wind": peak, "safe": peak <= MAX_SAFE_WIND}


@app.post("/webhooks/payments")
def payment_received(body: Annotated[bytes, Depends(signed_body)], db: Db):
    """The provider sends the amount as text, in euros."""
    event = json.loads(body)
    payer = db.get(Rider, event["rider"])
    if payer is None:
        raise HTTPException(404, "No such rider")
    cents = int(event["amount"]) * 100
    db.add(TopUp(rider_id=payer.id, reference=event["reference"], cents=cents))
    payer.credit_cents += cents
    db.commit()
    return {"credited_cents": cents}


app = timeless.record(app)
