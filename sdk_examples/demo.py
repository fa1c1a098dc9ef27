"""`timeless demo`: record the shop, take away all that it depends on, replay, and heal."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any

import click

from sdk_examples.shop import payments
from timeless import extras
from timeless.cli import output, replay, show, terminal, verdicts
from timeless.cli.terminal import say
from timeless.errors import UnusableInput
from timeless.flights import container, describe
from timeless.flights.store import FLIGHT, STARTUP, Store
from timeless.replay.results import Result
from timeless.replay.tasks import Task, plan

APP = "sdk_examples.shop.app:app"
_CUSTOMER = {
    "email": "marguerite.okonkwo@mailbox.example",
    "name": "Marguerite Okonkwo",
    "birth_date": "1987-04-23",
    "password": "correct horse battery staple",
}
_CARD = "4242424242424242"
_START_SECONDS = 30


def set_up(folder: Path) -> None:
    """A project of its own, out of reach of the modules and settings where the demo was started."""
    shutil.copytree(
        Path(__file__).with_name("shop"), folder / "sdk_examples" / "shop", ignore=shutil.ignore_patterns("__pycache__")
    )
    (folder / "sdk_examples" / "__init__.py").touch()
    (folder / "pyproject.toml").touch()


@contextmanager
def _shop(folder: Path) -> Iterator[str]:
    """Serves the shop under uvicorn, and gives its URL."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("TIMELESS_")} | {
        "TIMELESS_STORE": str(folder / "flights"),
        "TIMELESS_SERVICE": "shop",
        "SHOP_DATABASE": f"sqlite:///{folder / 'shop.db'}",
        "SHOP_SECRET_KEY": secrets.token_hex(32),
    }
    command = [sys.executable, "-m", "uvicorn", APP, "--host", "127.0.0.1", "--port", str(port)]
    log = folder / "shop.log"
    with (
        log.open("wb") as file,
        subprocess.Popen(command, cwd=folder, env=environment, stdout=file, stderr=file) as server,
    ):
        try:
            deadline = time.monotonic() + _START_SECONDS
            while b"Uvicorn running" not in log.read_bytes():
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"the shop didn't start:\n{log.read_text()}")
                time.sleep(0.02)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def _visit(url: str) -> tuple[list[Any], str]:
    """One customer's requests, and the token that they were given."""
    import httpx

    # The server closes the connection after a crash.
    with httpx.Client(base_url=url, trust_env=False, timeout=30, headers={"connection": "close"}) as client:
        sign_in = {"email": _CUSTOMER["email"], "password": _CUSTOMER["password"]}
        responses = [
            client.post("/customers", json=_CUSTOMER),
            client.post("/sessions", json=sign_in | {"password": "not the right one"}),
            client.post("/sessions", json=sign_in),
        ]
        token = responses[-1].json()["token"]
        client.headers["authorization"] = f"Bearer {token}"
        responses += [
            client.get("/orders/summary"),
            client.post("/orders", json={"sku": "TEA-1", "quantity": 2, "card_number": _CARD}),
            client.get("/orders/summary"),
        ]
    return responses, token


def require(*names: str) -> None:
    extras.require(*names, by="the demo")
    if not shutil.which("git"):
        raise UnusableInput("the demo needs git")


@contextmanager
def recorded_shop() -> Iterator[tuple[Path, list[Any], str]]:
    """The working directory for now: a shop with its flights, and with no database or payment service."""
    with tempfile.TemporaryDirectory(prefix="timeless-demo-") as name, chdir(name):
        set_up(folder := Path(name).resolve())
        os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
        with payments.serving() as payments_url:
            os.environ["SHOP_PAYMENTS"] = payments_url  # for the replay too, when nothing listens there
            with _shop(folder) as url:
                responses, token = _visit(url)
        (folder / "shop.db").unlink()
        yield folder, responses, token


def heading(text: str) -> None:
    say()
    say((text, "bold"))


def _leaks(store: Store, real: dict[str, str]) -> list[str]:
    files = store.files(FLIGHT) + store.files(STARTUP)
    unpacked = b"".join(zlib.decompress(file.read_bytes()[len(container.MAGIC) + 1 :]) for file in files)
    return [name for name, value in real.items() if value.encode() in unpacked]


def _story(responses: list[Any], outcomes: list[tuple[Task, Result]], leaks: list[str], fixes: list[Any]) -> None:
    from sdk_examples import demo_heal

    flights = [container.load(task.file) for task, _ in outcomes]
    heading("1. Recorded a shop with SQLite, a payment service and sign-in")
    for response, (task, _) in zip(responses, outcomes, strict=True):
        status = (f"  {response.status_code}", output.status_style(response.status_code))
        call = f"  {response.request.method} {response.request.url.path}"
        say(status, f"{call:<24}", (f"{task.file.stat().st_size:,} bytes", "dim"))
    heading("2. Deleted the database, stopped the payment service, lost the secret key, and replayed")
    verdicts.report(outcomes)
    heading("3. The crash, from its flight")
    show.timeline(next(flight for flight in flights if flight.exception))
    heading("4. What the sign-up's flight holds")
    say("  sent    ", responses[0].request.content.decode())
    say("  stored  ", (describe.text(flights[0].request.body), "green"))
    if leaks:
        say((f"  The unpacked flights still hold: {', '.join(leaks)}", "bold red"))
    else:
        say("  The unpacked flights hold no real email, name, birth date, password, card or token.")
    for number, (title, fix) in enumerate(zip(demo_heal.FIXES, fixes, strict=True), start=5):
        heading(f"{number}. {title}, judged by `sparda heal --check`")
        demo_heal.show(title, fix)
    heading("To record your own app")
    say("  import timeless")
    say("  app = timeless.record(app)")


@click.command()
@terminal.json_option
def demo(as_json: bool) -> int:
    """Record a small shop, delete its database, replay it, and judge two fixes. Leaves nothing behind.

    \b
      timeless demo
    """
    require("demo")
    from sdk_examples import demo_heal  # which needs the extra

    with recorded_shop() as (folder, responses, token):
        store = Store(folder / "flights")
        tasks, problems = plan(store, store.files(), APP)
        outcomes, refusals = replay.outcomes_of(replay.runs(tasks, None))
        if len(outcomes) != len(responses):
            raise RuntimeError(f"{len(outcomes)} of {len(responses)} were replayed: {problems + refusals}")
        leaks = _leaks(store, _CUSTOMER | {"card": _CARD, "token": token})
        fixes = demo_heal.judged(folder, store, next(task for task in tasks if task.summary.exception))
        if as_json:
            terminal.print_json({"replays": verdicts.results_json(outcomes), "leaks": leaks, "fixes": fixes})
        else:
            _story(responses, outcomes, leaks, fixes)
    is_judged_right = [bool(fix["reasons"]) for fix in fixes] == [True, False]
    return 0 if all(result.passed for _, result in outcomes) and not leaks and is_judged_right else 1
