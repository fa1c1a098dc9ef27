"""A flight's size, and the speed of the two lines, replay, `ls` and the viewer: `python benchmarks/replay.py`."""

import statistics
import subprocess
import sys

import httpx
from bench import TIMELESS, row, shop

import timeless
from timeless.flights import container

FURTHER, LISTED = 100, 100_000
TWO_LINES = """
import time
from app import app
began = time.perf_counter()
import timeless
timeless.record(app)
print(time.perf_counter() - began)
"""


def median(measure, times=5):
    return statistics.median(measure() for _ in range(times))


with shop() as place:
    place.environment |= place.database("shop") | {"XDG_CACHE_HOME": str(place.folder / "cache")}
    live = float(place.run(sys.executable, "meter.py", "bare", stdin="checkout 20\ncheckout 200\n")[0].split()[-1])
    place.run(sys.executable, "meter.py", "timeless", stdin=f"checkout {FURTHER + 1}\n")
    files = sorted(place.folder.glob(".timeless/*.flight"))
    row("a checkout flight", f"{max(file.stat().st_size for file in files):,} bytes")
    row("`import timeless` and `record`", f"{1000 * median(lambda: float(place.python(TWO_LINES)[0])):.0f} ms")

    replay = (TIMELESS, "replay", "--app", "app:app", "--jobs", "1")
    imports = median(lambda: place.python("import app")[1])
    one, every = median(lambda: place.run(*replay, files[0])[1]), median(lambda: place.run(*replay)[1], 3)
    row("replay of one flight", f"{one:.2f} s, {one / imports:.2f} × the app's import of {imports:.2f} s")
    further = (every - one) / FURTHER
    row("each further flight", f"{1000 * further:.0f} ms, {further / live:.1f} × a live {1000 * live:.1f} ms")
    spread = (median(lambda: place.run(*replay[:-2])[1], 3) - one) / FURTHER
    row("the same on all cores, as by default", f"{1000 * spread:.0f} ms, {spread / live:.1f} ×")

    flight, many = timeless.load(files[0]), place.folder / "many"
    many.mkdir()
    for number in range(LISTED):
        flight_id, data = container.pack(
            flight._replace(time_ns=flight.time_ns + number, events=(), is_slow=not number % 10)
        )
        (many / f"{flight_id}.flight").write_bytes(data)
    listing = (TIMELESS, "ls", "--store", many)
    row(f"`timeless ls` on {LISTED:,} flights, the first time", f"{place.run(*listing)[1]:.1f} s")
    row("the same, once indexed", f"{median(lambda: place.run(*listing)[1]):.2f} s")
    row("the same with `--json`", f"{median(lambda: place.run(*listing, '--json')[1], 3):.2f} s")

    with place.start(TIMELESS, "ui", "--port", "0", "--store", many, stderr=subprocess.PIPE) as viewer:
        url = viewer.stderr.readline().split()[-1]
        with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
            for path in ("/", "/?page=900", "/?q=checkout&status=2xx", "/failures", f"/flights/{flight_id}", "/routes"):
                took = median(lambda path=path: client.get(path).raise_for_status().elapsed.total_seconds())
                row(f"the viewer's page {path[:24]}", f"{1000 * took:.0f} ms")
        viewer.terminate()
