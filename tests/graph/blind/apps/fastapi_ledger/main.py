import json
import os
from typing import Annotated

import jwt
import redis
from fastapi import APIRouter, Depends, FastAPI, HTTPException
from fastapi.security import OAuth2PasswordBearer
from models import Invoice, SessionLocal, User
from schemas import Batch, InvoiceIn
from sqlalchemy import func, select
from sqlalchemy.orm import Session

SECRET_KEY = os.environ["SECRET_KEY"]
app = FastAPI()
bearer = OAuth2PasswordBearer(tokenUrl="token")
store = redis.Redis()


def get_db():
    with SessionLocal() as db:
        yield db


Db = Annotated[Session, Depends(get_db)]


def current_user(token: Annotated[str, Depends(bearer)], db: Db):
    try:
        claims = jwt.decode(token, SECRET_KEY, algorithms=["HS256"])
    except jwt.PyJWTError:
        raise HTTPException(401) from None
    user = db.get(User, claims["sub"])
    if user is None:
        raise HTTPException(401)
    return user


Caller = Annotated[User, Depends(current_user)]


def require_admin(user: Caller):
    if user.role != "admin":
        raise HTTPException(403)


def restrict(filters, user):
    filters.append(Invoice.owner_id == user.id)


def narrow(filters, paid):
    if paid is not None:
        filters.append(Invoice.paid == paid)


def columns(row):
    return {c.name: getattr(row, c.name) for c in row.__table__.columns}


def scrub(data):
    for key in ("password_hash", "email"):
        data.pop(key, None)


def check_owner(problems, invoice, user):
    if invoice.owner_id != user.id:
        problems.append("not yours")


def check_open(problems, invoice):
    if invoice.paid:
        problems.append("already paid")


@app.get("/invoices")
def list_invoices(user: Caller, db: Db, paid: bool | None = None):
    filters = []
    restrict(filters, user)
    narrow(filters, paid)
    rows = db.scalars(select(Invoice).where(*filters)).all()
    return [columns(row) for row in rows]


@app.get("/total")
def total(user: Caller, db: Db):
    key = f"total:{user.id}"
    hit = store.get(key)
    if hit:
        return json.loads(hit)
    amount = db.scalar(select(func.sum(Invoice.amount)).where(Invoice.owner_id == user.id))
    store.setex(key, 60, json.dumps({"total": amount}))
    return {"total": amount}


@app.get("/invoices/{invoice_id}")
def get_invoice(invoice_id: int, user: Caller, db: Db):
    found = db.get(Invoice, invoice_id)
    if found is None or found.owner_id != user.id:
        raise HTTPException(404)
    return {"id": found.id, "title": found.title}


@app.post("/invoices")
def create_invoice(body: InvoiceIn, user: Caller, db: Db):
    db.add(Invoice(owner_id=user.id, **body.model_dump()))
    db.commit()
    return {"ok": True}


@app.post("/batches")
def create_batch(body: Batch, user: Caller, db: Db):
    for line in body.lines:
        db.add(Invoice(owner_id=user.id, title=line.label, amount=line.price, currency="EUR"))
    db.commit()
    return {"ok": True}


@app.delete("/invoices/{invoice_id}")
def delete_invoice(invoice_id: int, user: Caller, db: Db):
    invoice = db.get(Invoice, invoice_id)
    problems = []
    check_owner(problems, invoice, user)
    check_open(problems, invoice)
    if problems:
        raise HTTPException(403, problems)
    db.delete(invoice)
    db.commit()
    return {"ok": True}


@app.get("/people/{person_id}")
def profile(person_id: int, user: Caller, db: Db):
    person = db.get(User, person_id)
    data = columns(person)
    scrub(data)
    return data


admin = APIRouter(prefix="/admin", dependencies=[Depends(require_admin)])


@admin.delete("/users/{user_id}")
def remove_user(user_id: int, db: Db):
    db.delete(db.get(User, user_id))
    db.commit()
    return {"ok": True}


app.include_router(admin)
