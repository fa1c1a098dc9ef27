"""What passes between a WSGI server and an app."""

import time
from pathlib import Path

from flask import Flask, Response, request, send_file, stream_with_context

import timeless

flask = Flask(__name__)
app = timeless.record(flask)
assert app is flask


@timeless.recorded
def outside(name):
    return Path(name).read_text()


@app.after_request
def stamp(response):
    response.headers["x-added"] = "later"
    return response


@app.get("/shelves/<int:number>")
def shelf(number):
    return {"shelf": number, "from": outside("outside.txt")}


@app.get("/words/<word>")
def word(word):
    return word


@app.post("/upload")
def upload():
    return str(sum(map(len, iter(lambda: request.stream.read(1000), b""))))


@app.post("/form")
def form():
    return [request.form["title"], request.files["file"].read().decode()]


@app.post("/unread")
def unread():
    return "no need for the body"


@app.get("/stream")
def stream():
    return Response(stream_with_context(f"{request.path} {outside('outside.txt')}\n" for _ in range(3)))


@app.get("/endless")
def endless():
    def events():
        while True:
            yield "data: tick\n\n"
            time.sleep(0.02)

    return Response(events(), mimetype="text/event-stream")


@app.get("/closed")
def closed():
    response = Response("see you")
    response.call_on_close(lambda: outside("outside.txt"))
    return response


@app.get("/file")
def file():
    return send_file("page.txt", etag=False, last_modified=10**9)


@app.get("/header")
def header():
    return "", 204, {"x-echo": request.headers["x-note"]}


@app.get("/crash")
def crash():
    return {}["absent"]
