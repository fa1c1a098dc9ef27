"""Does with personal data and secrets what ordinary apps do. It spells out two planted values only."""

import base64
import gzip
import hashlib
import hmac
import html
import json
import os
import random
import secrets
import string
import uuid
from contextlib import asynccontextmanager
from datetime import date, datetime
from pathlib import Path
from typing import Annotated
from urllib.parse import quote, urlencode

import argon2
import httpx
import jwt
from fastapi import Body, Cookie, Depends, FastAPI, Form, Header, HTTPException, Request, UploadFile
from fastapi.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from fastapi.security import HTTPBasic, HTTPBasicCredentials
from pydantic import BaseModel, EmailStr, Field
from sqlalchemy import JSON, create_engine, func, select, text
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

import timeless

SECRET_KEY, API_KEY, UPSTREAM = (os.environ[name] for name in ("SECRET_KEY", "API_KEY", "UPSTREAM"))
BILLING_TOKEN, BILLING_PASSWORD = os.environ["BILLING_TOKEN"], os.environ["BILLING_PASSWORD"]
CODENAME = timeless.sensitive(os.environ["CODENAME"])
VAULT = timeless.sensitive(json.loads(os.environ["VAULT"]))
hasher = argon2.PasswordHasher(time_cost=1, memory_cost=8, parallelism=1)
engine = create_engine("sqlite:///people.db")
http = httpx.Client(base_url=UPSTREAM, trust_env=False)
state, SEEDED = {}, "xyzzy9"


class Base(DeclarativeBase):
    pass


class User(Base):
    __tablename__ = "users"
    id: Mapped[int] = mapped_column(primary_key=True)
    email: Mapped[str] = mapped_column(unique=True)
    username: Mapped[str]
    name: Mapped[str]
    role: Mapped[str]
    password_hash: Mapped[str]
    birth_date: Mapped[date | None]
    profile: Mapped[dict] = mapped_column(JSON)
    remark: Mapped[str]


class Issued(Base):
    __tablename__ = "issued"
    purpose: Mapped[str] = mapped_column(primary_key=True)
    code: Mapped[str]


class Product(Base):
    __tablename__ = "products"
    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]


Base.metadata.create_all(engine)


@timeless.recorded
def fetch_grant():
    return json.loads(Path("grant.json").read_text())


@asynccontextmanager
async def lifespan(app):
    state["grant"] = fetch_grant()["access_token"]
    yield


app = timeless.record(FastAPI(lifespan=lifespan), redact=["shoe_size", r"re:MBR-\d{6}", "!support_email"])


def session():
    with Session(engine) as db:
        yield db


Db, Json = Annotated[Session, Depends(session)], Annotated[dict, Body()]


def sha256(value):
    return hashlib.sha256(value.encode()).hexdigest()


def signature(value):
    return hmac.new(SECRET_KEY.encode(), value.encode(), "sha256").hexdigest()


class SignUp(BaseModel):
    email: EmailStr
    username: str
    name: str
    password: str = Field(min_length=8)
    role: str = "member"
    birth_date: date | None = None
    profile: dict = {}
    remark: str = ""


@app.post("/users")
def sign_up(form: SignUp, db: Db, catch: bool = False):
    user = User(**form.model_dump(exclude={"password"}), password_hash=hasher.hash(form.password))
    user.email = user.email.lower()
    db.add(user)
    try:
        db.commit()
    except IntegrityError as error:
        if not catch:
            raise
        raise HTTPException(409, str(error)) from None
    return {"id": user.id, "email": user.email, "name": user.name}


@app.post("/login")
def login(username: Annotated[str, Form()], password: Annotated[str, Form()], db: Db):
    user = db.scalar(select(User).where(User.email == username.lower()))
    try:
        hasher.verify(user.password_hash, password)
    except argon2.exceptions.VerifyMismatchError:
        raise HTTPException(401, "that is not the correct password for this account") from None
    claims = {"sub": str(user.id), "email": user.email, "name": user.name}
    return {"access_token": jwt.encode(claims, SECRET_KEY, "HS256"), "token_type": "bearer"}


