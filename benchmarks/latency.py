"""Latency under uvicorn, from one client at a steady rate: `python benchmarks/latency.py [SECONDS]`."""

import http.client
import socket
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack

from bench import row, shop
from shop.driver import REQUESTS

PER_SECOND, ROUNDS = 40, 5
SETUPS = {"bare": {"TIMELESS_ENABLED": "0"}, "every flight kept": {}, "`sample=0`": {"TIMELESS_SAMPLE": "0"}}


def serving(place, stack, number, environment):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "uvicorn", "recorded:app", "--port", str(port), "--timeout-keep-alive", "600"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    server = stack.enter_context(place.start(*command, environment=place.database(number) | environment, **quiet))
    stack.callback(server.terminate)
    while server.poll() is None and socket.socket().connect_ex(("127.0.0.1", port)):
        time.sleep(0.1)
    return http.client.HTTPConnection("127.0.0.1", port)


def load(connection, route, seconds):
    """Each wait counts from when the request was due, so that a stall shows in those behind it too."""
    (method, headers, body), start = REQUESTS[route], time.perf_counter()
    for number in range(int(seconds * PER_SECOND)):
        due = start + number / PER_SECOND
        time.sleep(max(0, due - time.perf_counter()))
        connection.request(method, f"/{route}", body, {name.decode(): value for name, value in headers})
        response = connection.getresponse()
        assert (response.status, bool(response.read())) == (200, True)
        yield 1000 * (time.perf_counter() - due)


def main(seconds="10"):
    with shop() as place, ExitStack() as stack:
        (place.folder / "recorded.py").write_text("import timeless, app\napp = timeless.record(app.app)\n")
        servers = {name: serving(place, stack, number, SETUPS[name]) for number, name in enumerate(SETUPS)}
        waits = {(name, route): [] for name in SETUPS for route in REQUESTS}
        for number in range(ROUNDS + 1):
            for name, route in waits:
                measured = list(load(servers[name], route, float(seconds) / ROUNDS if number else 0.2))
                waits[name, route] += measured * bool(number)  # the first round warms up
    row("p50 / p99, ms", *REQUESTS)
    for name in SETUPS:
        cuts = (statistics.quantiles(waits[name, route], n=100) for route in REQUESTS)
        row(name, *(f"{each[49]:.1f} / {each[98]:.1f}" for each in cuts))


main(*sys.argv[1:])
