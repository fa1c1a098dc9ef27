"""Growth with size, memory, a store that hangs, and files that must be refused: `python benchmarks/limits.py`."""

import os
import socket
import subprocess
import sys
import time
import zlib

from bench import TIMELESS, row, shop

from timeless.flights import codec

GB = 2**30
GROWTH = {"rows": 200, "body": 200, "calls": 300}
MEMORY = {
    "100,000 requests": ("requests", 100_000),
    "a 1 GB upload": ("upload", GB),
    "a 1 GB download": ("download", GB),
    "100 uploads of 100 MB at once": ("upload", GB // 10, 100),
    "100 uploads of 3 MB at once": ("upload", 3 * 2**20, 100),
    "a stream of a million events": ("stream", 10**6),
    "a million rows": ("rows", 10**6),
    "9,000 rows with an email in each": ("rows", 9000),
    "a JSON body of 3.5 MB with 50,000 emails": ("body", 50_000),
}
SUMMARY = dict.fromkeys("method path route exception place service release request_id trace_id".split(), "")
SUMMARY |= {"time_ns": 1, "duration": 1, "status": 200, "incomplete": False}
HEAD = b"\x82" + codec.encode({"summary": SUMMARY})[1:]
SHUTDOWN = """
import asyncio, time, app, driver, timeless
asyncio.run(driver.call(timeless.record(app.app), "ping"))
print(time.time())
"""


def heavy(place, tool, *arguments):
    return [float(each) for each in place.run(sys.executable, "heavy.py", tool, *map(str, arguments))[0].split()]


def contained(*pieces):
    stream = zlib.compressobj()
    return b"TMLS\x01" + b"".join(map(stream.compress, pieces)) + stream.flush()


def bad_files():
    yield "unpacks to 2 GB", contained(*[bytes(2**20)] * 2048)
    yield "is nested a million deep", contained(HEAD, b"\xa1x", b"\x91" * 10**6, b"\xc0")
    yield (
        "holds fifteen million empty arrays",
        contained(HEAD, b"\xa1x\x9f", *[b"\xdd\0\x0f\0\0" + b"\x90" * 0xF0000] * 15),
    )
    yield "claims four billion items", contained(HEAD, b"\xa1x\xdd\xff\xff\xff\xff")


with shop() as place:
    for scene, size in GROWTH.items():
        small, large = (min(heavy(place, "timeless", scene, each)[0] for _ in range(3)) for each in (size, 10 * size))
        row(f"ten times the {scene}", f"{large / small:.1f} × the CPU ({1000 * small:.0f} to {1000 * large:.0f} ms)")
    for name, arguments in MEMORY.items():
        (_, bare, _), (_, ours, incomplete) = heavy(place, "bare", *arguments), heavy(place, "timeless", *arguments)
        row(name, f"{ours - bare:.0f} MB", f"{incomplete:.0f} incomplete")
    for name, data in bad_files():
        (place.folder / "bad.flight").write_bytes(data)
        began, child = time.perf_counter(), place.start(TIMELESS, "show", "bad.flight", stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        assert os.waitstatus_to_exitcode(status) == 2
        row(f"a file that {name}", f"{time.perf_counter() - began:.2f} s", f"{usage.ru_maxrss / 1024:.0f} MB in all")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        keys = dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), "dummy")
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        served = float(place.python(SHUTDOWN, TIMELESS_STORE="s3://flights", AWS_ENDPOINT_URL=url, **keys)[0])
        row("shutdown with a store that never answers", f"{time.time() - served:.1f} s")