@app.get("/me")
def me(authorization: Annotated[str, Header()], db: Db):
    claims = jwt.decode(authorization.removeprefix("Bearer "), SECRET_KEY, ["HS256"])
    user = db.get(User, int(claims["sub"]))
    return {"who": claims["name"], "login": user.username, "may_delete": user.role == "admin"}


@app.get("/basic")
def basic(given: Annotated[HTTPBasicCredentials, Depends(HTTPBasic())], db: Db):
    user = db.scalar(select(User).where(User.username == given.username))
    return {"ok": hasher.verify(user.password_hash, given.password), "hello": given.username}


def age(born):
    today = date.today()
    return today.year - born.year - ((today.month, today.day) < (born.month, born.day))


VIEWS = {
    "plain": lambda user: [user.name, user.email, user.profile],
    "lower": lambda user: user.name.lower(),
    "upper": lambda user: [user.name.upper(), user.email.upper()],
    "title": lambda user: user.email.split("@")[0].replace(".", " ").title(),
    "split": lambda user: [user.name.split(), user.email.split("@")],
    "slug": lambda user: user.name.lower().replace(" ", "-").replace("'", ""),
    "joined": lambda user: user.name.replace(" ", ""),
    "handle": lambda user: f"{user.name.split()[0].lower()}_{user.id}",
    "initials": lambda user: "".join(word[0] for word in user.name.split()),
    "short": lambda user: f"{user.name.split()[0]} {user.name.split()[-1][0]}.",
    "starred": lambda user: f"{user.email[0]}***@{user.email.split('@')[1]}",
    "cut": lambda user: user.name[:11] + "…",
    "mailbox": lambda user: f"{user.name} <{user.email}>",
    "length": lambda user: [len(user.name), len(user.email.encode())],
    "age": lambda user: [age(user.birth_date), age(user.birth_date) >= 18],
    "born": lambda user: [
        user.birth_date,
        user.birth_date.strftime("%d/%m/%Y"),
        f"{user.birth_date:%B %d, %Y}",
    ],
    "gravatar": lambda user: f"https://avatars.test/{hashlib.md5(user.email.encode()).hexdigest()}",
    "digests": lambda user: [sha256(user.email), hashlib.sha1(user.email.encode()).hexdigest()],
    "encoded": lambda user: [base64.b64encode(user.email.encode()).decode(), user.email.encode().hex()],
    "link": lambda user: f"/find?{urlencode({'q': user.name})}&next={quote(user.email)}",
    "ascii": lambda user: json.dumps({"text": user.name}),
    "repr": lambda user: repr(user.name),
    "uuid5": lambda user: uuid.uuid5(uuid.NAMESPACE_URL, user.email),
    "hash": lambda user: user.password_hash.split("$")[-1][:6] + "*" * 20,
    "page": lambda user: HTMLResponse(f"<h1 title='{html.escape(user.name)}'>{html.escape(user.email)}</h1>"),
    "csv": lambda user: PlainTextResponse(f"id,who,where\r\n{user.id},{user.name},{user.email}\r\n"),
    "redirect": lambda user: RedirectResponse(f"/welcome/{user.name}?from={user.email}"),
    "gzip": lambda user: Response(
        gzip.compress(json.dumps([user.name, user.email]).encode(), mtime=0),
        headers={"content-encoding": "gzip"},
        media_type="application/json",
    ),
    "binary": lambda user: Response(b"\x89PNG\0\xff" + user.name.encode("utf-16"), media_type="image/png"),
    "crash": lambda user: int(user.name),
    "missing": lambda user: {}[user.email],
    "login": lambda user: (user.name[0] + user.name.split()[-1]).lower(),
    "dotted": lambda user: ".".join(user.name.casefold().split()),
    "surname": lambda user: user.name.split()[-1].upper() + ", " + user.name.split()[0],
    "ends": lambda user: f"{user.email[:2]}***{user.email.split('@')[0][-1]}@{user.email.split('@')[1]}",
    "cursor": lambda user: base64.urlsafe_b64encode(json.dumps([user.name, user.id]).encode()).decode(),
    "keys": lambda user: {f"by {user.name}": 1, user.name.replace(" ", "_"): 2},
    "xml": lambda user: Response(f"<p><who>{html.escape(user.name)}</who></p>", media_type="text/xml"),
    "download": lambda user: Response(headers={"content-disposition": f"attachment; filename={user.username}.csv"}),
    "keyed": lambda user: {"token": hashlib.sha3_256(SECRET_KEY.encode()).hexdigest()[:43], "seen": len(user.remark)},
    "alias": lambda user: {"email": f"u{user.id * 7919}@relay{user.id * 31}.net"},
    "salted": lambda user: "em-" + sha256(user.email.replace(".", "", 1) + SECRET_KEY),
    "composed": lambda user: hashlib.md5(f"{user.id}/{user.name}/{user.email}".encode()).hexdigest(),
    "marked": lambda user: f"noted: {timeless.sensitive(user.remark)}",
    "computed": lambda user: timeless.sensitive(f"{user.id * 7919:08d}-{user.remark[::-1]}"),
}


