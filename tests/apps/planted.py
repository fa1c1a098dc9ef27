"""Takes each value in at one place, and gives it out at another in some spelling. The request says which."""

import base64
import gzip
import hashlib
import html
import io
import json
import os
import secrets
import sqlite3
from urllib.parse import parse_qs, quote, quote_plus, unquote
from urllib.request import urlopen

import jwt
from cachelib import SimpleCache
from werkzeug.formparser import parse_form_data

import timeless

KEY, UPSTREAM = os.environ["SECRET_KEY"], os.environ["UPSTREAM"]
db, cache = sqlite3.connect(":memory:"), SimpleCache()
db.execute("CREATE TABLE users (email, full_name, phone, street, password, api_key, birth_date, ssn, iban, ip, extra)")


def body(environ):
    return environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"]))


def failure(field):
    try:
        from_outside(field)
    except KeyError as error:
        return error.args[0].partition("=(")[2].removesuffix(") exists")


@timeless.recorded
def from_outside(field):
    raise KeyError(f"Key ({field})=({cache.get(field)}) exists")


INPUTS = {
    "query": lambda environ, field: parse_qs(environ["QUERY_STRING"])[field][0],
    "header": lambda environ, field: environ[f"HTTP_X_{field.upper()}"].encode("latin-1").decode(),
    "cookie": lambda environ, field: unquote(environ["HTTP_COOKIE"].partition("=")[2]),
    "json": lambda environ, field: json.loads(body(environ))["order"][0][field],
    "gzip": lambda environ, field: json.loads(gzip.decompress(body(environ)))[field],
    "form": lambda environ, field: parse_form_data(environ)[1][field],
    "multipart": lambda environ, field: parse_form_data(environ)[1][field],
    "row": lambda environ, field: db.execute(f"SELECT {field} FROM users").fetchone()[0],
    "column": lambda environ, field: json.loads(db.execute("SELECT extra FROM users").fetchone()[0])[field],
    "cache": lambda environ, field: cache.get(f"user:7:{field}"),
    "reply": lambda environ, field: json.load(urlopen(f"{UPSTREAM}/planted"))[field],
    "claim": lambda environ, field: jwt.decode(environ["HTTP_AUTHORIZATION"], KEY, ["HS256"])[field],
    "error": lambda environ, field: failure(field),
    "draw": lambda environ, field: secrets.token_urlsafe(18),
}
SPELLINGS = {
    "plain": str,
    "upper": str.upper,
    "lower": str.lower,
    "url": quote,
    "plus": quote_plus,
    "json": json.dumps,
    "html": html.escape,
    "hex": lambda value: value.encode().hex(),
    "base64": lambda value: base64.b64encode(value.encode()).decode(),
    "md5": lambda value: hashlib.md5(value.encode()).hexdigest(),
    "sha1": lambda value: hashlib.sha1(value.encode()).hexdigest(),
    "sha256": lambda value: hashlib.sha256(value.encode()).hexdigest(),
}


def crash(text):
    raise LookupError(f"nothing for {text} here")


def literal(text):
    db.execute("SELECT 1 FROM users WHERE extra = '{}'".format(text.replace("'", "''")))


def latin(text):
    return text.encode().decode("latin-1")


# Each gives the response's headers and body, or nothing.
OUTPUTS = {
    "page": lambda text: ([], f"<p>Dear {text}, welcome</p>".encode()),
    "json": lambda text: ([], json.dumps({"items": [{"said": text}]}).encode()),
    "gzip": lambda text: ([("content-encoding", "gzip")], gzip.compress(f"for {text}".encode(), mtime=0)),
    "header": lambda text: ([("x-said", latin(text))], b""),
    "cookie": lambda text: ([("set-cookie", f"last={quote(text)}; Path=/")], b""),
    "parameter": lambda text: db.execute("SELECT 1 FROM users WHERE extra = ?", [text]) and None,
    "literal": literal,
    "cache": lambda text: cache.set("seen", {"text": text}) and None,
    "url": lambda text: urlopen(f"{UPSTREAM}/planted?said={quote(text)}").close(),
    "call": lambda text: urlopen(f"{UPSTREAM}/planted", io.BytesIO(text.encode()).read()).close(),
    "claim": lambda text: ([], jwt.encode({"said": text}, KEY).encode()),
    "crash": crash,
}
made = []


def serve(environ, start_response):
    place, field, spelling, output = environ["HTTP_ACCEPT"].split()
    value = INPUTS[place](environ, field)
    made[:] = value, SPELLINGS[spelling](value)
    headers, content = OUTPUTS[output](made[1]) or ([], b"")
    start_response("200 OK", headers)
    return [content]


app = timeless.record(serve, max_per_second=10_000)
