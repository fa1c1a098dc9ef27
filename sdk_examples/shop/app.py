"""The shop's API. It has one bug on purpose: `order_summary` crashes for a customer with no orders."""

import os
import secrets
import uuid
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from datetime import UTC, date, datetime, timedelta
from typing import Annotated, Any

import argon2
import httpx
import jwt
from fastapi import Depends, FastAPI, HTTPException
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel, Field
from sqlalchemy import create_engine, select
from sqlalchemy.orm import Session

import timeless
from sdk_examples.shop.models import Base, Customer, Order, Product

SECRET_KEY = os.environ.get("SHOP_SECRET_KEY") or secrets.token_hex(32)
engine = create_engine(os.environ.get("SHOP_DATABASE", "sqlite:///shop.db"))
payments = httpx.Client(base_url=os.environ.get("SHOP_PAYMENTS", "http://127.0.0.1:8099"), trust_env=False)
hasher = argon2.PasswordHasher()


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    Base.metadata.create_all(engine)
    with Session(engine) as db, db.begin():
        db.merge(Product(sku="TEA-1", title="Green tea", price_cents=1250))
    yield


app = FastAPI(lifespan=lifespan)
app = timeless.record(app)


class SignIn(BaseModel):
    email: str
    password: str


class SignUp(SignIn):
    name: str
    birth_date: date


class Purchase(BaseModel):
    sku: str
    quantity: int = Field(gt=0)
    card_number: str


def database() -> Iterator[Session]:
    with Session(engine, expire_on_commit=False) as db:
        yield db


Database = Annotated[Session, Depends(database)]


def signed_in(db: Database, bearer: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())]) -> Customer:
    try:
        claims = jwt.decode(bearer.credentials, SECRET_KEY, algorithms=["HS256"])
    except jwt.InvalidTokenError:
        raise HTTPException(401, "Sign in first") from None
    return db.get_one(Customer, int(claims["sub"]))


Caller = Annotated[Customer, Depends(signed_in)]


@app.post("/customers", status_code=201)
def sign_up(form: SignUp, db: Database) -> dict[str, Any]:
    customer = Customer(**form.model_dump(exclude={"password"}), password_hash=hasher.hash(form.password))
    db.add(customer)
    db.commit()
    return {"id": customer.id, "greeting": f"Welcome, {customer.name.split()[0]}!"}


@app.post("/sessions")
def sign_in(form: SignIn, db: Database) -> dict[str, str]:
    customer = db.scalar(select(Customer).where(Customer.email == form.email))
    try:
        if customer and hasher.verify(customer.password_hash, form.password):
            claims = {"sub": str(customer.id), "exp": datetime.now(UTC) + timedelta(hours=1)}
            return {"token": jwt.encode(claims, SECRET_KEY, algorithm="HS256")}
    except argon2.exceptions.VerifyMismatchError:
        pass
    raise HTTPException(401, "Wrong email or password")


@app.post("/orders", status_code=201)
def place_order(purchase: Purchase, customer: Caller, db: Database) -> dict[str, Any]:
    product = db.get(Product, purchase.sku)
    if product is None:
        raise HTTPException(404, "No such product")
    total = product.price_cents * purchase.quantity
    charge = {"amount": total, "card_number": purchase.card_number, "receipt_email": customer.email}
    paid = payments.post("/charges", json=charge).raise_for_status().json()
    order = Order(customer_id=customer.id, total_cents=total, charge_id=paid["id"])
    db.add(order)
    db.commit()
    return {
        "id": order.id,
        "total_cents": total,
        "placed_at": order.placed_at,
        "card": purchase.card_number[-4:],
    }


@app.get("/orders/summary")
def order_summary(customer: Caller, db: Database) -> dict[str, Any]:
    totals = db.scalars(select(Order.total_cents).where(Order.customer_id == customer.id)).all()
    return {"customer": customer.name, "orders": len(totals), "average_cents": sum(totals) // len(totals)}


@app.get("/orders/{order_id}")
def show_order(order_id: uuid.UUID, customer: Caller, db: Database) -> dict[str, Any]:
    """One of the customer's own orders."""
    order = db.get(Order, order_id)
    if order is None or order.customer_id != customer.id:
        raise HTTPException(404, "No such order")
    return {"id": order.id, "total_cents": order.total_cents, "placed_at": order.placed_at}