@app.get("/users/{number}/{view}")
def view(number: int, view: str, db: Db):
    user, first = db.get(User, number), db.get(User, 1)
    return VIEWS[view](user or first)


@app.get("/users")
def listing(db: Db, q: str = "", after: str = "", limit: int = 20):
    query = select(User).where(User.name.ilike(f"%{q}%"), User.email > after).order_by(User.name).limit(limit)
    users = db.scalars(query).all()
    return {"items": [{"who": user.name} for user in users], "next": users[-1].email}


@app.get("/by-email/{email}")
def by_email(email: str, db: Db):
    return db.scalar(select(User.id).where(func.lower(User.email) == email.lower()))


@app.get("/directory")
def directory(db: Db):
    return {user.email: user.id for user in db.scalars(select(User))}


@app.get("/concatenated")
def concatenated(db: Db):
    return db.scalars(select(User.name + " / " + User.username).where(User.id == 1)).all()


@app.post("/literal")
def literal(body: Json, db: Db):
    name = body["full_name"].replace("'", "''")
    return db.scalar(text(f"SELECT count(*) FROM users WHERE name = '{name}' OR email = '{body['to']}'"))


@app.post("/products")
def add_product(body: Json, db: Db):
    db.add(Product(name=body["title"]))
    db.commit()
    return db.scalars(select(Product.name)).all()


DRAWS = {
    "padded": lambda: f"{secrets.randbelow(10**6):06d}",
    "offset": lambda: str(secrets.randbelow(900_000) + 100_000),
    "digits": lambda: "".join(secrets.choice(string.digits) for _ in range(8)),
    "letters": lambda: "".join(secrets.choice(string.ascii_uppercase + string.digits) for _ in range(10)),
    "randint": lambda: str(random.randint(100_000, 999_999)),
    "bits": lambda: str(random.getrandbits(64)),
    "bitshex": lambda: f"{random.getrandbits(128):032x}",
    "randbytes": lambda: random.randbytes(16).hex(),
    "systemhex": lambda: f"{secrets.randbits(128):032x}",
    "choices": lambda: "".join(random.choices(string.digits, k=8)),
    "hex": lambda: secrets.token_hex(16),
    "urlsafe": lambda: secrets.token_urlsafe(32),
    "urandom": lambda: base64.b32encode(os.urandom(20)).decode(),
    "uuid": lambda: str(uuid.uuid4()),
    "uuidcut": lambda: str(uuid.uuid4())[:30],
    "uuidhex": lambda: uuid.uuid4().hex,
}


@app.post("/issue/{kind}")
def issue(kind: str, db: Db, hashed: bool = False):
    code = DRAWS[kind]()
    db.merge(Issued(purpose=kind, code=sha256(code) if hashed else code))
    db.commit()
    http.post("/sms", json={"text": f"Use {code} to sign in"})
    return {"token": code} if hashed else {"code": code}


@app.post("/verify/{kind}")
def verify(kind: str, body: Json, db: Db):
    stored = db.get(Issued, kind).code
    given = sha256(body["token"]) if "token" in body else body["code"]
    return {"equal": stored == given, "same": hmac.compare_digest(stored, given)}


@app.post("/session")
def open_session(body: Json, response: Response):
    value = f"{body['username']}:{int(datetime.now().timestamp())}:{secrets.token_hex(8)}"
    response.set_cookie("session", f"{value}:{signature(value)}", httponly=True)
    response.set_cookie("csrftoken", secrets.token_urlsafe(24))
    response.set_cookie("theme", "dark")


