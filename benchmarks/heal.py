"""The time of `sparda heal --check` against 200 flights: `python benchmarks/heal.py`."""

import json
import statistics
import sys
from pathlib import Path

from bench import row, shop

SPARDA = str(Path(sys.executable).with_name("sparda"))
TRAFFIC = {"checkout": 100, "orders": 70, "ping": 30}
LINE = '        "customer": customer.name,\n'
BUG = LINE + '        "unit_cents": total // body.quantity,\n'
FIX = BUG.replace("total // body.quantity", "product.price_cents")
RECORD = f"""
import asyncio, contextlib, timeless, driver
from app import app
app = timeless.record(app, max_per_second=1000)

async def main():
    for route, count in {TRAFFIC}.items():
        for _ in range(count):
            await driver.call(app, route)
    method, headers, body = driver.REQUESTS["checkout"]
    driver.REQUESTS["checkout"] = method, headers, body.replace(b'"quantity": 2', b'"quantity": 0')
    with contextlib.suppress(ZeroDivisionError):
        await driver.call(app, "checkout", [(b"x-request-id", b"crash")])

asyncio.run(main())
timeless.flush()
"""

with shop() as place:
    place.environment |= place.database("shop") | {"XDG_CACHE_HOME": str(place.folder.with_name("cache"))}
    source = (file := place.folder / "app.py").read_text()
    file.write_text(source.replace(LINE, BUG))
    (place.folder / ".gitignore").write_text(".timeless\n*.db\n__pycache__\n")
    for arguments in ("init", "add .", "-c user.name=b -c user.email=b@example.org commit -m bug"):
        place.run("git", *arguments.split())
    place.python(RECORD)
    file.write_text(source.replace(LINE, FIX))
    runs = [place.run(SPARDA, "heal", "crash", "--check", "--app", "app:app", "--json") for _ in range(5)]
    report, times = json.loads(runs[0][0]), [seconds for _, seconds in runs]
    flights = report["evidence"]["regressions"]["flights"]["compared"]
    assert flights == sum(TRAFFIC.values()), report
    spread = f"median {statistics.median(times):.1f} s, from {min(times):.1f} to {max(times):.1f} s"
    row(f"a check against {flights} flights, which ends `{report['verdict']}`", spread)
