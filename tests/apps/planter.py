"""Sends generated values through the app in planted.py, and prints what each flight must not hold."""

import contextlib
import gzip
import io
import json
import random
import string
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import quote, urlencode

import jwt
import main

import timeless

rng, reply = random.Random(7), {}
SCRIPTS = [
    string.ascii_lowercase,
    "aeioulnrstéèüöäçñø",
    "абвгдежзиклмнопрстуфя",
    "αβγδεζηθικλμνξοπρτυφω",
    "אבגדהוזחטיכלמנסעפצקרשת",
    "ابتثجحخدذرزسشصضطعفقكلمنهوي",
    "कखगघचछजझटडतथदधनपफबभमयरलवसह",
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林",
    "김이박최정강조윤장임한오서신권황",
    "กขคงจฉชซญดตถทนบปผพมยรลวสห",
]


def text(alphabet, size):
    return "".join(rng.choices(alphabet, k=size))


def name():
    script = rng.choice(SCRIPTS)
    return rng.choice([" ", " ", "-", " O'"]).join(text(script, rng.randint(5, 9)).title() for _ in range(2))


def iban():
    account = text(string.digits, 18)
    return f"DE{98 - int(f'{account}131400') % 97:02}{account}"


VALUES = {
    "email": lambda: f"{text(SCRIPTS[0], 7)}.{text(SCRIPTS[0], 8)}@{text(SCRIPTS[0], 9)}.org",
    "full_name": name,
    "street": lambda: f"{rng.randint(1, 99)} {name()}",
    "phone": lambda: f"+44 7{text(string.digits, 3)} {text(string.digits, 6)}",
    "password": lambda: text(rng.choice(SCRIPTS), 6) + rng.choice("&<'/ !") + text(string.hexdigits, 7),
    "api_key": lambda: text(string.ascii_letters + string.digits, 32),
    "birth_date": lambda: f"19{rng.randint(40, 99)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}",
    "ssn": lambda: f"{rng.randint(100, 899)}-{rng.randint(10, 99)}-{rng.randint(1000, 9999)}",
    "iban": iban,
    "ip": lambda: f"81.{rng.randint(100, 250)}.{rng.randint(10, 99)}.{rng.randint(100, 250)}",
}


class Upstream(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("content-length", 0)))
        self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + json.dumps({} if "said" in self.path else reply).encode())

    do_POST = do_GET


def plant(place, field, value):
    """Puts a value where the app will look for it. Gives the request's body, and the rest of its environ."""
    part = f'--edge\r\nContent-Disposition: form-data; name="{field}"\r\n\r\n{value}\r\n--edge--\r\n'
    main.db.execute("DELETE FROM users")
    main.db.execute(f"INSERT INTO users ({field}, extra) VALUES (?, ?)", [value, json.dumps({field: value})])
    main.cache.set_many({field: value, f"user:7:{field}": value})
    reply.clear()
    reply.update({field: value} if place == "reply" else {})
    return {
        "query": (b"", {"QUERY_STRING": urlencode({field: value})}),
        "header": (b"", {f"HTTP_X_{field.upper()}": main.latin(value)}),
        "cookie": (b"", {"HTTP_COOKIE": f"{field}={quote(value)}"}),
        "json": (json.dumps({"order": [{field: value}]}, ensure_ascii=rng.random() < 0.5).encode(), {}),
        "gzip": (gzip.compress(json.dumps({field: value}).encode()), {"HTTP_CONTENT_ENCODING": "gzip"}),
        "form": (urlencode({field: value}).encode(), {"CONTENT_TYPE": "application/x-www-form-urlencoded"}),
        "multipart": (part.encode(), {"CONTENT_TYPE": "multipart/form-data; boundary=edge"}),
        "claim": (b"", {"HTTP_AUTHORIZATION": jwt.encode({field: value}, main.KEY)}),
    }.get(place, (b"", {}))


server = HTTPServer(("127.0.0.1", int(main.UPSTREAM.rpartition(":")[2])), Upstream)
threading.Thread(target=server.serve_forever, daemon=True).start()
planted = {}
for number in range(int(sys.argv[1])):
    case = [rng.choice(list(table)) for table in (main.INPUTS, VALUES, main.SPELLINGS, main.OUTPUTS)]
    content, environ = plant(*case[:2], VALUES[case[1]]())
    environ |= {"REQUEST_METHOD": "POST", "PATH_INFO": "/", "HTTP_ACCEPT": " ".join(case)}
    environ |= {
        "HTTP_X_REQUEST_ID": f"n{number}",
        "CONTENT_LENGTH": str(len(content)),
        "wsgi.input": io.BytesIO(content),
    }
    with contextlib.suppress(LookupError):
        main.app(environ, lambda *_: None)
    planted[f"n{number}"] = [" ".join(case), *main.made]
    assert number % 100 or timeless.flush(60)
assert timeless.flush(60)
print(json.dumps(planted))