@app.get("/session")
def read_session(session: Annotated[str, Cookie()], theme: Annotated[str, Cookie()]):
    value, _, signed = session.rpartition(":")
    login, issued, _ = value.split(":")
    fresh = datetime.now().timestamp() - int(issued) < 3600
    return [hmac.compare_digest(signed, signature(value)), login, fresh, theme == "dark"]


@app.get("/remember")
def remember(remember: Annotated[str, Cookie()], db: Db):
    number, login, series = remember.split("|")
    return [db.get(User, int(number)).username == login, db.get(Issued, series) is None]


@app.post("/check/{kind}")
def check(kind: str, body: Json, db: Db):
    return db.get(Issued, kind).code == body["code"]


@app.get("/by-start")
def by_start(x_api_key: Annotated[str, Header()], db: Db):
    return db.scalar(text("SELECT count(*) FROM (SELECT '' AS api_key) WHERE api_key = :a"), {"a": x_api_key[:8]})


@app.get("/key/{how}")
def keyed(how: str, x_api_key: Annotated[str, Header()]):
    if not (x_api_key == API_KEY if how == "equal" else hmac.compare_digest(x_api_key, API_KEY)):
        raise HTTPException(403)
    return "let in"


CALLS = {
    "bearer": lambda: http.get("/bill", headers={"authorization": f"Bearer {BILLING_TOKEN}"}),
    "basic": lambda: http.get("/bill", auth=("shop", BILLING_PASSWORD)),
    "query": lambda: http.get("/bill", params={"api_key": BILLING_TOKEN}),
    "form": lambda: http.post("/bill", data={"client_secret": BILLING_PASSWORD, "scope": "all"}),
    "grant": lambda: http.get("/bill", headers={"x-grant": state["grant"]}),
}


@app.get("/call/{how}")
def call(how: str):
    return CALLS[how]().status_code


@app.post("/relay")
def relay(body: Json):
    return http.post("/crm", params={"gzip": 1, "with": json.dumps(body)}, json=body).json()


@app.post("/echo")
def echo(body: Json):
    return {"said": " | ".join(map(str, body.values()))}


@app.post("/pay")
def pay(body: Json):
    digits = [int(digit) for digit in body["number"] if digit.isdigit()]
    luhn = sum(sum(divmod(digit * (1 + at % 2), 10)) for at, digit in enumerate(reversed(digits)))
    account = body["account"].replace(" ", "")
    rest = int("".join(str(int(char, 36)) for char in account[4:] + account[:4])) % 97
    bare = "".join(map(str, digits))
    http.post("/charge", json={"source": bare, "into": account})
    return {"valid": [luhn % 10 == 0, rest == 1], "visa": digits[0] == 4, "shown": f"**** {bare[-4:]}"}


@app.post("/call-me")
def call_me(body: Json):
    return {"dial": "".join(char for char in body["phone"] if char.isdigit()), "ends": body["phone"][-2:]}


@app.post("/last-four")
def last_four(body: Json):
    return [f"***-**-{value[-4:]}" for value in body.values()]


@app.get("/where")
def where(request: Request, lat: float, lng: float):
    return {"from": request.headers["x-forwarded-for"].split(", "), "at": [lat, lng], "north": lat > 0}


@app.post("/upload")
async def upload(full_name: Annotated[str, Form()], password: Annotated[str, Form()], file: UploadFile):
    return {
        "by": full_name,
        "strong": len(password) > 8,
        "file": file.filename,
        "size": len(await file.read()),
    }


@app.post("/inflate")
async def inflate(request: Request):
    return list(json.loads(gzip.decompress(await request.body())).values())


@app.post("/raw")
async def raw(request: Request):
    return len(await request.body())


@app.post("/mark")
def mark(body: Json):
    return {"seen": timeless.sensitive(body["value"])}


@app.get("/mark/{what}")
def mark_own(what: str):
    if what == "import":
        return f"project {CODENAME}"
    if what == "vault":
        return VAULT
    if what == "literal":
        return timeless.sensitive("Written Inthesource")
    made = {"constant": "nosirrah-teews"[::-1], "int": 7919 * 104_729, "dict": {"a": "dlogiram-eulb"[::-1]}}
    return {"seen": timeless.sensitive(made[what])}
